"""The MindSpore 1.x programming interface, as Porcini implements it."""

from mindspore import common, context, log, nn, ops, parallel, train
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
from mindspore.train import load_checkpoint, load_param_into_net, save_checkpoint

__version__ = "1.7.0"
