"""The settings of parallel execution."""

import functools
from collections.abc import Callable
from typing import Any

from mindspore._options import Option, Options


class ParallelMode:
    """The values of `parallel_mode`."""

    STAND_ALONE = "stand_alone"
    DATA_PARALLEL = "data_parallel"
    HYBRID_PARALLEL = "hybrid_parallel"
    SEMI_AUTO_PARALLEL = "semi_auto_parallel"
    AUTO_PARALLEL = "auto_parallel"
    MODE_LIST = (STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL, SEMI_AUTO_PARALLEL, AUTO_PARALLEL)


_MOST_RANKS = 4096
_SEARCH_MODES = ("dynamic_programming", "recursive_programming", "sharding_propagation")
_GROUP_MODES = ("all_group_parallel", "same_server_group_parallel", "no_group_parallel")
_FUSION_MODES = {"auto": type(None), "size": int | float, "index": list}
_FUSED_COLLECTIVES = ("allreduce", "allgather", "reducescatter")
_FUSED_MEGABYTES = 64
_OLDER_NAMES = {"auto_parallel_search_mode": "search_mode", "mirror_mean": "gradients_mean"}

settings = Options(
    "set_auto_parallel_context",
    {
        "parallel_mode": Option(ParallelMode.STAND_ALONE, ParallelMode.MODE_LIST),
        "device_num": Option(1, range(1, _MOST_RANKS + 1)),
        "global_rank": Option(0, range(_MOST_RANKS)),
        "dataset_strategy": Option("data_parallel", types=(str, tuple)),
        "pipeline_stages": Option(1, range(1, _MOST_RANKS + 1)),
        "search_mode": Option(_SEARCH_MODES[0], _SEARCH_MODES),
        "sharding_propagation": Option(False),
        "gradient_fp32_sync": Option(True),
        "gradients_mean": Option(False),
        "parameter_broadcast": Option(False),
        "enable_parallel_optimizer": Option(False),
        "optimizer_weight_shard_size": Option(-1),
        "parallel_optimizer_config": Option(
            {"gradient_accumulation_shard": True, "parallel_optimizer_threshold": 64}
        ),
        "strategy_ckpt_load_file": Option(""),
        "strategy_ckpt_save_file": Option(""),
        "group_ckpt_save_file": Option(""),
        # These tune MindSpore's own compiler. They are only stored.
        "communi_parallel_mode": Option(_GROUP_MODES[0], _GROUP_MODES),
        "grad_accumulation_step": Option(1, range(1, 2**31)),
        "loss_repeated_mean": Option(True),
        "enable_alltoall": Option(False),
        "optimizer_weight_shard_aggregated_save": Option(False),
        "enable_all_reduce_fusion": Option(True),
        "all_reduce_fusion_config": Option([]),
        "comm_fusion": Option({"allreduce": {"mode": "auto", "config": None}}),
    },
)

# The names of those that were set since the last reset.
_set_options: set[str] = set()

algorithm = Options(
    "set_algo_parameters",
    {
        "fully_use_devices": Option(True),
        # These tune MindSpore's own search. They are only stored.
        "elementwise_op_strategy_follow": Option(False),
        "enable_algo_approxi": Option(False),
        "algo_approxi_epsilon": Option(0.1),
        "tensor_slice_align_enable": Option(False),
        "tensor_slice_align_size": Option(16, range(1, 1025)),
    },
)


def is_partitioned() -> bool:
    """Whether the mode is one that cuts one program over the ranks."""
    modes = (ParallelMode.SEMI_AUTO_PARALLEL, ParallelMode.AUTO_PARALLEL)
    return settings.get("parallel_mode") in modes


def propagates() -> bool:
    by_mode = settings.get("search_mode") == "sharding_propagation"
    return bool(by_mode or settings.get("sharding_propagation"))


def is_strategy(value: Any) -> bool:
    """Whether it is a tuple of tuples of ints."""
    return isinstance(value, tuple) and all(
        isinstance(cuts, tuple)
        and all(isinstance(n, int) and not isinstance(n, bool) for n in cuts)
        for cuts in value
    )


def _check_dataset_strategy(strategy: Any) -> None:
    given = f"set_auto_parallel_context: 'dataset_strategy' is {strategy!r}"
    if isinstance(strategy, str):
        if strategy not in ("data_parallel", "full_batch"):
            raise ValueError(f"{given}; expected 'data_parallel', 'full_batch' or a strategy.")
    elif not is_strategy(strategy):
        raise TypeError(f"{given}; expected a str, or a tuple of tuples of ints.")
    elif any(count not in range(1, _MOST_RANKS + 1) for cuts in strategy for count in cuts):
        raise ValueError(f"{given}; expected entries from 1 to {_MOST_RANKS}.")


