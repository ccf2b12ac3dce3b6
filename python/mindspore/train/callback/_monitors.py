"""Callbacks that print. Scripts search logs for their lines, so the formats are fixed."""

import math
import time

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
