"""The MindSpore 1.x programming interface, as Porcini implements it."""

from mindspore import common, context, log, nn, ops, parallel
from mindspore.common import *
from mindspore.context import (
    GRAPH_MODE,
    PYNATIVE_MODE,
    ParallelMode,
    get_auto_parallel_context,
    get_context,
    reset_auto_parallel_context,
    set_auto_parallel_context,
    set_context,
)

__version__ = "1.7.0"
