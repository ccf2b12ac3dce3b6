"""Operations on functions: gradients, maps and overloads."""

from mindspore.ops.composite._gradients import GradOperation, grad, jvp, stop_gradient, vjp
from mindspore.ops.composite._maps import HyperMap, Map, MultitypeFuncGraph, hyper_map
from mindspore.ops.composite.array_ops import repeat_elements, sequence_mask
from mindspore.ops.composite.base import add_flags, core, tail, zip_operation
from mindspore.ops.composite.clip_ops import clip_by_global_norm, clip_by_value
from mindspore.ops.composite.math_ops import (
    batch_dot,
    count_nonzero,
    cummin,
    dot,
    matmul,
    tensor_dot,
)
from mindspore.ops.composite.multitype_ops import add, hyper_add, ones_like, zeros_like
from mindspore.ops.composite.random_ops import gamma, laplace, multinomial, normal, poisson, uniform

__all__ = [
    "GradOperation",
    "HyperMap",
    "Map",
    "MultitypeFuncGraph",
    "add_flags",
    "batch_dot",
    "clip_by_global_norm",
    "clip_by_value",
    "core",
    "count_nonzero",
    "cummin",
    "dot",
    "gamma",
    "hyper_add",
    "hyper_map",
    "jvp",
    "laplace",
    "matmul",
    "multinomial",
    "normal",
    "poisson",
    "repeat_elements",
    "sequence_mask",
    "stop_gradient",
    "tail",
    "tensor_dot",
    "uniform",
    "vjp",
    "zip_operation",
]
