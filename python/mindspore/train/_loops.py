"""The order in which a run reads batches, calls its network and tells its callbacks."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mindspore import context
from mindspore.common.tensor import Tensor
from mindspore.train._progress import Report, progress
from mindspore.train.callback import Callback, RunContext
from porcini import _core, _devices

Batch = list[Any]
Step = Callable[[Batch], Any]


class _Rewound:
    """The iterator of a program's own dataset, which MindSpore resets after each epoch.

    A row of one column may be a bare tensor.
    """

    def __init__(self, dataset: Any, batches: Iterable[Batch]) -> None:
        self._dataset, self._batches = dataset, batches

    def __iter__(self) -> Iterator[Batch]:
        for batch in self._batches:
            yield [batch] if isinstance(batch, Tensor) else batch
        if hasattr(self._dataset, "reset"):
            self._dataset.reset()


class _Ahead:
    """Batches, of which the next can be sent to the device while it works on the last."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._batches = batches
        self._epoch: Iterator[Batch] = iter(())
        self._early: Batch | Exception | None = None

    def __iter__(self) -> Iterator[Batch]:
        self._epoch, self._early = iter(self._batches), None
        return self

    def __next__(self) -> Batch:
        early, self._early = self._early, None
        if isinstance(early, Exception):
            raise early
        return next(self._epoch) if early is None else early

    def send_next(self) -> None:
        """The epoch's end, or an error, waits for its turn."""
        try:
            self._early = next(self._epoch)
            for column in self._early:
                if isinstance(column, _core.Tensor):
                    _core.send_ahead(column)
        except Exception as error:
            self._early = error


@contextlib.contextmanager
def _reading(dataset: Any, epochs: int) -> Iterator[Iterable[Batch]]:
    """Each `for` over it reads an epoch. Its workers end with the block, however that ends."""
    batches = dataset.create_tuple_iterator(num_epochs=epochs)
    try:
        if not hasattr(batches, "stop"):
            yield _Rewound(dataset, batches)
        else:
            yield _Ahead(batches) if _devices.selection.is_on_gpu else batches
    finally:
        if hasattr(batches, "stop"):  # A program's own iterator need not have it.
            batches.stop()


def _send_next(batches: Iterable[Batch]) -> None:
    """To be called once a step is queued, and before anything waits for its results."""
    if isinstance(batches, _Ahead):
        batches.send_next()


def cycle(batches: Iterable[Batch]) -> Iterator[Batch]:
    """One epoch after another."""
    while True:
        batch = None
        for batch in batches:
            yield batch
        if batch is None:
            raise RuntimeError("The dataset ran dry; expected rows in every epoch.")


class Training:
    """One call of `Model.train`.

    In sink mode an epoch is `batch_num` steps, wherever the dataset's own epochs end. In graph mode
    the callbacks then see all those steps as one.
    """

    def __init__(self, step: Step, callback: Callback, run: RunContext) -> None:
        self._step, self._callback, self._run = step, callback, run
        self._params = run.original_args()
        self._sinks = self._params.dataset_sink_mode

    def run(self, epochs_done: int) -> None:
        params, epochs = self._params, self._params.epoch_num
        with (
            _reading(params.train_dataset, -1 if self._sinks else epochs - epochs_done) as batches,
            progress(epochs, params.batch_num) as report,
        ):
            self._batches, stream = batches, cycle(batches)
            self._callback.begin(self._run)
            for params.cur_epoch_num in range(epochs_done + 1, epochs + 1):
                self._callback.epoch_begin(self._run)
                if self._sinks:
                    self._sunk_epoch(itertools.islice(stream, params.batch_num), report)
                else:
                    self._step_by_step(batches, report)
                self._callback.epoch_end(self._run)
                if self._run.get_stop_requested():
                    break
        self._callback.end(self._run)

    def _sunk_epoch(self, batches: Iterable[Batch], report: Report) -> None:
        params = self._params
        params.train_network.set_train()
        if not context._in_graph_mode():
            self._step_by_step(batches, report)
            return
        params.cur_step_num += params.batch_num
        params.train_dataset_element = ()
        self._callback.step_begin(self._run)
        for batch in batches:
            self._take_step(batch, report)
        self._callback.step_end(self._run)

    def _step_by_step(self, batches: Iterable[Batch], report: Report) -> None:
        for batch in batches:
            self._params.cur_step_num += 1
            self._params.train_dataset_element = batch
            self._callback.step_begin(self._run)
            self._take_step(batch, report)
            self._callback.step_end(self._run)
            if self._run.get_stop_requested():
                break

    def _take_step(self, batch: Batch, report: Report) -> None:
        self._params.net_outputs = outputs = self._step(batch)
        _send_next(self._batches)
        report(self._params.cur_epoch_num, outputs)


def evaluate(step: Step, callback: Callback, run: RunContext) -> None:
    """One epoch, with callbacks at each step. The caller tells them of the end."""
    params = run.original_args()
    with _reading(params.valid_dataset, 1) as batches:
        callback.begin(run)
        callback.epoch_begin(run)
        for batch in batches:
            params.cur_step_num += 1
            callback.step_begin(run)
            params.net_outputs = step(batch)
            _send_next(batches)
            callback.step_end(run)
        callback.epoch_end(run)
