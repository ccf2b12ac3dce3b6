"""Functions that arrange, join, split and pick elements."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as onp

from mindspore import ops
from mindspore.common._checks import Axes, axes_of, axis_of, require
from mindspore.common._methods.selection import slice_along, within
from mindspore.common._methods.shapes import along, to_back
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _method, _promoted, asarray
from mindspore.numpy.dtypes import bool_, int32

ravel = _method(Tensor.ravel)
squeeze = _method(Tensor.squeeze)
swapaxes = _method(Tensor.swapaxes)
take = _method(Tensor.take)
repeat = _method(Tensor.repeat)


def size(a: Any, axis: int | None = None) -> int:
    x = asarray(a)
    return x.size if axis is None else x.shape[axis_of("size", axis, x.ndim)]


def array_str(a: Any) -> str:
    return str(asarray(a))


# Shapes


def reshape(x: Any, new_shape: Any) -> Tensor:
    return asarray(x).reshape(new_shape)


def transpose(a: Any, axes: Sequence[int] | None = None) -> Tensor:
    return asarray(a).transpose(axes)


def _reshaped_as(function: Callable[..., Any], a: Any, *args: Any) -> Tensor:
    """In the shape that NumPy's `function` would give."""
    x = asarray(a)
    return x.reshape(function(onp.broadcast_to(0, x.shape), *args).shape)


def _permuted_as(function: Callable[..., Any], a: Any, *args: Any) -> Tensor:
    """With the axes in the order that NumPy's `function` would give. Each extent names its axis."""
    x = asarray(a)
    return x.transpose(function(onp.empty(range(x.ndim)), *args).shape)


def expand_dims(a: Any, axis: Axes) -> Tensor:
    return _reshaped_as(onp.expand_dims, a, axis)


def moveaxis(a: Any, source: Axes, destination: Axes) -> Tensor:
    return _permuted_as(onp.moveaxis, a, source, destination)


def rollaxis(x: Any, axis: int, start: int = 0) -> Tensor:
    return _permuted_as(onp.rollaxis, x, axis, start)


def _at_least(widen: Callable[..., Any]) -> Callable[..., Any]:
    def function(*arys: Any) -> Any:
        """With new axes of extent 1, up to that rank. Several arguments give a list."""
        results = [_reshaped_as(widen, a) for a in arys]
        return results[0] if len(results) == 1 else results

    return function


atleast_1d, atleast_2d, atleast_3d = map(
    _at_least, (onp.atleast_1d, onp.atleast_2d, onp.atleast_3d)
)


def broadcast_to(array: Any, shape: Any) -> Tensor:
    return asarray(array).broadcast_to((shape,) if isinstance(shape, int) else shape)


def broadcast_arrays(*args: Any) -> list[Tensor]:
    arrays = list(map(asarray, args))
    shape = onp.broadcast_shapes(*(x.shape for x in arrays))
    return [x.broadcast_to(shape) for x in arrays]


def tile(a: Any, reps: Any) -> Tensor:
    a, counts = asarray(a), onp.ravel(reps).tolist()
    return ops.tile(a, [1] * (a.ndim - len(counts)) + counts)


# Order


def flip(m: Any, axis: Axes = None) -> Tensor:
    x = asarray(m)
    axes = axes_of("flip", axis, x.ndim)
    return x[tuple(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim))].copy()


def flipud(m: Any) -> Tensor:
    return flip(m, 0)


def fliplr(m: Any) -> Tensor:
    return flip(m, 1)


