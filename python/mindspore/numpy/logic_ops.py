"""Comparisons and tests."""

import math
import operator
from typing import Any

import numpy as onp

from mindspore import ops
from mindspore.common._checks import Axes
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _binary, _floats, _promoted, _unary, asarray
from mindspore.numpy.dtypes import bool_


def _truth(x: Any) -> Tensor:
    return asarray(x, bool_)


equal, not_equal = _binary(operator.eq), _binary(operator.ne)
less, less_equal = _binary(operator.lt), _binary(operator.le)
greater, greater_equal = _binary(operator.gt), _binary(operator.ge)
logical_and = _binary(operator.and_, _truth)
logical_or = _binary(operator.or_, _truth)
logical_xor = _binary(operator.xor, _truth)
logical_not = _unary(operator.invert, _truth)

isfinite = _unary(ops.isfinite, _floats)
isnan = _unary(ops.isnan, _floats)
isinf = _unary(ops.IsInf(), _floats)
isposinf = _unary(lambda x: x == math.inf, _floats)
isneginf = _unary(lambda x: x == -math.inf, _floats)
signbit = _unary(lambda x: (x < 0) | (1 / x < 0), _floats)


def isscalar(element: Any) -> bool:
    return onp.isscalar(element)


def isclose(
    a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    a, b = map(_floats, _promoted(a, b))
    return ops.isclose(a, b, rtol, atol, equal_nan)


def sometrue(a: Any, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return asarray(a).any(axis, bool(keepdims))


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Tensor:
    x, y = _promoted(a1, a2)
    if x.shape != y.shape:
        return asarray(False)
    return ((x == y) | (isnan(x) & isnan(y) & equal_nan)).all()


def array_equiv(a1: Any, a2: Any) -> Tensor:
    a1, a2 = _promoted(a1, a2)
    pairs = zip(a1.shape[::-1], a2.shape[::-1], strict=False)
    return (a1 == a2).all() if all(m == n or 1 in (m, n) for m, n in pairs) else asarray(False)


def isin(element: Any, test_elements: Any, invert: bool = False) -> Tensor:
    x, known = _promoted(element, test_elements)
    if known.size == 0:
        return x.astype(bool_).fill(bool(invert))
    known = ops.sort(known.ravel())[0]
    return logical_xor(x == known.take(known.searchsorted(x)), bool(invert))


def in1d(ar1: Any, ar2: Any, invert: bool = False) -> Tensor:
    return isin(ar1, ar2, invert).ravel()
