"""Every function of `mindspore.ops`, under the name that programs import as `F`."""

# ruff: noqa: F401, F403
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.composite import cummin, hyper_map, jvp, stop_gradient, vjp
from mindspore.ops.function import *

partial = P.Partial()
