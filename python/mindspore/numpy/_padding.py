"""`pad`. It works on one axis at a time, which it first moves to the back."""

from collections.abc import Callable
from typing import Any

import numpy as onp

from mindspore import ops
from mindspore.common._checks import require
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _floats, asarray
from mindspore.numpy.array_ops import apply_along_axis, concatenate
from mindspore.numpy.dtypes import _INEXACT

_Pair = tuple[Any, Any]


def _median(x: Tensor) -> Tensor:
    count = x.shape[-1]
    return _floats(ops.sort(x)[0][..., (count - 1) // 2 : count // 2 + 1]).mean(-1, True)


_STATISTICS: dict[str, Callable[[Tensor], Tensor]] = {
    "maximum": lambda x: x.max(-1, True),
    "minimum": lambda x: x.min(-1, True),
    "mean": lambda x: _floats(x).mean(-1, True),
    "median": _median,
}
_MIRRORS = ("reflect", "symmetric")
_MODES = ("constant", "empty", "edge", "wrap", "linear_ramp", *_MIRRORS, *_STATISTICS)


def _pairs(given: Any, rank: int) -> list[_Pair]:
    return [(low, high) for low, high in onp.broadcast_to(given, (rank, 2)).tolist()]


def _between(x: Tensor, widths: _Pair, values: Any) -> Tensor:
    before, after = (
        asarray(value, x.dtype).broadcast_to((*x.shape[:-1], width))
        for value, width in zip(values, widths, strict=True)
    )
    return concatenate((before, x, after), -1)


def _with_statistics(x: Tensor, widths: _Pair, mode: str, lengths: _Pair) -> Tensor:
    count = x.shape[-1]
    first, last = (count if length is None else min(length, count) for length in lengths)
    values = [_STATISTICS[mode](part) for part in (x[..., :first], x[..., count - last :])]
    rounds = x.dtype not in _INEXACT and values[0].dtype in _INEXACT
    return _between(x, widths, map(ops.round, values) if rounds else values)


def _copied(x: Tensor, widths: _Pair, mode: Any) -> Tensor:
    return x[..., onp.pad(onp.arange(x.shape[-1]), widths, mode)]


def _with_ramps(x: Tensor, widths: _Pair, ends: _Pair) -> Tensor:
    edges = _floats(_copied(x, widths, "edge"))
    shares = onp.pad(onp.ones(x.shape[-1]), widths, "linear_ramp")
    offsets = onp.pad(onp.zeros(x.shape[-1]), widths, "linear_ramp", end_values=ends)
    ramps = edges * asarray(shares, edges.dtype) + asarray(offsets, edges.dtype)
    ramps = ramps if x.dtype in _INEXACT else ops.floor(ramps)
    return concatenate(_around(ramps.astype(x.dtype), x, widths), -1)


def _with_odd_mirrors(x: Tensor, widths: _Pair, mode: Any) -> Tensor:
    """Each new element sums multiples of both ends and of one element between them."""
    places = onp.arange(x.shape[-1])
    role = onp.where(places == 0, 0, onp.where(places == places[-1], 2, 1))
    parts = x[..., :1], _copied(x, widths, mode), x[..., -1:]
    first, inner, last = (
        part * asarray(onp.pad((role == i).astype(int), widths, mode, reflect_type="odd"), x.dtype)
        for i, part in enumerate(parts)
    )
    return concatenate(_around(first + inner + last, x, widths), -1)


def _around(padded: Tensor, x: Tensor, widths: _Pair) -> tuple[Tensor, ...]:
    """The margins of `padded`, with `x` itself between them."""
    return padded[..., : widths[0]], x, padded[..., widths[0] + x.shape[-1] :]


def _filled_by(vector: Tensor, function: Callable[..., Any], *args: Any) -> Any:
    own = vector.copy()
    result = function(own, *args)
    return own if result is None else result


def pad(
    arr: Any,
    pad_width: Any,
    mode: Any = "constant",
    stat_length: Any = None,
    constant_values: Any = 0,
    end_values: Any = 0,
    reflect_type: str = "even",
    **kwargs: Any,
) -> Tensor:
    """As in NumPy. A function for `mode` may write into its vector, or return a new one."""
    x = asarray(arr)
    require("pad", callable(mode) or mode in _MODES, f"a function or one of {_MODES}", mode=mode)
    require("pad", reflect_type in ("even", "odd"), "'even' or 'odd'", reflect_type=reflect_type)
    require("pad", onp.min(pad_width) >= 0, "no negative width", pad_width=pad_width)
    if callable(mode):
        x = pad(x, pad_width)
    settings = (
        _pairs(each, x.ndim) for each in (pad_width, stat_length, constant_values, end_values)
    )
    for axis, (widths, lengths, constants, ends) in enumerate(zip(*settings, strict=True)):
        x = x.swapaxes(axis, -1)
        if callable(mode):
            x = apply_along_axis(_filled_by, -1, x, mode, widths, axis, kwargs)
        elif mode in ("constant", "empty"):
            x = _between(x, widths, constants)
        elif mode in _STATISTICS:
            x = _with_statistics(x, widths, mode, lengths)
        elif mode == "linear_ramp":
            x = _with_ramps(x, widths, ends)
        elif mode in _MIRRORS and reflect_type == "odd":
            x = _with_odd_mirrors(x, widths, mode)
        else:
            x = _copied(x, widths, mode)
        x = x.swapaxes(axis, -1)
    return x
