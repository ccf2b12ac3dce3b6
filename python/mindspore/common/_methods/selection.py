"""Methods that pick elements by position."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.common._checks import axes_of, axis_of, integer, require, require_dtype
from mindspore.common._methods.shapes import along, to_back
from mindspore.common._operators import apply, as_tensor

if TYPE_CHECKING:
    from mindspore.common.tensor import Tensor

INDEX_TYPES = mstype.int_type + mstype.uint_type


def _common_dtype(*tensors: Tensor) -> mstype.Type:
    """That in which the operators would compare them."""
    empty = (apply("Zeros", 0, x.dtype) for x in tensors)
    return functools.reduce(lambda a, b: apply("Maximum", a, b), empty).dtype


def _position(subject: str, x: Tensor, index: Any) -> tuple[Tensor, tuple[int, ...]]:
    """One int counts through the flattened tensor; several name a position on each axis."""
    entries = index if isinstance(index, tuple) else (index,)
    position = tuple(integer(subject, "index", entry) for entry in entries)
    return (x.ravel() if len(position) == 1 else x.copy()), position


def item(x: Tensor, index: int | tuple[int, ...] | None = None) -> Tensor:
    """One element, as a tensor. Without an index, there must be only one."""
    if index is None:
        require("item", x.size == 1, "one element, or an index", x=x)
        return x
    whole, position = _position("item", x, index)
    require("item", len(position) == whole.ndim, f"one int, or {x.ndim}", index=index)
    return whole[position].copy()


def itemset(x: Tensor, *args: Any) -> Tensor:
    """A copy with one element replaced: `itemset(index, value)`, or `(value)` for the only one."""
    require("itemset", len(args) in (1, 2), "a value, or an index and a value", args=args)
    *index, value = args
    if not index and (x.size != 1 or not isinstance(value, int | float | complex)):
        raise IndexError(f"itemset: got {value!r} for shape {x.shape}; expected an index too.")
    whole, position = _position("itemset", x, index[0] if index else 0)
    if len(position) != whole.ndim:
        raise IndexError(f"itemset: the index is {position}; expected one int, or {x.ndim}.")
    whole[position] = value
    return whole.reshape(x.shape)


def slice_along(x: Tensor, axis: int, *bounds: int | None) -> Tensor:
    """`slice(*bounds)` of one axis."""
    return x[(slice(None),) * (axis % x.ndim) + (slice(*bounds),)]


def narrow(inputs: Tensor, axis: int, start: int, length: int) -> Tensor:
    """The `length` entries of `axis` from `start` on."""
    axis = axis_of("narrow", axis, inputs.ndim)
    stop = integer("narrow", "start", start) + integer("narrow", "length", length)
    fits = 0 <= start < stop <= inputs.shape[axis]
    require("narrow", fits, f"a part of {inputs.shape[axis]} entries", start=start, length=length)
    return slice_along(inputs, axis, start, stop).copy()


def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The diagonal of two axes, as the last axis. A positive `offset` is above the main one."""
    x = to_back(x, axes_of("diagonal", (axis1, axis2), x.ndim))
    row, column = max(-integer("diagonal", "offset", offset), 0), max(offset, 0)
    steps = np.arange(min(x.shape[-2] - row, x.shape[-1] - column))
    return x[..., steps + row, steps + column]


def within(subject: str, indices: Tensor, extent: int, mode: str) -> Tensor:
    """Indices in [0, extent). Others "wrap" around, "clip" to the ends, or "raise" an error."""
    require(subject, mode in ("raise", "wrap", "clip"), "'raise', 'wrap' or 'clip'", mode=mode)
    require_dtype(subject, INDEX_TYPES, "integers", indices=indices)
    indices = indices.astype(mstype.int64)
    if mode == "raise" and ((indices < 0) | (indices >= extent)).any():
        raise IndexError(f"{subject}: an index is out of range; expected under {extent}.")
    return indices % extent if mode == "wrap" else indices.clip(0, extent - 1)


def take(x: Tensor, indices: Any, axis: int | None = None, mode: str = "clip") -> Tensor:
    """The entries at `indices`. In every mode, a negative index counts from the end."""
    x, axis = along("take", x, axis)
    indices, extent = as_tensor(indices), x.shape[axis]
    if indices.dtype in mstype.int_type:
        indices = indices.astype(mstype.int64)
        indices = apply("Select", indices < 0, indices + extent, indices)
    return apply("Gather", x, within("take", indices, extent, mode), axis)


def _stacked(parts: list[Tensor]) -> Tensor:
    require("choose", bool(parts), "at least one", choices=parts)
    dtype, shape = _common_dtype(*parts), np.broadcast_shapes(*(x.shape for x in parts))
    return apply("Stack", [as_tensor(x, dtype).broadcast_to(shape) for x in parts])


def choose(x: Tensor, choices: Any, mode: str = "clip") -> Tensor:
    """At each position, the element of the choice that this tensor names there."""
    listed = isinstance(choices, tuple | list)
    options = _stacked([*map(as_tensor, choices)]) if listed else as_tensor(choices)
    which = within("choose", x if x.dtype in INDEX_TYPES else x.astype(int), len(options), mode)
    return options[(which, *np.indices(options.shape[1:], sparse=True))]


def repeat(x: Tensor, repeats: Any, axis: int | None = None) -> Tensor:
    """Each entry `repeats` times, or as many times as its own entry of `repeats` says."""
    x, axis = along("repeat", x, axis)
    counts = np.asarray(repeats)
    if counts.dtype.kind not in "iu" or counts.ndim > 1:
        raise TypeError(f"repeat: 'repeats' is {repeats!r}; expected an int or a sequence of ints.")
    before, extent, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    fits = counts.size in (1, extent) and bool((counts >= 0).all())
    require("repeat", fits, f"one count or {extent}, none negative", repeats=repeats)
    if counts.size != 1:
        return apply("Gather", x, as_tensor(np.arange(extent).repeat(counts)), axis)
    copies = x.expand_dims(axis + 1).broadcast_to((*before, extent, counts.item(), *after))
    return copies.reshape(*before, extent * counts.item(), *after)


def searchsorted(x: Tensor, v: Any, side: str = "left", sorter: Any = None) -> Tensor:
    """The int32 positions at which `v` would go into this sorted vector.

    `sorter` holds the indices that sort the vector, if it is not sorted itself.
    """
    require("searchsorted", side in ("left", "right"), "'left' or 'right'", side=side)
    require("searchsorted", x.ndim == 1, "a vector", x=x)
    if sorter is not None:
        sorter = as_tensor(sorter)
        require("searchsorted", sorter.shape == x.shape, f"the shape {x.shape}", sorter=sorter)
        x = x.take(sorter)
    values = as_tensor(v)
    common = _common_dtype(x, values)
    operands = as_tensor(x, common), as_tensor(values, common).ravel()
    found = apply("SearchSorted", *operands, out_int32=True, right=side == "right")
    return found.reshape(values.shape)
