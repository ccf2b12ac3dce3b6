"""Methods that fold axes away, or accumulate along one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import Axes, axes_of, integer, require, require_type
from mindspore.common._methods.pointwise import inexact
from mindspore.common._methods.shapes import along
from mindspore.common._operators import apply, as_tensor

if TYPE_CHECKING:
    from mindspore.common.tensor import Tensor

_NARROW = (mstype.bool_, mstype.int8, mstype.int16, mstype.uint8, mstype.uint16)


def _axes(axis: Axes) -> int | Sequence[int]:
    return () if axis is None else axis


def _flag(keepdims: Any) -> Any:
    """NumPy's spelling of the flag also takes 0 and 1."""
    return bool(keepdims) if isinstance(keepdims, int) else keepdims


def _scalar(subject: str, initial: Any, dtype: mstype.Type) -> Tensor:
    if not isinstance(initial, int | float) and getattr(initial, "shape", None) != ():
        raise TypeError(f"{subject}: 'initial' is {initial!r}; expected a number.")
    return as_tensor(initial, dtype)


def sum_(
    x: Tensor, axis: Axes = None, dtype: Any = None, keepdims: bool = False, initial: Any = None
) -> Tensor:
    """Bools are counted in int32."""
    x = x.astype(dtype or (mstype.int32 if x.dtype is mstype.bool_ else x.dtype), copy=False)
    total = apply("ReduceSum", x, _axes(axis), keep_dims=_flag(keepdims))
    return total if initial is None else total + _scalar("sum", initial, x.dtype)


def mean(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    return apply("ReduceMean", x, _axes(axis), keep_dims=keep_dims)


def all_(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    return apply("ReduceAll", x.astype(bool, False), _axes(axis), keep_dims=keep_dims)


def any_(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    return apply("ReduceAny", x.astype(bool, False), _axes(axis), keep_dims=keep_dims)


def _extreme(name: str, x: Tensor, axis: Axes, keepdims: bool, initial: Any, where: Any) -> Tensor:
    if initial is not None:
        initial = _scalar(name.lower(), initial, x.dtype)
    if where is not True:
        require(name.lower(), initial is not None, "one, with 'where'", initial=initial)
        x = apply("Select", as_tensor(where, mstype.bool_).expand_as(x), x, initial)
    best = apply(f"Reduce{name}", x, _axes(axis), keep_dims=_flag(keepdims))
    return best if initial is None else apply(f"{name}imum", best, initial)


def max_(
    x: Tensor, axis: Axes = None, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Tensor:
    """The greatest of `initial` and the elements at which `where` is true."""
    return _extreme("Max", x, axis, keepdims, initial, where)


def min_(
    x: Tensor, axis: Axes = None, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Tensor:
    """The least of `initial` and the elements at which `where` is true."""
    return _extreme("Min", x, axis, keepdims, initial, where)


def ptp(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The maximum less the minimum."""
    return x.max(axis, keepdims) - x.min(axis, keepdims)


def argmax(x: Tensor, axis: int | None = None) -> Tensor:
    x, axis = along("argmax", x, axis)
    return apply("Argmax", x, axis=axis)


def argmin(x: Tensor, axis: int | None = None) -> Tensor:
    x, axis = along("argmin", x, axis)
    return apply("Argmin", x, axis=axis)


def _spread(subject: str, x: Tensor, axis: Axes, ddof: int, keepdims: bool) -> Tensor:
    """The variance, in float32 or wider: squares soon overflow half precision."""
    require_type(subject, int, "a bool", keepdims=keepdims)
    axes = axes_of(subject, None if axis == () else axis, x.ndim)
    count = math.prod(x.shape[each] for each in axes) - integer(subject, "ddof", ddof)
    x = x.astype(mstype.float32) if x.dtype in (mstype.float16, mstype.bfloat16) else x
    squares = apply("Square", abs(x - x.mean(axes, True)))
    return squares.sum(axes, keepdims=keepdims) / max(count, 0)


def var(x: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The squared deviations from the mean, summed and divided by their number less `ddof`."""
    x = inexact(x)
    return _spread("var", x, axis, ddof, keepdims).astype(_real(x.dtype), copy=False)


def std(x: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The square root of `var`."""
    x = inexact(x)
    return apply("Sqrt", _spread("std", x, axis, ddof, keepdims)).astype(_real(x.dtype), copy=False)


def _real(dtype: mstype.Type) -> mstype.Type:
    return {mstype.complex64: mstype.float32, mstype.complex128: mstype.float64}.get(dtype, dtype)


def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Tensor:
    """The sum of a `diagonal`."""
    return x.diagonal(offset, axis1, axis2).sum(-1, dtype)


def accumulate(operator: str, x: Tensor, axis: int | None, dtype: Any) -> Tensor:
    x, axis = along(operator.lower(), x, axis)
    x = x.astype(dtype or x.dtype, copy=False)
    totals = apply(operator, x.astype(mstype.int32) if x.dtype in _NARROW else x, axis)
    return totals.astype(dtype or totals.dtype, copy=False)


def cumsum(x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    """The running sum, of the flattened tensor if there is no axis; narrow integers in int32."""
    return accumulate("CumSum", x, axis, dtype)
