"""The MindSpore 1.x programming interface, as Porcini implements it."""

import importlib
from types import ModuleType

from mindspore import (
    amp,
    common,
    communication,
    context,
    log,
    nn,
    ops,
    parallel,
    profiler,
    train,
)
from mindspore.common import *
from mindspore.common.dtype import tensor
from mindspore.context import (
    GRAPH_MODE,
    PYNATIVE_MODE,
    ParallelMode,
    get_auto_parallel_context,
    get_context,
    reset_auto_parallel_context,
    set_auto_parallel_context,
    set_context,
    set_ps_context,
)
from mindspore.ops import grad, jvp, value_and_grad, vjp, vmap
from mindspore.parallel import get_algo_parameters, reset_algo_parameters, set_algo_parameters
from mindspore.profiler import Profiler
from mindspore.train import *

__version__ = "1.7.0"


def __getattr__(name: str) -> ModuleType:
    """These are slow to import, so that waits for their first use."""
    if name in ("dataset", "mindrecord", "numpy"):
        return importlib.import_module(f"mindspore.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