def _check_comm_fusion(fusion: dict[str, Any]) -> None:
    given = f"set_auto_parallel_context: 'comm_fusion' is {fusion!r}"
    for collective, rule in fusion.items():
        if collective not in _FUSED_COLLECTIVES:
            raise KeyError(f"{given}; expected keys among {_FUSED_COLLECTIVES}.")
        if not isinstance(rule, dict):
            raise TypeError(f"{given}; expected a dict for each collective.")
        if rule.get("mode") not in _FUSION_MODES or "config" not in rule:
            raise KeyError(f"{given}; expected a 'config', and a 'mode' in {[*_FUSION_MODES]}.")
        if rule["mode"] != "auto" and not isinstance(rule["config"], _FUSION_MODES[rule["mode"]]):
            raise TypeError(f"{given}; expected megabytes for 'size', or a list for 'index'.")


def _with_optimizer_config(config: dict[str, Any]) -> dict[str, Any]:
    options = Options(
        "parallel_optimizer_config",
        {
            "gradient_accumulation_shard": Option(True),
            "parallel_optimizer_threshold": Option(64, range(2**63)),
        },
    )
    options.update(settings.get("parallel_optimizer_config") | config)
    return options.values


def set_auto_parallel_context(**options: Any) -> None:
    """Sets `parallel_mode`, `device_num`, `global_rank`, `full_batch` and others."""
    changes = {_OLDER_NAMES.get(name, name): value for name, value in options.items()}
    if "full_batch" in changes:  # It is another way to say a dataset strategy.
        full = changes.pop("full_batch")
        if not isinstance(full, bool):
            raise TypeError(f"set_auto_parallel_context: 'full_batch' is {full!r}; expected bool.")
        changes.setdefault("dataset_strategy", "full_batch" if full else "data_parallel")
    if "dataset_strategy" in changes:
        _check_dataset_strategy(changes["dataset_strategy"])
    settings.check(changes)
    _check_comm_fusion(changes.get("comm_fusion", {}))
    if (config := changes.get("parallel_optimizer_config")) is not None:
        changes["parallel_optimizer_config"] = _with_optimizer_config(config)
    settings.update(changes)
    _set_options.update(changes)


def get_auto_parallel_context(attr_key: str) -> Any:
    """An option as it was set."""
    if attr_key == "full_batch":
        return settings.get("dataset_strategy") == "full_batch"
    return settings.get(_OLDER_NAMES.get(attr_key, attr_key))


def reset_auto_parallel_context() -> None:
    """Restores every option of `set_auto_parallel_context`."""
    settings.reset()
    _set_options.clear()


def assume_job(rank: int, size: int) -> None:
    """These are `global_rank` and `device_num` from now on, wherever they are not set."""
    for name, default in ("global_rank", rank), ("device_num", size):
        settings.change_default(name, default)
        if name not in _set_options:
            settings.update({name: default})


def _set_one(option: str, /, *args: Any, **kwargs: Any) -> None:
    (value,) = (*args, *kwargs.values())
    set_auto_parallel_context(**{option: value})


class _Accessors:
    """Has `get_<option>()` and `set_<option>(value)` for each option."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        verb, _, option = name.partition("_")
        if name.endswith("_fusion_threshold_mb"):
            rule = settings.get("comm_fusion").get(verb, {})
            return lambda: rule["config"] if rule.get("mode") == "size" else _FUSED_MEGABYTES
        if verb == "get" and option.endswith("_is_set"):
            return lambda: option.removesuffix("_is_set") in _set_options
        if verb == "get":
            return functools.partial(get_auto_parallel_context, option)
        if verb == "set":
            return functools.partial(_set_one, option)
        raise AttributeError(f"auto_parallel_context() has no attribute {name!r}")

    def set_all_reduce_fusion_split_indices(self, indices: list[int], group: str = "") -> None:
        self.set_all_reduce_fusion_config(indices)

    def get_all_reduce_fusion_split_indices(self, group: str = "") -> Any:
        return self.get_all_reduce_fusion_config()


auto_parallel_context = _Accessors


def set_algo_parameters(**options: Any) -> None:
    """With `fully_use_devices=False`, auto_parallel may leave ranks to repeat others' work."""
    algorithm.update(options)


get_algo_parameters = algorithm.get
reset_algo_parameters = algorithm.reset
