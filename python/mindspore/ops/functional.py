"""Every function of `mindspore.ops`, under the name that programs import as `F`."""

# ruff: noqa: F401, F403
from mindspore.common._precision import mixed_precision_cast
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.composite import cummin, hyper_map, jvp, stop_gradient, vjp
from mindspore.ops.composite._taylor import derivative, jet
from mindspore.ops.function import *

partial = P.Partial()
