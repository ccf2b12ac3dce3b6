"""A callback that logs a run for TensorBoard."""

import numbers
import os
import re
from typing import Any

from mindspore.common.tensor import Tensor
from mindspore.train._checks import Check
from mindspore.train._outputs import loss_of
from mindspore.train.callback._callback import Callback, RunContext
from mindspore.train.summary import SummaryRecord, exports_tensors
from porcini import _caller

_SWITCHES = (
    "collect_metric",
    "collect_graph",
    "collect_train_lineage",
    "collect_eval_lineage",
    "collect_input_data",
    "collect_dataset_graph",
)
_DEFAULTS = dict.fromkeys(_SWITCHES, True) | {"histogram_regular": None, "collect_landscape": None}
_HISTOGRAMS = 5
_TENSORS_PER_RUN = 20


def _checked_choices(check: Check, given: dict[str, Any]) -> dict[str, Any]:
    for name, value in given.items():
        check.one_of(list(_DEFAULTS), collect_specified_data=name)
        kind = str if name == "histogram_regular" else dict
        check.types(*((bool,) if name in _SWITCHES else (kind, type(None))), **{name: value})
    try:
        re.compile(given.get("histogram_regular") or "")
    except re.error as error:
        check.fail("histogram_regular", given["histogram_regular"], f"a valid pattern ({error})")
    if given.get("collect_landscape"):
        _caller.warn(f"{check.subject}: loss landscapes are not implemented, so none is collected.")
    return given


def _listed(facts: dict[str, Any]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in facts.items())


class SummaryCollector(Callback):
    """Records the first step and every `collect_freq`-th, or in sink mode such epochs.

    That is what the summary operators saw, the loss, the input if it is images, and histograms of
    five parameters, or of those whose names match the `histogram_regular` of
    `collect_specified_data`. Whole tensors are kept every `collect_tensor_freq` steps, or about 20
    times in a run. The network and the run's settings become text, and metrics become scalars.
    """

    def __init__(
        self,
        summary_dir: str | os.PathLike[str],
        collect_freq: int = 10,
        collect_specified_data: dict[str, Any] | None = None,
        keep_default_action: bool = True,
        custom_lineage_data: dict[str, Any] | None = None,
        collect_tensor_freq: int | None = None,
        max_file_size: int | None = None,
        export_options: dict[str, str | None] | None = None,
    ) -> None:
        check, nothing = Check("SummaryCollector"), type(None)
        self._folder = check.folder("summary_dir", summary_dir)
        check.at_least(1, int, collect_freq=collect_freq)
        check.at_least(1, int, nothing, collect_tensor_freq=collect_tensor_freq)
        check.at_least(1, int, nothing, max_file_size=max_file_size)
        check.types(bool, keep_default_action=keep_default_action)
        check.types(dict, nothing, collect_specified_data=collect_specified_data)
        check.types(dict, nothing, custom_lineage_data=custom_lineage_data)
        self._custom = custom_lineage_data or {}
        check.items(self._custom.items(), int, float, str)
        exports_tensors(check, export_options)
        self._wanted: dict[str, Any] = _DEFAULTS.copy() if keep_default_action else {}
        self._wanted |= _checked_choices(check, collect_specified_data or {})
        self._period, self._tensor_period = collect_freq, collect_tensor_freq
        self._options: Any = {"max_file_size": max_file_size, "export_options": export_options}
        self._folder.mkdir(parents=True, exist_ok=True)
        # One for each run that is under way, since an evaluation may come within training.
        self._records: list[SummaryRecord] = []
        self._training_step = 0

    def __enter__(self) -> "SummaryCollector":
        self._records.append(SummaryRecord(self._folder, **self._options))
        return self

    def __exit__(self, *err: object) -> None:
        self._records.pop().close()

    def on_train_begin(self, run_context: RunContext) -> None:
        params, record = run_context.original_args(), self._records[-1]
        self._training_step = 0
        if self._wanted.get("collect_graph"):
            record.network = params.get("network")
        if self._wanted.get("collect_train_lineage"):
            parts = {name: params.get(name) for name in ("network", "loss_fn", "optimizer")}
            facts = {name: type(x).__name__ for name, x in parts.items() if x is not None}
            for name in "epoch_num", "batch_num", "parallel_mode", "device_number":
                facts[name] = params.get(name)
            record.add_value("text", "train_lineage", _listed(facts))
        if self._custom:
            record.add_value("text", "custom_lineage_data", _listed(self._custom))
        self.begin(run_context)

    def step_end(self, run_context: RunContext) -> None:
        params, record = run_context.original_args(), self._records[-1]
        if params.get("mode") == "eval":
            return
        is_first, self._training_step = self._training_step == 0, params.cur_step_num
        sinks = params.get("dataset_sink_mode") and not params.get("train_dataset_element")
        now = params.cur_epoch_num if sinks else params.cur_step_num
        length = params.get("epoch_num", 1) * (1 if sinks else params.get("batch_num", 1))
        tensor_period = self._tensor_period or max(self._period, length // _TENSORS_PER_RUN)
        is_due, are_tensors_due = (is_first or now % n == 0 for n in (self._period, tensor_period))
        if is_due:
            self._collect(params, record)
        if is_due or are_tensors_due:
            record.record(
                params.cur_step_num,
                plugin_filter=lambda kind: are_tensors_due if kind == "tensor" else is_due,
            )

    def _collect(self, params: Any, record: SummaryRecord) -> None:
        loss = loss_of(params.get("net_outputs"))
        if self._wanted.get("collect_metric") and isinstance(loss, float):
            record.add_value("scalar", "loss/auto", Tensor(loss))
        match params.get("train_dataset_element"):
            case [Tensor(shape=(_, 1 | 3, _, _)) as images, *_]:
                if self._wanted.get("collect_input_data"):
                    record.add_value("image", "input_data/auto", images)
        if "histogram_regular" in self._wanted and params.get("network") is not None:
            pattern, trained = self._wanted["histogram_regular"], params.network.trainable_params()
            chosen = [x for x in trained if re.match(pattern or "", x.name)]
            for each in chosen[:_HISTOGRAMS] if pattern is None else chosen:
                record.add_value("histogram", f"{each.name}/auto", each.reshape(-1))

    def on_eval_begin(self, run_context: RunContext) -> None:
        self._records[-1].set_mode("eval")
        self.begin(run_context)

    def on_eval_end(self, run_context: RunContext) -> None:
        record = self._records[-1]
        if self._wanted.get("collect_eval_lineage"):
            for name, figure in run_context.original_args().get("metrics", {}).items():
                if isinstance(figure, numbers.Real):
                    record.add_value("scalar", f"eval/{name}", Tensor(float(figure)))
        record.record(self._training_step)
        self.end(run_context)
