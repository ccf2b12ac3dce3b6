"""Named streams of batches, which a dataset fills and `GetNext` reads."""

import itertools
import uuid
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from mindspore.common.tensor import Tensor

_sending: weakref.WeakValueDictionary[str, "TransferDataset"] = weakref.WeakValueDictionary()


class TransferDataset:
    """What `Dataset.device_que` returns. The queue lives as long as this does."""

    def __init__(self, dataset: Any) -> None:
        self.queue_name = uuid.uuid4().hex
        self._dataset = dataset
        self._batches: Iterator[Sequence[Tensor]] = iter(())

    def send(self, num_epochs: int = -1) -> None:
        """Starts from the first batch. With -1 the epochs never end."""
        rows = self._dataset.create_tuple_iterator(num_epochs=num_epochs)
        is_endless = num_epochs == -1 and self._dataset.get_dataset_size() > 0
        epochs = itertools.repeat(rows) if is_endless else itertools.repeat(rows, num_epochs)
        self._batches = itertools.chain.from_iterable(epochs)
        _sending[self.queue_name] = self

    def stop_send(self) -> None:
        """A batch leaves only when it is asked for, so there is nothing to pause."""

    continue_send = stop_send

    def release(self) -> None:
        self._batches = iter(())


def next_batch(queue_name: str) -> Sequence[Tensor]:
    if queue_name not in _sending:
        raise RuntimeError(
            f"GetNext: 'shared_name' is {queue_name!r}; expected the 'queue_name' of a dataset's "
            "device_que(), after its send()."
        )
    batch = next(_sending[queue_name]._batches, None)
    if batch is None:
        raise RuntimeError("GetNext: the queue is empty; expected another epoch to be sent.")
    return batch
