"""What the operators compute, where NumPy has no function that says it."""

import math

import numpy as np
from support import FLOATS, HALVES, INTEGERS


def widened(function):
    """Half precision is computed in float32, and rounded once."""

    def compute(x, *others):
        if x.dtype.name not in HALVES:
            return function(x, *others)
        result = np.asarray(function(*(each.astype(np.float32) for each in (x, *others))))
        return result.astype(x.dtype) if result.dtype == np.float32 else result

    return compute


def precisely(function):
    """Computes in the widest float, and rounds once."""
    return lambda x: np.asarray(function(x.astype(np.longdouble)), np.float64).astype(x.dtype)


def _with_integers(exact, on_floats):
    """`exact(a, b, limits)` works on Python's ints. Its result wraps."""

    def compute(x, y):
        if x.dtype.name not in INTEGERS:
            return on_floats(x, y)
        limits = np.iinfo(x.dtype)
        wrapped = np.frompyfunc(lambda a, b: exact(a, b, limits) % 2**64, 2, 1)(x, y)
        return np.array(wrapped, np.uint64).astype(x.dtype)

    return compute


def _quotient(a, b, limits):
    if b == 0:
        return limits.max if a > 0 else limits.min if a < 0 else 0
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _power(a, b, _):
    return pow(a, abs(b), 2**64) if b >= 0 or abs(a) == 1 else 0


divide = _with_integers(_quotient, np.divide)
floor_divide = _with_integers(
    lambda a, b, limits: a // b if b else _quotient(a, b, limits), lambda x, y: np.floor(x / y)
)
mod = _with_integers(lambda a, b, limits: a - b * _quotient(a, b, limits) if b else 0, np.fmod)
floor_mod = _with_integers(lambda a, b, _: a % b if b else 0, np.mod)
power = _with_integers(_power, np.power)
erf = np.vectorize(math.erf, otypes=[np.float64])


def rounding(function):
    return lambda x: function(x) if x.dtype.name in FLOATS else x


def total(x, axis=None, keepdims=False):
    return widened(lambda x: x.sum(axis, x.dtype, keepdims=keepdims))(x)


def mean(x, axis):
    if x.dtype.name in INTEGERS:
        return np.trunc(x.mean(axis)).astype(x.dtype)
    return widened(lambda x: x.mean(axis))(x)


def best(find, x, axis, keepdims=False):
    """The index that `find`, which is np.argmax or np.argmin, gives, and the value there."""
    index = widened(lambda x: find(x, axis, keepdims=True))(x)
    pair = index.astype(np.int32), np.take_along_axis(x, index, axis)
    return pair if keepdims else tuple(each.squeeze(axis) for each in pair)


def overlap(anchors, truths, mode="iou"):
    a, g = anchors.astype(np.float32)[None], truths.astype(np.float32)[:, None]

    def area(low, high, least=-np.inf):
        return np.maximum(high - low + 1, least).prod(-1)

    shared = area(np.maximum(a[..., :2], g[..., :2]), np.minimum(a[..., 2:], g[..., 2:]), 0)
    whole = area(g[..., :2], g[..., 2:])
    if mode == "iou":
        whole = whole + area(a[..., :2], a[..., 2:]) - shared
    return (shared / (whole + np.float32(1e-10))).astype(anchors.dtype)


def inside(boxes, metas):
    (x0, y0, x1, y1), (height, width, scale) = boxes.astype(float).T, metas.astype(float)
    return (x0 >= 0) & (y0 >= 0) & (x1 <= width * scale - 1) & (y1 <= height * scale - 1)
