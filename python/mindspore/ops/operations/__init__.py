"""The operator classes."""

import sys

from mindspore.ops.operations._collectives import *
from mindspore.ops.operations._control import *
from mindspore.ops.operations._csr import *
from mindspore.ops.operations._custom import *
from mindspore.ops.operations._debug import *
from mindspore.ops.operations._dropped import *
from mindspore.ops.operations._dynamic import *
from mindspore.ops.operations._host import *
from mindspore.ops.operations._matching import *
from mindspore.ops.operations._queues import *
from mindspore.ops.operations._registered import *

# MindSpore keeps each class in one of these modules. Here every one of them has them all.
_MODULES = (
    *("array_ops", "comm_ops", "control_ops", "custom_ops", "debug_ops", "image_ops", "inner_ops"),
    *("linalg_ops", "math_ops", "nn_ops", "other_ops", "random_ops", "rl_ops", "sparse_ops"),
    *("spectral_ops", "_csr_ops", "_embedding_cache_ops", "_grad_ops", "_inner_ops", "_quant_ops"),
    *("_rl_inner_ops", "_thor_ops"),
)
for _family in _MODULES:
    globals()[_family] = sys.modules[f"{__name__}.{_family}"] = sys.modules[__name__]
