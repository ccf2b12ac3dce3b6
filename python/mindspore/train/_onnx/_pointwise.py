"""Each pointwise operation, by its name in the engine. What ONNX lacks is a formula."""

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from mindspore.train._onnx._graph import Value


def _direct(op: str) -> Callable[..., Value]:
    return lambda x: x.apply(op)


def _computed_in(dtype: str, formula: Callable[..., Value]) -> Callable[..., Value]:
    """In that dtype, or in float64 if the inputs have it."""

    def compute(*inputs: Value) -> Value:
        own = inputs[0].dtype
        return formula(*(x.cast(own if own == "float64" else dtype) for x in inputs)).cast(own)

    return compute


_exp, _log, _sin, _cos, _floor = map(_direct, ("Exp", "Log", "Sin", "Cos", "Floor"))


def _polynomial(x: Value, coefficients: list[float]) -> Value:
    """The first is the constant term."""
    *lower, highest = coefficients
    return functools.reduce(lambda total, each: total * x + each, lower[::-1], x.like(highest))


# In both, the error of rounding the intermediate cancels in the quotient.


def _expm1(x: Value) -> Value:
    power = _exp(x)
    near = power.equals(1).where(x, (power - 1) * (x / _log(power)))
    return (abs(x) < 1).where(near, power - 1)


def _log1p(x: Value) -> Value:
    total = x + 1
    return (total.equals(1) | x.equals(math.inf)).where(x, _log(total) * (x / (total - 1)))


