"""The operator classes."""

import sys

from mindspore.ops.operations._control import *
from mindspore.ops.operations._host import *
from mindspore.ops.operations._registered import *

# MindSpore keeps each class in one of these modules. Here every one of them has them all.
for _family in ("array_ops", "math_ops", "nn_ops", "other_ops"):
    globals()[_family] = sys.modules[f"{__name__}.{_family}"] = sys.modules[__name__]
