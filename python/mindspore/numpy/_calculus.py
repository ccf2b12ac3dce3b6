"""Differences, integrals and interpolation of samples."""

import math
from typing import Any

from mindspore.common._checks import Axes, axes_of, axis_of, integer, require
from mindspore.common._methods.selection import slice_along
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _floats, _promoted, asarray
from mindspore.numpy.array_creations import full
from mindspore.numpy.array_ops import concatenate, moveaxis, where
from mindspore.numpy.dtypes import bool_


def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    x = asarray(a)
    axis = axis_of("diff", axis, x.ndim)
    require("diff", integer("diff", "n", n) >= 0, "0 or more", n=n)
    if n > 0 and (prepend is not None or append is not None):
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = _promoted(*(part for part in (prepend, x, append) if part is not None))
        x = concatenate([part if part.ndim else part.broadcast_to(edge) for part in parts], axis)
    for _ in range(n):
        later, earlier = slice_along(x, axis, 1, None), slice_along(x, axis, -1)
        x = later != earlier if x.dtype is bool_ else later - earlier
    return x


def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Tensor:
    steps = diff(asarray(ary).ravel())
    parts = (to_begin, steps, to_end)
    return concatenate([asarray(part, steps.dtype) for part in parts if part is not None], None)


def _derivative(f: Tensor, spacing: Any, edge_order: int) -> Tensor:
    """Along the last axis: that of the parabola through each point and its neighbours."""
    require("gradient", f.shape[-1] > edge_order, f"over {edge_order} points on each axis", f=f)
    spacing = asarray(spacing, f.dtype)
    gaps = diff(spacing) if spacing.ndim else full(f.shape[-1] - 1, spacing)
    slopes = diff(f) / gaps
    bends = diff(slopes) / (gaps[:-1] + gaps[1:])
    first, last = slopes[..., :1], slopes[..., -1:]
    if edge_order > 1:
        first, last = first - gaps[0] * bends[..., :1], last + gaps[-1] * bends[..., -1:]
    return concatenate([first, slopes[..., :-1] + gaps[:-1] * bends, last], -1)


def gradient(f: Any, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    f = _floats(f)
    axes = axes_of("gradient", axis, f.ndim)
    require("gradient", edge_order in (1, 2), "1 or 2", edge_order=edge_order)
    spacings = varargs if len(varargs) > 1 else (varargs or (1,)) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: got {len(varargs)} spacings; expected one, or {len(axes)}.")
    results = [
        moveaxis(_derivative(moveaxis(f, each, -1), spacing, edge_order), -1, each)
        for each, spacing in zip(axes, spacings, strict=True)
    ]
    return results[0] if len(results) == 1 else results


def trapz(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Tensor:
    if x is not None:
        x = asarray(x)
        dx = diff(moveaxis(x, axis, -1) if x.ndim > 1 else x)
    heights = moveaxis(_floats(y), axis, -1)
    areas: Tensor = (heights[..., 1:] + heights[..., :-1]) * dx / 2
    return areas.sum(-1)


def unwrap(p: Any, discont: float = math.pi, axis: int = -1) -> Tensor:
    x = _floats(p)
    steps = diff(x, axis=axis, prepend=slice_along(x, axis_of("unwrap", axis, x.ndim), 1))
    shortest = (steps + math.pi) % math.tau - math.pi
    shortest = where((shortest == -math.pi) & (steps > 0), math.pi, shortest)
    return x + where(abs(steps) < discont, 0, shortest - steps).cumsum(axis)


def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Tensor:
    x, xp, fp = map(_floats, _promoted(x, xp, fp))
    fits = xp.ndim == 1 and xp.size > 0 and xp.shape == fp.shape
    require("interp", fits, "two vectors of one length", xp=xp, fp=fp)
    after = xp.searchsorted(x, "right")
    before = (after - 1).clip(0, None)
    gap = xp.take(after) - xp.take(before)
    share = where(gap == 0, 0, (x - xp.take(before)) / where(gap == 0, 1, gap))
    y = fp.take(before) + share * (fp.take(after) - fp.take(before))
    y = y if left is None else where(x < xp[0], left, y)
    return y if right is None else where(x > xp[-1], right, y)
