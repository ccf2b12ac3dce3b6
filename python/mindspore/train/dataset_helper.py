"""A dataset's batches, for programs that write their own training loop."""

import itertools
from collections.abc import Iterator
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.nn.cell import Cell
from mindspore.train._checks import Check
from mindspore.train._loops import Batch, cycle


class DatasetHelper:
    """Each `for` over it gives the arguments of the steps of one epoch.

    In sink mode that is `sink_size` steps, going on where the last epoch ended.
    """

    def __init__(
        self, dataset: Any, dataset_sink_mode: bool = True, sink_size: int = -1, epoch_num: int = 1
    ) -> None:
        check = Check("DatasetHelper")
        check.types(bool, dataset_sink_mode=dataset_sink_mode)
        check.types(int, sink_size=sink_size)
        if sink_size < 1 and sink_size != -1:
            check.fail("sink_size", sink_size, "1 or more, or -1 for the dataset's size")
        self._dataset = dataset
        self._size: int = dataset.get_dataset_size() if sink_size == -1 else sink_size
        self._batches = dataset.create_tuple_iterator(
            num_epochs=-1 if dataset_sink_mode else epoch_num
        )
        self._stream = cycle(self._batches) if dataset_sink_mode else None

    def __iter__(self) -> Iterator[Batch]:
        if self._stream is None:
            yield from self._batches
        else:
            yield from itertools.islice(self._stream, self._size)

    def sink_size(self) -> int:
        return self._size

    def types_shapes(self) -> tuple[list[mstype.Type], list[list[int]]]:
        """The dtype and the shape of each column."""
        dtypes = [mstype.pytype_to_dtype(each) for each in self._dataset.output_types()]
        return dtypes, self._dataset.output_shapes()

    def release(self) -> None:
        """Stops the dataset's workers."""
        self._batches.stop()

    def stop_send(self) -> None:
        """There is no queue on the device to pause."""

    continue_send = stop_send


def connect_network_with_dataset(network: Cell, dataset_helper: DatasetHelper) -> Cell:
    """The network itself: in sink mode too, the helper gives each step's arguments."""
    if dataset_helper._stream is None:
        raise RuntimeError("connect_network_with_dataset: expected a DatasetHelper in sink mode.")
    return network
