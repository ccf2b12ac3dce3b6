"""Operations on functions: gradients, maps and overloads."""

from mindspore.ops.composite._gradients import GradOperation, grad, jvp, stop_gradient, vjp
from mindspore.ops.composite._maps import HyperMap, Map, MultitypeFuncGraph, hyper_map

__all__ = [
    "GradOperation",
    "HyperMap",
    "Map",
    "MultitypeFuncGraph",
    "grad",
    "hyper_map",
    "jvp",
    "stop_gradient",
    "vjp",
]
