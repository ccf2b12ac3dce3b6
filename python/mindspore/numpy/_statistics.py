"""Sums, extremes, averages and spreads."""

import math
from collections.abc import Callable
from typing import Any

from mindspore import ops
from mindspore.common._checks import Axes, axes_of, require
from mindspore.common._methods.reductions import accumulate
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _finished, _floats, _method, asarray
from mindspore.numpy.array_ops import atleast_2d, concatenate, expand_dims, where
from mindspore.numpy.dtypes import _dtype
from mindspore.numpy.logic_ops import isnan

sum = _method(Tensor.sum)
amax = max = _method(Tensor.max)
amin = min = _method(Tensor.min)
argmax, argmin = _method(Tensor.argmax), _method(Tensor.argmin)
ptp, std, var = _method(Tensor.ptp), _method(Tensor.std), _method(Tensor.var)
cumsum = _method(Tensor.cumsum)


def cumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
    return accumulate("CumProd", asarray(a), axis, _dtype(dtype))


def count_nonzero(x: Any, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return ops.count_nonzero(asarray(x), axis, keepdims)


def mean(a: Any, axis: Axes = None, keepdims: bool = False, dtype: Any = None) -> Tensor:
    a = _floats(a)
    return _finished(a.mean(axes_of("mean", axis, a.ndim), bool(keepdims)), dtype)


def average(x: Any, axis: Axes = None, weights: Any = None, returned: bool = False) -> Any:
    x = _floats(x)
    weights, axes = (
        x.fill(1) if weights is None else _floats(weights),
        axes_of("average", axis, x.ndim),
    )
    if weights.shape != x.shape:
        fits = axis is not None and weights.shape == tuple(x.shape[each] for each in sorted(axes))
        require("average", fits, f"the shape {x.shape}, or that of its axes", weights=weights)
        weights = expand_dims(weights, [each for each in range(x.ndim) if each not in axes])
    total = weights.expand_as(x).sum(axes)
    result = (x * weights).sum(axes) / total
    return (result, total) if returned else result


def _without_nan(a: Any, instead: Any = False) -> Tensor:
    return where(isnan(a), instead, a)


def _present(a: Any, axis: Axes, keepdims: bool) -> Tensor:
    return (~isnan(a)).sum(axis, keepdims=keepdims)


def nansum(a: Any, axis: Axes = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    return _without_nan(a).sum(axis, _dtype(dtype), keepdims)


def nancumsum(a: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
    return _without_nan(a).cumsum(axis, _dtype(dtype))


def nanmean(a: Any, axis: Axes = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    return _finished(nansum(_floats(a), axis, None, keepdims) / _present(a, axis, keepdims), dtype)


def nanvar(
    a: Any, axis: Axes = None, dtype: Any = None, ddof: int = 0, keepdims: bool = False
) -> Tensor:
    deviations = where(isnan(a), 0, _floats(a) - nanmean(a, axis, keepdims=True))
    count = _present(a, axis, keepdims) - ddof
    squares = ops.square(deviations).sum(axis, keepdims=keepdims)
    return _finished(where(count > 0, squares / count, math.nan), dtype)


def nanstd(
    a: Any, axis: Axes = None, dtype: Any = None, ddof: int = 0, keepdims: bool = False
) -> Tensor:
    return _finished(ops.sqrt(nanvar(a, axis, None, ddof, keepdims)), dtype)


def _skipping_nan(best: Callable[..., Tensor], worst: float) -> Callable[..., Tensor]:
    def function(a: Any, axis: Axes = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
        """NaN only where all the elements are."""
        x = asarray(a)
        if _floats(x) is not x:
            return _finished(best(x, axis, keepdims), dtype)
        found = best(_without_nan(x, worst), axis, keepdims)
        return _finished(where(_present(x, axis, keepdims), found, math.nan), dtype)

    return function


nanmax, nanmin = _skipping_nan(amax, -math.inf), _skipping_nan(amin, math.inf)


def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    dtype: Any = None,
) -> Tensor:
    tables = [atleast_2d(_floats(each)) for each in (m, y) if each is not None]
    for table in tables:
        require("cov", not table.shape[2:], "rank 2 at most", m=table)
    x = concatenate([each if rowvar or len(each) == 1 else each.T for each in tables])
    reliability = x[0].fill(1) if aweights is None else asarray(aweights, x.dtype)
    weights = reliability if fweights is None else reliability * asarray(fweights, x.dtype)
    means, total = average(x, 1, weights)[:, None], weights.sum()
    count = (
        total - (int(not bias) if ddof is None else ddof) * (weights * reliability).sum() / total
    )
    deviations = x - means
    return _finished((deviations @ (deviations * weights).T / count.clip(0, None)).squeeze(), dtype)


def corrcoef(x: Any, y: Any = None, rowvar: bool = True, dtype: Any = None) -> Tensor:
    covariance = cov(x, y, rowvar)
    spreads = ops.sqrt(atleast_2d(covariance).diagonal())
    ratios = covariance / spreads[:, None] / spreads
    return ratios.reshape(covariance.shape).clip(-1, 1, _dtype(dtype))
