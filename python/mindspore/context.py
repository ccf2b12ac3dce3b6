"""The process's settings: the mode, the device and the parallel layout."""

from typing import Any

from mindspore._options import Option, Options
from mindspore._unimplemented import unimplemented_names
from mindspore.parallel._auto_parallel_context import (
    ParallelMode,
    get_auto_parallel_context,
    reset_auto_parallel_context,
    set_auto_parallel_context,
)
from porcini import _core, _devices

__all__ = [
    "GRAPH_MODE",
    "PYNATIVE_MODE",
    "ParallelMode",
    "get_auto_parallel_context",
    "get_context",
    "reset_auto_parallel_context",
    "set_auto_parallel_context",
    "set_context",
]

__getattr__ = unimplemented_names(
    __name__, "get_fl_context get_ps_context reset_ps_context set_fl_context set_ps_context"
)

GRAPH_MODE = 0
PYNATIVE_MODE = 1

# They tune or debug MindSpore's own compiler and runtime. They are stored, and do nothing.
_WITHOUT_EFFECT = {
    "auto_tune_mode": "NO_TUNE",
    "check_bprop": False,
    "compile_cache_path": "",
    "disable_format_transform": False,
    "enable_auto_mixed_precision": False,
    "enable_compile_cache": False,
    "enable_dump": False,
    "enable_graph_kernel": False,
    "enable_profiling": False,
    "enable_reduce_precision": True,
    "enable_sparse": False,
    "env_config_path": "",
    "grad_for_scalar": False,
    "graph_kernel_flags": "",
    "max_call_depth": 1000,
    "max_device_memory": "1024GB",
    "mempool_block_size": "1GB",
    "precompile_only": False,
    "print_file_path": "",
    "profiling_options": "",
    "pynative_synchronize": False,
    "reserve_class_name_in_scope": True,
    "runtime_num_threads": 30,
    "save_dump_path": ".",
    "save_graphs": False,
    "save_graphs_path": ".",
    "variable_memory_max_size": "0GB",
}

_options = Options(
    "set_context",
    {
        "mode": Option(GRAPH_MODE, (GRAPH_MODE, PYNATIVE_MODE)),
        "device_target": Option(None, ("CPU", "GPU", "Ascend", "Davinci"), (str,)),
        "device_id": Option(0, range(4096)),
        "gpu_config": Option({}),
        **{name: Option(default) for name, default in _WITHOUT_EFFECT.items()},
    },
)
_gpu_config = Options(
    "set_context: gpu_config",
    {
        "conv_allow_tf32": Option(False),
        "matmul_allow_tf32": Option(False),
        # These do nothing: cuDNN's own ranking chooses.
        **{f"conv_{kind}_algo": Option("normal") for kind in ("fprop", "dgrad", "wgrad")},
    },
)


def set_context(**options: Any) -> None:
    """Sets `mode`, `device_target`, `device_id`, `gpu_config` and others.

    Every target but "CPU" takes the GPU. Where there is none it warns once and runs on the CPU, or
    raises if PORCINI_REQUIRE_GPU=1.
    """
    _options.check(options)
    _gpu_config.check(options.get("gpu_config", {}))
    if "device_target" in options or "device_id" in options:
        wanted = _options.values | options
        target = wanted["device_target"]
        _devices.selection.request(target and target != "CPU", wanted["device_id"])
    _options.update(options)
    if "gpu_config" in options:
        _gpu_config.update(options["gpu_config"])
        _core.allow_tf32(*map(_gpu_config.get, ("matmul_allow_tf32", "conv_allow_tf32")))


def get_context(attr_key: str) -> Any:
    """An option as it was set."""
    value = _options.get(attr_key)
    if attr_key == "device_target" and value is None:
        return "GPU" if _devices.prefers_gpu() else "CPU"
    return dict(_gpu_config.values) if attr_key == "gpu_config" else value


def _in_graph_mode() -> bool:
    return bool(_options.values["mode"] == GRAPH_MODE)
