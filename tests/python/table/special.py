"""Trigonometric, hyperbolic and special functions."""

import math

import numpy as np

from mindspore import ops
from table.row import exactly, function, in_float64, positive, row, special


def in_double(oracle):
    return lambda x: oracle(x.astype(np.float64))


def bessel(scaled):
    """SciPy's own overflows early, and has no value at infinity."""

    def oracle(x):
        x = np.clip(x, -1e4, 1e4)
        return scaled(x.astype(np.float64)) * np.exp(abs(x))

    return oracle


def erfc(x):
    """SciPy's loses digits in the tail."""
    return np.vectorize(math.erfc, otypes=[np.float64])(x)


INCOMPLETE = {"order": 1, "loose": ("nan",)}
AWAY_FROM_POLES = exactly([[-2.5, -0.3, 0.4], [1, 3.5, 40]])

ROWS = [
    function(ops.Tan(), np.tan, ulps=8),
    function(ops.Asin(), np.arcsin),
    function(ops.ACos(), np.arccos),
    function(ops.Atan(), np.arctan),
    function(ops.Sinh(), np.sinh, ulps=6),
    function(ops.Cosh(), np.cosh),
    function(ops.Asinh(), np.arcsinh),
    function(ops.Acosh(), np.arccosh, domain=(1.5, 3)),
    function(ops.Atanh(), np.arctanh),
    function(ops.Erfc(), erfc, ulps=8),
    function(ops.Erfinv(), in_double(special.erfinv), ulps=8),
    function(ops.BesselI0(), bessel(special.i0e), ulps=24),
    function(ops.BesselI1(), bessel(special.i1e), ulps=24),
    function(ops.BesselI0e(), in_double(special.i0e), ulps=24),
    function(ops.BesselI1e(), in_double(special.i1e), ulps=24),
    row(ops.Igamma(), in_float64(special.gammainc), positive(3, 5), positive(5), **INCOMPLETE),
    row(ops.Igammac(), in_float64(special.gammaincc), positive(3, 1), positive(5), **INCOMPLETE),
    row(ops.Lgamma(), in_float64(special.gammaln), AWAY_FROM_POLES, loose=("nan",)),
    row(ops.Digamma(), in_float64(special.digamma), AWAY_FROM_POLES, loose=("nan",)),
]
