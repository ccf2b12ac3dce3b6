"""Evaluating between the epochs of `Model.fit`."""

from collections.abc import Callable, Sequence
from typing import Any

from mindspore.train._checks import Check
from mindspore.train._outputs import loss_of
from mindspore.train.callback import Callback, RunContext

_EVENTS = [name for name in vars(Callback) if name.startswith("on_eval_")]


def _follows_evaluation(callback: Callback) -> bool:
    """The others would take its steps and epochs for those of training."""
    own = vars(callback)
    return any(
        name in own or getattr(type(callback), name) is not getattr(Callback, name)
        for name in _EVENTS
    )


class Validation(Callback):
    """Gives the callbacks after it the epoch's `metrics`, and `eval_results` with the loss too."""

    def __init__(
        self,
        evaluate: Callable[[list[Callback]], dict[str, Any]],
        frequency: int | list[int],
        callbacks: Sequence[Callback],
        eval_indexes: list[int] | None,
    ) -> None:
        if not isinstance(frequency, list):
            Check("Model.fit").at_least(1, int, valid_frequency=frequency)
        self._evaluate, self._frequency, self._indexes = evaluate, frequency, eval_indexes
        self._callbacks = [self, *filter(_follows_evaluation, callbacks)]
        self._losses: list[float] = []

    def on_train_epoch_begin(self, run_context: RunContext) -> None:
        for name in "metrics", "eval_results":
            run_context.original_args().pop(name, None)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        params, when = run_context.original_args(), self._frequency
        epoch = params.cur_epoch_num
        if epoch in when if isinstance(when, list) else epoch % when == 0:
            self._losses.clear()
            params.metrics = self._evaluate(self._callbacks)
            loss = {"eval_loss": sum(self._losses) / len(self._losses)} if self._losses else {}
            params.eval_results = params.metrics | loss

    def on_eval_step_end(self, run_context: RunContext) -> None:
        if self._indexes is not None:
            self._losses.append(loss_of(run_context.original_args().net_outputs[self._indexes[0]]))