def rot90(a: Any, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    return ops.rot90(asarray(a), k, axes)


def roll(a: Any, shift: Any, axis: Axes = None) -> Tensor:
    x = asarray(a)
    if axis is None:
        return roll(x.ravel(), shift, 0).reshape(x.shape)
    shifts, axes = (tuple(each.ravel().tolist()) for each in onp.broadcast_arrays(shift, axis))
    return apply("Roll", x, shift=shifts, axis=axes)


# Joining and splitting


def _parts(subject: str, arrays: Any) -> list[Tensor]:
    require(subject, len(arrays) > 0, "at least one", arrays=arrays)
    return _promoted(*arrays)


def concatenate(arrays: Any, axis: int | None = 0) -> Tensor:
    parts, axes = zip(
        *(along("concatenate", x, axis) for x in _parts("concatenate", arrays)), strict=True
    )
    others = {x.shape[: axes[0]] + x.shape[axes[0] + 1 :] for x in parts}
    shapes = [x.shape for x in parts]
    require("concatenate", len(others) == 1, f"them to differ on axis {axis} alone", shapes=shapes)
    return apply("Concat", parts, axis=axes[0])


def stack(arrays: Any, axis: int = 0) -> Tensor:
    return apply("Stack", _parts("stack", arrays), axis=axis)


def append(arr: Any, values: Any, axis: int | None = None) -> Tensor:
    return concatenate((arr, values), axis)


def vstack(tup: Any) -> Tensor:
    return concatenate([atleast_2d(x) for x in tup])


def hstack(tup: Any) -> Tensor:
    parts = [atleast_1d(x) for x in tup]
    return concatenate(parts, 0 if parts and parts[0].ndim == 1 else 1)


def dstack(tup: Any) -> Tensor:
    return concatenate([atleast_3d(x) for x in tup], 2)


def column_stack(tup: Any) -> Tensor:
    return concatenate([x if x.ndim > 1 else x.reshape(x.size, 1) for x in map(asarray, tup)], 1)


def _split_as(function: Callable[..., Any], x: Any, cuts: Any, axis: int) -> list[Tensor]:
    runs = function(onp.arange(size(x, axis)), cuts)
    bounds = [(int(run[0]), int(run[-1]) + 1) if run.size else (0, 0) for run in runs]
    return [slice_along(asarray(x), axis, *each).copy() for each in bounds]


def array_split(x: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    return _split_as(onp.array_split, x, indices_or_sections, axis)


def split(x: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    return _split_as(onp.split, x, indices_or_sections, axis)


def vsplit(x: Any, indices_or_sections: Any) -> list[Tensor]:
    return split(x, indices_or_sections, 0)


def hsplit(x: Any, indices_or_sections: Any) -> list[Tensor]:
    return split(x, indices_or_sections, int(asarray(x).ndim > 1))


def dsplit(x: Any, indices_or_sections: Any) -> list[Tensor]:
    return split(x, indices_or_sections, 2)


# Picking


def where(condition: Any, x: Any = None, y: Any = None) -> Tensor:
    require("where", x is not None and y is not None, "both", x=x, y=y)
    return apply("Select", asarray(condition, bool_), *_promoted(x, y))


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    counts = {"len(condlist)": len(condlist), "len(choicelist)": len(choicelist)}
    require("select", len(condlist) == len(choicelist) > 0, "equal lengths above 0", **counts)
    chosen, *choices = _promoted(default, *choicelist)
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        chosen = where(condition, choice, chosen)
    return chosen


def choose(a: Any, choices: Any, mode: str = "clip") -> Tensor:
    return asarray(a).choose(
        choices if isinstance(choices, Tensor) else _parts("choose", choices), mode
    )


def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Tensor:
    """Each function gets all of `x`. One function more than conditions serves where none holds."""
    x, conditions = asarray(x), asarray(condlist)
    conditions = conditions if conditions.ndim > x.ndim else conditions.expand_dims(0)
    spare = len(funclist) - len(conditions)
    require("piecewise", spare in (0, 1), f"{len(conditions)}, or one more", funclist=funclist)
    values = [f(x, *args, **kw) if callable(f) else f for f in funclist]
    default = values.pop() if spare else 0
    return select(conditions[::-1], values[::-1], default).astype(x.dtype)


def take_along_axis(arr: Any, indices: Any, axis: int | None) -> Tensor:
    (x, axis), indices = along("take_along_axis", asarray(arr), axis), asarray(indices)
    require("take_along_axis", x.ndim == indices.ndim, "equal ranks", arr=x, indices=indices)
    grid: list[Any] = list(onp.indices(x.shape, sparse=True))
    grid[axis] = indices
    return x[tuple(grid)]


def unique(x: Any, return_inverse: bool = False) -> Any:
    """The distinct elements, sorted; on request, each flattened element's index among them."""
    x = asarray(x).ravel()
    values = ops.unique_consecutive(ops.sort(x)[0]) if x.size else x
    return (values, values.searchsorted(x)) if return_inverse else values


# Flat indices


def _strides(subject: str, shape: Any, order: str) -> list[tuple[int, int]]:
    """Each axis's stride and extent."""
    require(subject, order in ("C", "F"), "'C' or 'F'", order=order)
    extents = onp.ravel(shape).tolist()
    inner = (extents[i + 1 :] if order == "C" else extents[:i] for i in range(len(extents)))
    return list(zip(map(math.prod, inner), extents, strict=True))


def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[Tensor, ...]:
    """An index out of range is clipped."""
    axes = _strides("unravel_index", shape, order)
    flat = asarray(indices).clip(0, math.prod(extent for _, extent in axes) - 1)
    return tuple(flat // stride % extent for stride, extent in axes)


def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "clip", order: str = "C") -> Tensor:
    axes = _strides("ravel_multi_index", dims, order)
    modes = [mode] * len(axes) if isinstance(mode, str) else mode
    flat = asarray(0)
    for index, (stride, extent), each in zip(multi_index, axes, modes, strict=True):
        flat += within("ravel_multi_index", asarray(index, int32), extent, each) * stride
    return flat.astype(int32)


# Applying a function


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any
) -> Tensor:
    """It calls the function once for each vector along `axis`."""
    arr = asarray(arr)
    axis = axis_of("apply_along_axis", axis, arr.ndim)
    *others, length = (vectors := to_back(arr, [axis])).shape
    rows = vectors.reshape(math.prod(others), length)
    results = stack([func1d(row, *args, **kwargs) for row in rows])
    results = results.reshape(*others, *results.shape[1:])
    return to_back(results, range(axis, len(others)))


def apply_over_axes(func: Callable[..., Tensor], a: Any, axes: Any) -> Tensor:
    x = asarray(a)
    for axis in onp.ravel(axes).tolist():
        y = func(x, axis)
        require("apply_over_axes", x.ndim - y.ndim in (0, 1), "at most one axis less", result=y)
        x = y if y.ndim == x.ndim else y.expand_dims(axis)
    return x