def _erf_series(x: Value) -> Value:
    terms = [(-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(13)]
    return _polynomial(x * x, terms) * x * (2 / math.sqrt(math.pi))


def _erfc_tail(x: Value) -> Value:
    """For x above a half: the trapezoidal rule on its integral over the real line, and a pole."""
    step, square = 0.5, x * x
    terms = (math.exp(-((n * step) ** 2)) / (square + (n * step) ** 2) for n in range(1, 13))
    total = functools.reduce(operator.add, terms, 0.5 / square)
    tail = total * x.minimum(30) * _exp(-square) * (2 * step / math.pi)
    return (x < math.pi / step).where(tail + 2 / (1 - _exp(x * (2 * math.pi / step))), tail)


_SERIES_LIMIT = 0.5


def _erfc(x: Value) -> Value:
    tail = _erfc_tail(abs(x))
    return (abs(x) < _SERIES_LIMIT).where(1 - _erf_series(x), (x < 0).where(2 - tail, tail))


def _erf(x: Value) -> Value:
    if x.dtype != "float64":
        return x.apply("Erf")
    return (abs(x) < _SERIES_LIMIT).where(_erf_series(x), 1 - _erfc(x))


def _lgamma(x: Value) -> Value:
    """Stirling's series, a few steps further on; and for a negative x, Euler's reflection."""
    steps = 12
    y = (x < 0).where(1 - x, x)
    small = y.minimum(steps)
    skipped = functools.reduce(operator.mul, (small + n for n in range(1, steps)), small)
    z = (y < steps).where(y + steps, y)
    series = _polynomial(1 / (z * z), [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188]) / z
    far = (z - 0.5) * (_log(z) - 1) + (series + (math.log(2 * math.pi) - 1) / 2)
    direct = (y < steps).where(far - _log(skipped), far)
    sine = abs(_sin((x - x.apply("Round")) * math.pi))
    reflected = sine.equals(0).where(math.inf, math.log(math.pi) - _log(sine) - direct)
    found = (x < 0).where(reflected, direct)
    return abs(x).equals(math.inf).where(math.inf, (x.equals(1) | x.equals(2)).where(0, found))


def _atan2(y: Value, x: Value) -> Value:
    def has_sign(value: Value) -> Value:
        return (value < 0) | (1 / value < 0)

    low, high = abs(x).minimum(abs(y)), abs(x).maximum(abs(y))
    ratio = high.equals(0).where(0, low.equals(high).where(1, low / high))
    angle = ratio.cast("float32").apply("Atan").cast(x.dtype)
    if x.dtype == "float64":  # Add the tangent of what is missing.
        angle += (ratio * _cos(angle) - _sin(angle)) / (_cos(angle) + ratio * _sin(angle))
    angle = (abs(x) < abs(y)).where(math.pi / 2 - angle, angle)
    angle = has_sign(x).where(math.pi - angle, angle)
    return has_sign(y).where(-angle, angle)


def _divide(a: Value, b: Value) -> Value:
    """No integer divisor may trap, as 0 and -1 can."""
    if a.is_float:
        return a / b

    def quotient(divisor: Value) -> Value:
        shape = np.broadcast_shapes(a.shape, b.shape)
        return a.emit("Div", divisor, shape=shape) if a.dtype == "uint64" else a / divisor

    if b.fill is not None and b.fill > 0:
        return quotient(b)
    limits = np.iinfo(a.dtype)
    negates = (b < 0) & b.equals(-1)
    limit = a.equals(0).where(0, (a < 0).where(a.like(limits.min), limits.max))
    return b.equals(0).where(
        limit, negates.where(-a, quotient((negates | b.equals(0)).where(1, b)))
    )


def _mod(a: Value, b: Value) -> Value:
    return a.apply("Mod", b, fmod=1) if a.is_float else b.equals(0).where(0, a - _divide(a, b) * b)


def _rounds_away(remainder: Value, b: Value) -> Value:
    return ~remainder.equals(0) & ((remainder > 0) ^ (b > 0))


def _floor_mod(a: Value, b: Value) -> Value:
    remainder = _mod(a, b)
    return _rounds_away(remainder, b).where(remainder + b, remainder)


def _floor_divide(a: Value, b: Value) -> Value:
    if a.is_float:
        return _computed_in("float32", lambda x, y: _floor(x / y))(a, b)
    return _divide(a, b) - _rounds_away(_mod(a, b), b).cast(a.dtype)


def _power(base: Value, exponent: Value) -> Value:
    """Integers are squared and multiplied, since runtimes take their powers in floating point."""
    if base.is_float:
        return base.apply("Pow", exponent)
    is_known = exponent.fill is not None and exponent.fill >= 0
    bits = int(exponent.fill if is_known else np.iinfo(base.dtype).max).bit_length()
    result, square = base.like(1), base
    for bit in range(bits):
        result = (exponent & 1 << bit).equals(0).where(result, result * square)
        square *= square
    return ((exponent < 0) & ~abs(base).equals(1)).where(0, result)


def _shifted(x: Value, count: Value | int, direction: str) -> Value:
    """Of unsigned integers."""
    count = x.like(count)
    shape = np.broadcast_shapes(x.shape, count.shape)
    return x.emit("BitShift", count, shape=shape, direction=direction)


def _shift(direction: str, x: Value, count: Value) -> Value:
    sign = -(x < 0).cast(x.dtype) if direction == "RIGHT" else x.like(0)
    places, width = count.cast("uint64"), np.iinfo(x.dtype).bits
    moved = _shifted((x ^ sign).cast("uint64"), places.minimum(width - 1), direction)
    return (places < width).where(moved.cast(x.dtype), 0) ^ sign


def _threefry(key: Value, counter: Value) -> Value:
    """As the engine's, so that a model draws the same numbers. A word is the low 32 bits."""
    word = 2**32 - 1
    keys = [key & word, _shifted(key, 32, "RIGHT")]
    keys.append(keys[0] ^ keys[1] ^ 0x1BD11BDA)
    a, b = counter + keys[0], (_shifted(counter, 32, "RIGHT") + keys[1]) & word
    for count in range(1, 6):
        for turn in (13, 15, 26, 6) if count % 2 else (17, 29, 16, 24):
            a += b
            b = ((_shifted(b, turn, "LEFT") | _shifted(b, 32 - turn, "RIGHT")) ^ a) & word
        a, b = a + keys[count % 3], (b + keys[(count + 1) % 3] + count) & word
    return _shifted(b, 32, "LEFT") | a & word


def _maximum(a: Value, b: Value) -> Value:
    """Runtimes fuse a Relu with the product before it."""
    return a.apply("Relu") if a.is_float and b.fill == 0 and not b.shape else a.maximum(b)


OPERATIONS: dict[str, Callable[..., Value]] = {
    **{op.lower(): _direct(op) for op in ("Floor", "Ceil", "Sqrt", "Exp", "Log", "Sin", "Cos")},
    "tanh": _direct("Tanh"),
    "rint": _direct("Round"),
    "negate": operator.neg,
    "absolute": abs,
    "expm1": _computed_in("float32", _expm1),
    "log1p": _computed_in("float32", _log1p),
    "erf": _erf,
    "erfc": _computed_in("float64", _erfc),
    "lgamma": _computed_in("float64", _lgamma),
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": _divide,
    "floor_divide": _floor_divide,
    "mod": _mod,
    "floor_mod": _floor_mod,
    "power": _power,
    "atan2": _computed_in("float32", _atan2),
    "maximum": _maximum,
    "minimum": Value.minimum,
    "bit_and": operator.and_,
    "bit_or": operator.or_,
    "bit_xor": operator.xor,
    "shift_left": functools.partial(_shift, "LEFT"),
    "shift_right": functools.partial(_shift, "RIGHT"),
    "threefry": _threefry,
    "equal": Value.equals,
    "not_equal": lambda a, b: ~a.equals(b),
    "less": operator.lt,
    "less_equal": operator.le,
    "select": Value.where,
}
