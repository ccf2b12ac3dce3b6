"""The settings of the cost model."""

from typing import Any

from mindspore._options import Option, Options

_UNSET_CAPACITY = 16.0 * 2**30


def _number(default: float) -> Option:
    return Option(default, types=(float, int))


_costs = Options(
    "set_cost_model_context",
    {
        "device_memory_capacity": _number(_UNSET_CAPACITY),
        # These tune MindSpore's own cost model. They are only stored.
        "costmodel_alpha": _number(1.0),
        "costmodel_beta": _number(400.0),
        "costmodel_gamma": _number(0.001),
        "costmodel_communi_threshold": _number(2048.0),
        "costmodel_communi_const": _number(3072.0),
        "costmodel_communi_bias": _number(1024.0),
        "costmodel_allreduce_fusion_algorithm": Option(0),
        "costmodel_allreduce_fusion_times": Option(0),
        "costmodel_allreduce_fusion_tail_percent": _number(0.1),
        "costmodel_allreduce_fusion_tail_time": _number(0.1),
        "costmodel_allreduce_fusion_allreduce_inherent_time": _number(0.1),
        "costmodel_allreduce_fusion_allreduce_bandwidth": _number(0.1),
        "costmodel_allreduce_fusion_computation_time_parameter": _number(0.1),
        "run_phase": Option(0, (0, 1)),
        "multi_subgraphs": Option(False),
        "single_loop": Option(False),
    },
)


def set_cost_model_context(**options: Any) -> None:
    """`device_memory_capacity` is the bytes that one rank's program may take."""
    _costs.update(options)


get_cost_model_context = _costs.get
reset_cost_model_context = _costs.reset


def memory_limit() -> int | None:
    """MindSpore's default capacity is no limit: a device may well have more."""
    capacity = _costs.get("device_memory_capacity")
    return None if capacity is _UNSET_CAPACITY else int(min(capacity, 2**62))


def _set_multi_subgraphs(multi_subgraph: bool = True) -> None:
    set_cost_model_context(multi_subgraphs=multi_subgraph)


def _set_algo_single_loop(single_loop: bool = True) -> None:
    set_cost_model_context(single_loop=single_loop)


def _get_algo_single_loop() -> bool:
    return bool(_costs.get("single_loop"))
