"""The MindSpore 1.x programming interface, as Porcini implements it."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from mindspore import (
    amp as amp,
    common as common,
    communication as communication,
    context as context,
    log as log,
    nn as nn,
    ops as ops,
    parallel as parallel,
    profiler as profiler,
    train as train,
)
from mindspore.common import *
from mindspore.common.dtype import tensor as tensor
from mindspore.context import *
from mindspore.context import set_ps_context as set_ps_context
from mindspore.ops import (
    grad as grad,
    jvp as jvp,
    value_and_grad as value_and_grad,
    vjp as vjp,
    vmap as vmap,
)
from mindspore.parallel import *
from mindspore.profiler import Profiler as Profiler
from mindspore.train import *

if TYPE_CHECKING:
    from mindspore import dataset as dataset, mindrecord as mindrecord, numpy as numpy

__version__ = "1.7.0"


def __getattr__(name: str) -> ModuleType:
    """These are slow to import, so that waits for their first use."""
    if name in ("dataset", "mindrecord", "numpy"):
        return importlib.import_module(f"mindspore.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
