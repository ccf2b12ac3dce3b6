"""The elementary functions over their whole range, and conversions of half precision."""

import ml_dtypes
import numpy as np
import pytest
from support import FLOATS, HALVES, assert_same, eager
from table import TABLE
from table.row import special

from mindspore import ops

APPROXIMATE = [
    row
    for row in TABLE
    if row.pointwise and row.dtypes == FLOATS and row.ulps and len(row.inputs("float32")) == 1
]


def every_value(dtype):
    return np.arange(1 << 16, dtype=np.uint16).view(dtype)


def wide_range(dtype):
    """Each binade from the subnormals up, the range where most work is, and where exp ends."""
    limits, random = ml_dtypes.finfo(dtype), np.random.default_rng(0)
    exponents = np.arange(limits.minexp - limits.nmant, limits.maxexp).repeat(4)
    sizes = np.ldexp(random.uniform(1, 1.99, exponents.size), exponents)
    reach = 1.2 * np.log(float(limits.max))
    ordinary = [random.uniform(-bound, bound, 4000) for bound in (1, 10, reach)]
    return np.concatenate([sizes, -sizes, *ordinary, np.arange(2000) * np.pi / 2]).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("row", APPROXIMATE, ids=lambda row: row.operator.name)
def test_functions_over_the_whole_range(row, dtype):
    x = every_value(dtype) if dtype in HALVES else wide_range(dtype)
    with np.errstate(all="ignore"):
        want = row.oracle(x)
    assert_same(eager(row.operator, x), want, 1 if dtype in HALVES else row.ulps)


@pytest.mark.parametrize("dtype", HALVES)
def test_widening_every_value(dtype):
    x = every_value(dtype)
    got = eager(lambda x: x.astype("float32"), x)
    assert_same(got, x.astype(np.float32))
    assert_same(np.signbit(got[~np.isnan(got)]), np.signbit(x.astype(np.float32)[~np.isnan(got)]))


@pytest.mark.parametrize("dtype", HALVES)
def test_narrowing_at_and_around_every_tie(dtype):
    with np.errstate(all="ignore"):
        exact = every_value(dtype).astype(np.float32)
        ties = exact[:-1] / 2 + exact[1:] / 2
        around = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
        x = np.concatenate([exact, ties, *around, wide_range("float32")])
        want = x.astype(dtype)
    assert_same(eager(lambda x: x.astype(dtype), x), want)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("operator", "oracle"), [(ops.Pow(), np.power), (ops.Atan2(), np.arctan2)], ids=["Pow", "Atan2"]
)
def test_functions_of_two_over_the_whole_range(operator, oracle, dtype):
    x = np.concatenate([wide_range(dtype)[::37], np.array([0, -0.0, 1, -1], dtype)])[:, None]
    y = np.concatenate([wide_range(dtype)[::501], np.arange(-9, 9.5, 0.5, dtype)])
    with np.errstate(all="ignore"):
        want = oracle(x.astype(np.longdouble), y).astype(dtype)
    assert_same(eager(operator, x, y), want, 4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("operator", "oracle"),
    [(ops.Lgamma(), special.gammaln), (ops.Digamma(), special.digamma)],
    ids=["Lgamma", "Digamma"],
)
def test_gamma_functions_over_the_whole_range(operator, oracle, dtype):
    """Near a root, only the absolute error is small."""
    x = wide_range(dtype)
    x = x[(abs(x) > 1e-30) & (abs(x) < 1e30)]
    error = 1e-6 if dtype == "float32" else 1e-12  # SciPy is no closer beside a pole.
    np.testing.assert_allclose(eager(operator, x), oracle(x.astype(float)), error, error)


def test_the_variance_of_a_large_batch_far_from_zero():
    x = np.random.default_rng(0).normal(1000, 0.5, (16, 32, 32, 32)).astype(np.float32)
    x[0] += 40
    ones = np.ones(32, np.float32)
    _, mean, variance, *_ = eager(ops.BatchNorm(True), x, ones, ones, ones, ones)
    np.testing.assert_allclose(mean, x.mean((0, 2, 3), float), rtol=1e-6)
    np.testing.assert_allclose(variance, x.var((0, 2, 3), float), rtol=1e-4)
