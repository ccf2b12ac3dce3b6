"""Callbacks that report. Scripts search logs for their lines, so the formats are fixed."""

import math
import time
from typing import Any

from mindspore.train._checks import Check
from mindspore.train._outputs import loss_of
from mindspore.train.callback._callback import Callback, RunContext, step_in_epoch


class LossMonitor(Callback):
    """Prints the loss every `per_print_times` steps, or never for 0. It raises at NaN or inf."""

    def __init__(self, per_print_times: int = 1) -> None:
        Check("LossMonitor").at_least(0, int, per_print_times=per_print_times)
        self._per_print_times = per_print_times
        self._last_print_time = 0

    def step_end(self, run_context: RunContext) -> None:
        params = run_context.original_args()
        place = f"epoch: {params.cur_epoch_num} step: {step_in_epoch(params)}"
        loss = loss_of(params.net_outputs)
        if isinstance(loss, float) and not math.isfinite(loss):
            raise ValueError(f"{place}. Invalid loss, terminating training.")
        if params.cur_step_num <= self._last_print_time:  # Another run has begun.
            self._last_print_time = 0
        if 0 < self._per_print_times <= params.cur_step_num - self._last_print_time:
            self._last_print_time = params.cur_step_num
            print(f"{place}, loss is {loss}", flush=True)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        params = run_context.original_args()
        if "eval_results" in params:
            print(
                f"Eval result: epoch {params.cur_epoch_num}, metrics: {params.metrics}", flush=True
            )
        self.epoch_end(run_context)


class History(Callback):
    """Keeps each epoch's last loss in `history["net_output"]`, and any metrics beside it."""

    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = {}
        self.epoch: dict[str, list[int]] = {"epoch": []}

    def begin(self, run_context: RunContext) -> None:
        self.epoch = {"epoch": []}

    def epoch_end(self, run_context: RunContext) -> None:
        params = run_context.original_args()
        self.epoch["epoch"].append(params.get("cur_epoch_num", 1))
        figures = {"net_output": loss_of(params.net_outputs), **params.get("metrics", {})}
        for name, figure in figures.items():
            self.history.setdefault(name, []).append(figure)


class TimeMonitor(Callback):
    """Prints each epoch's time. `data_size` is its steps, where the run does not tell them."""

    def __init__(self, data_size: int | None = None) -> None:
        self.data_size = data_size
        self.epoch_time = time.time()

    def epoch_begin(self, run_context: RunContext) -> None:
        self.epoch_time = time.time()

    def epoch_end(self, run_context: RunContext) -> None:
        total = 1000 * (time.time() - self.epoch_time)
        steps = run_context.original_args().get("batch_num")
        if not (isinstance(steps, int) and steps > 0):
            steps = self.data_size
            Check("TimeMonitor").at_least(1, int, data_size=steps)
        print(f"epoch time: {total:5.3f} ms, per step time: {total / steps:5.3f} ms", flush=True)
