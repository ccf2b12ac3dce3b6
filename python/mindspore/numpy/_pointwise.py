"""Functions of each element."""

import operator
from collections.abc import Callable
from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _binary, _finished, _floats, _method, _unary, asarray
from mindspore.numpy.array_ops import where
from mindspore.numpy.dtypes import _INEXACT, bool_, int32
from mindspore.numpy.logic_ops import signbit


def _rounding(rounded: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    return _unary(lambda x: rounded(x) if x.dtype in _INEXACT else x.copy())


def _integers(x: Tensor) -> Tensor:
    return x.astype(int32) if x.dtype in _INEXACT else x


def _cube_root(x: Tensor) -> Tensor:
    return copysign(x.abs() ** (1 / 3), x)


add = _binary(lambda x1, x2: x1 | x2 if x1.dtype is bool_ else x1 + x2)
subtract = _binary(operator.sub)
multiply = _binary(lambda x1, x2: x1 & x2 if x1.dtype is bool_ else x1 * x2)
divide = true_divide = _binary(operator.truediv, _floats)
floor_divide = _binary(operator.floordiv)
remainder = mod = _binary(operator.mod)
fmod = _binary(ops.Mod())
power = _binary(operator.pow)
float_power = _binary(operator.pow, _floats)
maximum, minimum = _binary(ops.maximum), _binary(ops.minimum)
gcd, lcm = _binary(ops.gcd, _integers), _binary(ops.lcm, _integers)
hypot = _binary(ops.hypot)
heaviside = _binary(ops.heaviside)
copysign = _binary(lambda x1, x2: where(signbit(x2), -x1.abs(), x1.abs()))
clip = _method(Tensor.clip)

bitwise_and, bitwise_or = _binary(operator.and_), _binary(operator.or_)
bitwise_xor = _binary(operator.xor)
invert = bitwise_not = _unary(operator.invert)

positive, negative = _unary(Tensor.copy), _unary(operator.neg)
absolute = abs = fabs = _unary(lambda x: x.copy() if x.dtype is bool_ else x.abs())
sign = _unary(ops.Sign())
square = _unary(ops.square)
reciprocal = _unary(ops.inv, _floats)
sqrt, cbrt = _unary(ops.sqrt, _floats), _unary(_cube_root, _floats)

floor, ceil, rint = _rounding(ops.floor), _rounding(ops.ceil), _rounding(ops.Rint())
trunc = fix = _rounding(ops.trunc)

exp, exp2, expm1 = (_unary(f, _floats) for f in (ops.exp, ops.exp2, ops.expm1))
log, log2, log10, log1p = (_unary(f, _floats) for f in (ops.log, ops.log2, ops.log10, ops.log1p))
logaddexp, logaddexp2 = _binary(ops.logaddexp, _floats), _binary(ops.logaddexp2, _floats)

sin, cos, tan = (_unary(f, _floats) for f in (ops.sin, ops.cos, ops.tan))
sinh, cosh, tanh = (_unary(f, _floats) for f in (ops.sinh, ops.cosh, ops.tanh))
arcsin, arccos, arctan = (_unary(f, _floats) for f in (ops.asin, ops.acos, ops.atan))
arcsinh, arccosh, arctanh = (_unary(f, _floats) for f in (ops.asinh, ops.acosh, ops.atanh))
arctan2 = _binary(ops.atan2, _floats)
deg2rad = radians = _unary(ops.deg2rad, _floats)
rad2deg = _unary(ops.rad2deg, _floats)


def divmod(x1: Any, x2: Any, dtype: Any = None) -> tuple[Tensor, Tensor]:
    return floor_divide(x1, x2, dtype), remainder(x1, x2, dtype)


def around(a: Any, decimals: int = 0) -> Tensor:
    """A half goes to the even neighbour."""
    x = asarray(a)
    if decimals >= 0 and x.dtype not in _INEXACT:
        return x.copy()
    if decimals < 0:
        return _finished(rint(_floats(x) / 10.0**-decimals) * 10.0**-decimals, x.dtype)
    return rint(x * 10.0**decimals) / 10.0**decimals


round = around
