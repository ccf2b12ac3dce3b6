"""Contractions, counts and running minima."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import Axes, axes_of, axis_of, require, require_tensors, require_type
from mindspore.common._methods.products import contract
from mindspore.common._methods.products import matmul as matmul
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor

_PAIR = 2


def count_nonzero(
    x: Tensor, axis: Axes = (), keep_dims: bool = False, dtype: mstype.Type = mstype.int32
) -> Tensor:
    """How many elements are not zero, along `axis` or in all."""
    require_tensors("count_nonzero", x=x)
    return x.astype(mstype.bool_).sum(axis, mstype.int64, keep_dims).astype(dtype)


def cummin(x: Tensor, axis: int) -> list[Tensor]:
    """The running minimum along `axis`, and the index at which each was found."""
    require_tensors("cummin", x=x)
    return list(apply("Cummin", x, axis=axis_of("cummin", axis, x.ndim)))


def tensor_dot(x1: Tensor, x2: Tensor, axes: Any) -> Tensor:
    """Sums products over `axes`: those of `x1` and those of `x2`.

    An int stands for that many axes at the end of `x1` and at the start of `x2`.
    """
    require_tensors("tensor_dot", x1=x1, x2=x2)
    require_type("tensor_dot", int | tuple | list, "an int or a pair", axes=axes)
    if isinstance(axes, int):
        require("tensor_dot", axes >= 0, "0 or more", axes=axes)
        axes = range(-axes, 0), range(axes)
    require("tensor_dot", len(axes) == _PAIR, "one entry for each operand", axes=axes)
    first = axes_of("tensor_dot", axes[0], x1.ndim, "axes")
    return contract("tensor_dot", x1, x2, first, axes_of("tensor_dot", axes[1], x2.ndim, "axes"))


def _require_matrices(subject: str, x1: Tensor, x2: Tensor) -> None:
    require_tensors(subject, x1=x1, x2=x2)
    require(subject, x1.ndim > 1 and x2.ndim > 1, "ranks of 2 or more", x1=x1, x2=x2)


def dot(x1: Tensor, x2: Tensor) -> Tensor:
    """Sums products over the last axis of `x1` and the last but one of `x2`."""
    _require_matrices("dot", x1, x2)
    return contract("dot", x1, x2, [x1.ndim - 1], [x2.ndim - 2])


def batch_dot(x1: Tensor, x2: Tensor, axes: Any = None) -> Tensor:
    """For each entry of axis 0, sums products over one axis of each operand; by default, `dot`'s.

    Two batches of vectors give a column.
    """
    _require_matrices("batch_dot", x1, x2)
    pair = (-1, max(x2.ndim - 2, 1)) if axes is None else axes
    pair = (pair, pair) if isinstance(pair, int) else pair
    is_pair = isinstance(pair, tuple | list) and len(pair) == _PAIR
    require("batch_dot", is_pair, "an int or a pair", axes=axes)
    first = axis_of("batch_dot", pair[0], x1.ndim, "axes")
    second = axis_of("batch_dot", pair[1], x2.ndim, "axes")
    require("batch_dot", first > 0 and second > 0, "axes other than the batch's", axes=axes)
    product = contract("batch_dot", x1, x2, [first], [second], batch=1)
    return product.expand_dims(1) if product.ndim == 1 else product
