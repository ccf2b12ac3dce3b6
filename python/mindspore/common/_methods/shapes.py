"""Methods that arrange the same elements in another shape."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mindspore.common._checks import Axes, axis_of, require, require_tensors, require_type
from mindspore.common._operators import apply

if TYPE_CHECKING:
    from mindspore.common.tensor import Tensor


def _one_sequence(entries: tuple[Any, ...]) -> Sequence[int]:
    """For methods that take `f(2, 3)` and `f((2, 3))` alike."""
    return entries[0] if len(entries) == 1 and isinstance(entries[0], tuple | list) else entries


def reshape(x: Tensor, *shape: Any) -> Tensor:
    """One extent may be -1, for whatever is left."""
    return apply("Reshape", x, _one_sequence(shape))


def ravel(x: Tensor) -> Tensor:
    return x.reshape(x.size)


def flatten(x: Tensor, order: str = "C") -> Tensor:
    """Rank 1, by rows ("C") or by columns ("F")."""
    require_type("flatten", str, "a str", order=order)
    require("flatten", order in ("C", "F"), "'C' or 'F'", order=order)
    return (x if order == "C" else x.T).ravel()


def resize(x: Tensor, *new_shape: Any) -> Tensor:
    """A new tensor with the leading elements, and zeros after them if they run out."""
    if not new_shape:
        return x
    shape = _one_sequence(new_shape)
    size = math.prod(shape)
    zeros = apply("Zeros", max(size - x.size, 0), x.dtype)
    return apply("Concat", (x.ravel()[:size], zeros)).reshape(shape)


def squeeze(x: Tensor, axis: Axes = None) -> Tensor:
    """Without the given axes, or without all those of extent 1."""
    axis = tuple(axis) if isinstance(axis, list) else axis
    return apply("Squeeze", x, axis=() if axis is None else axis)


def expand_dims(x: Tensor, axis: int) -> Tensor:
    return apply("ExpandDims", x, axis)


def broadcast_to(x: Tensor, shape: Sequence[int]) -> Tensor:
    """An extent of -1 keeps the tensor's own."""
    return apply("BroadcastTo", x, shape=tuple(shape) if isinstance(shape, list) else shape)


def expand_as(self: Tensor, x: Tensor) -> Tensor:
    """Broadcast to the shape of `x`."""
    require_tensors("expand_as", x=x)
    return self.broadcast_to(x.shape)


def transpose(x: Tensor, *axes: Any) -> Tensor:
    """With no axes, it reverses them."""
    reverses = not axes or axes[0] is None
    return apply("Transpose", x, list(range(x.ndim))[::-1] if reverses else _one_sequence(axes))


def swapaxes(x: Tensor, axis1: int, axis2: int) -> Tensor:
    first = axis_of("swapaxes", axis1, x.ndim, "axis1")
    second = axis_of("swapaxes", axis2, x.ndim, "axis2")
    order = list(range(x.ndim))
    order[first], order[second] = second, first
    return x.transpose(order)


def to_back(x: Tensor, axes: Sequence[int]) -> Tensor:
    """With `axes`, counted from the front, after all the others."""
    return x.transpose(*(axis for axis in range(x.ndim) if axis not in axes), *axes)


def along(subject: str, x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """The tensor and the axis to work along. For no axis, that is the flattened tensor's."""
    return (x.ravel(), 0) if axis is None else (x, axis_of(subject, axis, x.ndim))
