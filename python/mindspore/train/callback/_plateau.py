"""Callbacks that act when a figure has stopped improving."""

import math
from typing import Any

from mindspore import log
from mindspore.common.tensor import Tensor
from mindspore.train._checks import Check
from mindspore.train._outputs import loss_of
from mindspore.train.callback._callback import Callback, RunContext
from mindspore.train.callback._lr_scheduler_callback import fixed_rate

_BEST_WHEN_SMALL = ("loss", "distance", "mae", "mse", "perplexity")


class _Watcher(Callback):
    """Watches the training "loss", or a figure that `Model.fit` evaluates, after each epoch."""

    def __init__(
        self, monitor: str, min_delta: float, patience: int, verbose: bool, mode: str
    ) -> None:
        check = Check(type(self).__name__)
        check.types(str, monitor=monitor)
        check.types(int, float, min_delta=min_delta)
        check.at_least(0, int, patience=patience)
        check.types(bool, verbose=verbose)
        check.one_of(("auto", "min", "max"), mode=mode)
        self.monitor, self.min_delta, self.patience = monitor, abs(min_delta), patience
        self.verbose, self.mode = verbose, mode
        falls = mode == "min" or (mode == "auto" and monitor.endswith(_BEST_WHEN_SMALL))
        self._sign = -1 if falls else 1
        self.best, self.wait = -self._sign * math.inf, 0

    def on_train_begin(self, run_context: RunContext) -> None:
        self.best, self.wait = -self._sign * math.inf, 0

    def _beats(self, figure: float, other: float) -> bool:
        return self._sign * (figure - other) > self.min_delta

    def _figure(self, params: Any) -> float | None:
        figures = params.get("eval_results", {}) | {"loss": loss_of(params.net_outputs)}
        if self.monitor in figures:
            return float(figures[self.monitor])
        log.warning(
            f"{type(self).__name__}: got {self.monitor!r}; expected one of {list(figures)}."
        )
        return None


class EarlyStopping(_Watcher):
    """Ends training after `patience` epochs that beat neither the best figure nor `baseline`."""

    def __init__(
        self,
        monitor: str = "eval_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: bool = False,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        Check("EarlyStopping").types(int, float, type(None), baseline=baseline)
        self.baseline, self.restore_best_weights = baseline, restore_best_weights
        self.stopped_epoch = 0
        self._best_weights: list[tuple[Any, Tensor]] = []

    def on_train_begin(self, run_context: RunContext) -> None:
        super().on_train_begin(run_context)
        self.stopped_epoch, self._best_weights = 0, []

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        params = run_context.original_args()
        if (figure := self._figure(params)) is None:
            return
        self.wait += 1
        if self._beats(figure, self.best):
            self.best = figure
            if self.restore_best_weights:
                self._best_weights = [(x, x.copy()) for x in params.train_network.get_parameters()]
            if self.baseline is None or self._beats(figure, self.baseline):
                self.wait = 0
        if self.wait >= max(self.patience, 1):
            self.stopped_epoch = params.cur_epoch_num
            run_context.request_stop()
            for parameter, value in self._best_weights:
                parameter.set_data(value)
            if self.verbose:
                print(f"Epoch {self.stopped_epoch:05d}: early stopping")


class ReduceLROnPlateau(_Watcher):
    """Scales the rate by `factor` after `patience` epochs without gain, then waits `cooldown`."""

    def __init__(
        self,
        monitor: str = "eval_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: bool = False,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        check = Check("ReduceLROnPlateau")
        check.types(int, float, factor=factor, min_lr=min_lr)
        check.at_least(0, int, cooldown=cooldown)
        if not 0 < factor < 1:
            check.fail("factor", factor, "one between 0 and 1")
        self.factor, self.cooldown, self.min_lr = factor, cooldown, min_lr
        self.cooldown_counter = 0

    def on_train_begin(self, run_context: RunContext) -> None:
        super().on_train_begin(run_context)
        self.cooldown_counter = 0

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        params = run_context.original_args()
        rate, old = fixed_rate("ReduceLROnPlateau", params.optimizer)
        if (figure := self._figure(params)) is None:
            return
        self.cooldown_counter = max(self.cooldown_counter - 1, 0)
        if self._beats(figure, self.best):
            self.best, self.wait = figure, 0
        elif self.cooldown_counter == 0:
            self.wait += 1
        if self.wait >= max(self.patience, 1):
            self.cooldown_counter, self.wait = self.cooldown, 0
            if (new := max(old * self.factor, self.min_lr)) < old:
                rate.set_data(new)
                if self.verbose:
                    print(f"Epoch {params.cur_epoch_num:05d}: the learning rate is now {new}.")
