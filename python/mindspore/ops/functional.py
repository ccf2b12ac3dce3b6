"""Every function of `mindspore.ops`, under the name that programs import as `F`."""

# ruff: noqa: F403, F405
from mindspore.common._precision import mixed_precision_cast as mixed_precision_cast
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.composite import cummin as cummin
from mindspore.ops.composite import hyper_map as hyper_map
from mindspore.ops.composite import jvp as jvp
from mindspore.ops.composite import stop_gradient as stop_gradient
from mindspore.ops.composite import vjp as vjp
from mindspore.ops.composite._taylor import derivative as derivative
from mindspore.ops.composite._taylor import jet as jet
from mindspore.ops.function import *

partial = P.Partial()

# The spellings of MindSpore 2.
cat, multiply, subtract, negative = concat, mul, sub, neg
greater, greater_equal, less_equal = gt, ge, le
arcsin, arccos, arctan, arctan2 = asin, acos, atan, atan2
arcsinh, arccosh, arctanh = asinh, acosh, atanh
permute, unsqueeze, reciprocal = transpose, expand_dims, inv
