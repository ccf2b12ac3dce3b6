"""The callback protocol."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mindspore.train._checks import Check


class InternalCallbackParam(dict[str, Any]):
    """The state of a run. Its items are attributes too."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"The run has no {key!r}; expected one of {sorted(self)}.")
        return self[key]

    def __setattr__(self, key: str, value: Any) -> None:
        self[key] = value


def step_in_epoch(params: Mapping[str, Any]) -> int:
    """The current step, counted from 1 in each epoch. An endless epoch has `batch_num` -1."""
    step, length = int(params["cur_step_num"]), int(params["batch_num"])
    return (step - 1) % length + 1 if step > 0 and length > 0 else step


class RunContext:
    """What a callback gets: the state of the run, and a way to end it."""

    def __init__(self, original_args: dict[str, Any]) -> None:
        Check("RunContext").types(dict, original_args=original_args)
        self._original_args = original_args
        self._stop_requested = False

    def original_args(self) -> Any:
        return self._original_args

    def request_stop(self) -> None:
        """Ends training after this step. `epoch_end` and `end` are still called."""
        self._stop_requested = True

    def get_stop_requested(self) -> bool:
        return self._stop_requested


def _as_event(event: str) -> Callable[["Callback", RunContext], None]:
    return lambda self, run_context: getattr(self, event)(run_context)


class Callback:
    """A subclass overrides the events that it wants. It is entered as a context for the run."""

    def __enter__(self) -> "Callback":
        return self

    def __exit__(self, *err: Any) -> bool | None:
        """The run is over, even if it failed."""

    def begin(self, run_context: RunContext) -> None:
        """Before the first epoch."""

    def epoch_begin(self, run_context: RunContext) -> None:
        """Before each epoch."""

    def step_begin(self, run_context: RunContext) -> None:
        """Before each step."""

    def step_end(self, run_context: RunContext) -> None:
        """After each step."""

    def epoch_end(self, run_context: RunContext) -> None:
        """After each epoch."""

    def end(self, run_context: RunContext) -> None:
        """After the last epoch, unless the run failed."""

    # Since 1.8, an event can be overridden for training or for evaluation alone.
    on_train_begin = on_eval_begin = _as_event("begin")
    on_train_epoch_begin = on_eval_epoch_begin = _as_event("epoch_begin")
    on_train_step_begin = on_eval_step_begin = _as_event("step_begin")
    on_train_step_end = on_eval_step_end = _as_event("step_end")
    on_train_epoch_end = on_eval_epoch_end = _as_event("epoch_end")
    on_train_end = on_eval_end = _as_event("end")


class LambdaCallback(Callback):
    """A function of the run's context for each event that is named."""

    def __init__(self, *in_order: Any, **by_event: Any) -> None:
        order = "epoch_begin", "epoch_end", "step_begin", "step_end", "begin", "end"
        for event, handler in (dict(zip(order, in_order, strict=False)) | by_event).items():
            if not hasattr(Callback, event):
                Check("LambdaCallback").fail(event, handler, "the name of an event", TypeError)
            if handler is not None:
                setattr(self, event, handler)


class CallbackManager(Callback):
    """None, one or several callbacks as one. Each event reaches them in their order."""

    def __init__(self, callbacks: Callback | Sequence[Callback] | None) -> None:
        check = Check("Model")
        check.types(Callback, list, tuple, type(None), callbacks=callbacks)
        self.callbacks = [callbacks] if isinstance(callbacks, Callback) else list(callbacks or ())
        check.types(Callback, **{f"callbacks[{n}]": each for n, each in enumerate(self.callbacks)})

    def __enter__(self) -> "CallbackManager":
        """A callback whose `__enter__` returns another is replaced by that one."""
        with contextlib.ExitStack() as stack:
            for index, callback in enumerate(self.callbacks):
                if isinstance(entered := stack.enter_context(callback), Callback):
                    self.callbacks[index] = entered
            self._entered = stack.pop_all()
        return self

    def __exit__(self, *err: Any) -> bool | None:
        return self._entered.__exit__(*err)

    def _tell(self, event: str, run_context: RunContext) -> None:
        mode = "eval" if run_context.original_args().get("mode") == "eval" else "train"
        for callback in self.callbacks:
            getattr(callback, f"on_{mode}_{event}")(run_context)

    def begin(self, run_context: RunContext) -> None:
        self._tell("begin", run_context)

    def epoch_begin(self, run_context: RunContext) -> None:
        self._tell("epoch_begin", run_context)

    def step_begin(self, run_context: RunContext) -> None:
        self._tell("step_begin", run_context)

    def step_end(self, run_context: RunContext) -> None:
        self._tell("step_end", run_context)

    def epoch_end(self, run_context: RunContext) -> None:
        self._tell("epoch_end", run_context)

    def end(self, run_context: RunContext) -> None:
        self._tell("end", run_context)
