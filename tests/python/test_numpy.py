"""`mindspore.numpy` against NumPy: each expression is evaluated with both."""

import math
import re

import numpy as np
import pytest
from support import NAN, compiled, eager, refusal

import mindspore as ms
import mindspore.numpy as mnp

_random = np.random.default_rng(0)
ARRAYS = {
    "V": np.float32([0.5, -1.5, 2, 0, 3.25]),
    "P": np.float32([0.1, 0.3, 0.45, 0.7, 0.9]),  # Positive, under 1, and sorted.
    "I": np.int32([4, 0, 2, 4, 1]),
    "S": np.float32([NAN, math.inf, -math.inf, -0.0, 1]),
    "M": _random.normal(size=(3, 4)).astype(np.float32),
    "Q": np.float32([[2, 1, 0], [0, 3, 1], [1, 0, 2]]),
    "N": np.float32([[1, NAN, 3], [4, 6, NAN]]),
    "T": _random.normal(size=(2, 3, 4)).astype(np.float32),
}


def each(names, arguments):
    return ";".join(f"{name}({arguments})" for name in names.split())


CREATION = f"""
array([[1, 2]], ndmin=3); asarray([V, [1, 2, 3, 4, 5]]); asarray([1, 2.5]); copy(M)
zeros((2, 0)); ones(3, int32); full((2, 5), V); full(2, 7); empty((0, 2)); empty_like(V[:0])
{each("zeros_like ones_like", "I")}; full_like(I, 2.5, shape=(2, 2))
arange(5); arange(1, 2, 0.25); arange(9, 0, -4); indices((2, 3)); mgrid[0:2, 0:1:3j]
ogrid[0:2, 1:4]
linspace(0, 1, 5, retstep=True); linspace(V, 4, 3, False, axis=-1); linspace(2, 3, 1)
logspace(0, 2, 3, base=3.0); geomspace(P, 8, 4, axis=1)
eye(2, 4, 1); identity(3); tri(3, 2, -1); tril(T, 1); triu(M, 1); triu(V)
diag(V, -1); diag(M, 1); diagflat(N[:, 0], 2); diagonal(T, -1, 2, 0); trace(T, 1, 1, 2)
diag_indices(2, 3); tril_indices(3, 0, 2); triu_indices(3, 1)
{each("tril_indices_from triu_indices_from", "M, 1")}
{each("bartlett blackman hamming hanning", "6")}
vander(I, 3); vander(V, increasing=True); meshgrid(V, I[:2], P[:3]); ix_(I, I[:2])
meshgrid(V, P[:2], sparse=True, indexing="ij")
pad(M, ((1, 0), (2, 1)), constant_values=((1, 2), (3, 4))); pad(M, 5, "wrap")
pad(M, (1, 2), "edge")
pad(M, 7, "reflect"); pad(M, 7, "symmetric"); pad(I, (9, 11), "reflect", reflect_type="odd")
pad(M, 7, "symmetric", reflect_type="odd"); pad(M, (2, 3), "linear_ramp", end_values=(5, -1))
pad(M, 1, "maximum", stat_length=2); pad(M, 1, "minimum"); pad(I, 2, "mean"); pad(M, 1, "median")
"""
ARRANGING = f"""
{each("ravel transpose size flip flipud fliplr rot90 atleast_1d atleast_2d atleast_3d", "M")}
reshape(T, (4, -1)); transpose(T, (1, 2, 0)); squeeze(T[:1]); expand_dims(M, (0, -1)); size(T, -1)
swapaxes(T, 0, -1); moveaxis(T, (0, 1), (2, 0)); rollaxis(T, 2, 1); atleast_3d(V, 1.5)
broadcast_to(V, (2, 5)); broadcast_arrays(M, T[:, :1, :1]); tile(M, 2); tile(V, (2, 1, 2))
flip(T, (0, 2)); rot90(T, -1, (2, 0)); roll(M, 5); roll(T, (1, -6), (0, 2))
concatenate((M, Q), -1); concatenate((M, V), None); concatenate(T); stack((V, P), -1); append(V, 1)
{each("vstack hstack dstack column_stack", "(V, P)")}; hstack((M, Q))
split(M, 2, 1); split(V, [1, 9, 3]); array_split(V, 3); vsplit(M, 3); hsplit(V, [2]); dsplit(T, 2)
where(V > 0, I, 0.5); select([V > 1, V > 0], [V, P], -1); choose(I, [V, P, 7], mode="wrap")
piecewise(V, [V > 0, V > 1], [lambda x: x * 2, 9, -1]); take(T, I, 2, mode="clip")
take(M, I - 2, mode="wrap")
take_along_axis(M, I[None] % 4, 1); repeat(M, 2, -1); repeat(M, [2, 0, 1], 0)
unique(I, return_inverse=True); unravel_index(I, (2, 3), "F"); array_str(arange(3))
ravel_multi_index((I, I), (3, 4), ("clip", "wrap"))
apply_along_axis(lambda x: outer(x, x[:2]), 1, T); apply_over_axes(sum, T, (0, 2))
"""
LOGIC = f"""
{each("equal not_equal less less_equal greater greater_equal", "V, 2")}
{each("logical_and logical_or logical_xor", "V, I")}; logical_not(V); isscalar(2.0); isscalar(V)
{each("isfinite isnan isinf isposinf isneginf signbit", "S")}; isclose(S, S, equal_nan=True)
isclose(V, V + P, 0.3); array_equal(S, S); array_equal(S, S, True); array_equal(V, M)
array_equiv(V, [V, V]); array_equiv(V, M); isin(I, [4, 1, 9]); isin(M, [], invert=True)
"""
POINTWISE = f"""
{each("add subtract multiply divide true_divide floor_divide remainder mod fmod divmod", "V, 0.75")}
{each("maximum minimum hypot heaviside copysign logaddexp logaddexp2 arctan2", "V, P - 0.5")}
power(P, V); float_power(I, 2); divide(I, 3); add(I, 0.5); add(I > 1, I < 3); clip(V, 0, P * 2)
{each("gcd lcm bitwise_and bitwise_or bitwise_xor", "I * 3, -6")}; {each("invert bitwise_not", "I")}
{each("positive negative abs absolute fabs sign square cbrt floor ceil rint trunc fix", "V")}
{each("exp exp2 expm1 log log2 log10 log1p sqrt reciprocal deg2rad radians rad2deg", "P")}
{each("sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arctanh", "P")}; arccosh(P + 1)
around(V, 1); round(I * 7, -1); sqrt(I); logaddexp(V * 1000, 0); hypot(V * 1e30, 1e30)
"""
STATISTICS = f"""
{each("sum mean std var ptp max min amax amin count_nonzero average", "T, (0, -1)")}
{each("argmax argmin cumsum cumprod", "M")}; {each("argmax argmin cumsum cumprod", "T, 1")}
mean(I); var(I, ddof=1); sum(M, 0, keepdims=True, initial=2); amax(M, 1, initial=0, where=M < 1)
average(M, 0, P[:3], True); average(M, weights=abs(M))
{each("nansum nanmean nanvar nanstd nanmax nanmin nancumsum", "N, 1")}; nanmax(I); nanvar(N, ddof=1)
cov(M); cov(V, P, bias=True); cov(M, None, False, fweights=I[2:], aweights=P[:3]); corrcoef(M)
cov(V)
searchsorted(P, V, "right"); searchsorted(V, 1, sorter=[1, 3, 0, 2, 4])
digitize(V, P); digitize(V, P[::-1], True); bincount(I, P)
histogram(V, [0, 1, 2], weights=P, density=True); histogram_bin_edges(V[:1], 2)
histogram2d(V, P, (2, 3), ((0, 3), (0, 1))); histogramdd(M.T, 2, density=True)
"""
ALGEBRA = f"""
dot(V, P); dot(Q, T); dot(2, M); inner(T, M); outer(N[:, 0], M); kron(Q, V); dot(I, I)
matmul(Q, T); matmul(T, M[0]); matmul(V[:3], T); matmul(T[:, None], stack([M.T] * 3))
tensordot(T, M); tensordot(T, Q, (1, 0)); tensordot(V, P, 0); multi_dot([V[:3], Q, M, M.T, P[:3]])
{each("matrix_power", "Q, 5")}; matrix_power(Q, 0); matrix_power(Q, -2)
cross(Q, M[:, :2]); cross(M[:2], P[:2], axisa=0); cross(M, Q[0], axisa=0, axisc=0)
norm(T); norm(V, 3); norm(V, 0); norm(T, -inf, 1, True); norm(M, 1); norm(T, inf, (2, 0))
diff(T, 2); diff(M, axis=0, prepend=1); diff(I > 1); ediff1d(M, [7], 8); unwrap(V * 5)
gradient(M, 2.0); gradient(V, P, edge_order=2); interp(V, P, V, left=-7); interp(P, P, V)
convolve(V, P[:2], "same"); convolve(I[:2], I); correlate(V, P[:3]); correlate(P[:2], V, "same")
{each("polyadd polysub polymul", "P[:2], V")}; polyval(V, M); polyder(V, 2); polyint(V, 2, [1, 2])
"""
EXPRESSIONS = [
    expression.strip()
    for expression in re.split(
        "[;\n]", CREATION + ARRANGING + LOGIC + POINTWISE + STATISTICS + ALGEBRA
    )
    if expression.strip()
]
# NumPy 2 dropped these, or gives other results by design.
BY_HAND = {
    "asfarray(I)": "I * 1.0",
    "in1d(Q, [0, 1])": "(Q < 2).ravel()",
    "sometrue(Q > 2, 0)": "(Q > 2).any(0)",
    "trapz(M, P[:3], axis=0)": "diff(P[:3]) @ (M[1:] + M[:-1]) / 2",
    "take(V, [-1, -9, 9])": "V[[4, 0, 4]]",
    "bincount(I, length=3)": "bincount(I)[:3] * 1.0",
    "bincount(I, minlength=7)": "bincount(I, minlength=7) * 1.0",
    "histogram(V, 3)[0]": "histogram(V, 3)[0] * 1.0",
    "pad(V, 1, lambda x, *_: x + 1)": "pad(V, 1) + 1",
}


def evaluated(expression, library):
    """The expression as a function of the arrays, which uses `library`."""
    return eval(f"lambda {', '.join(ARRAYS)}: {expression}", dict(library))


def assert_like(got, want):
    if isinstance(want, tuple | list):
        for pair in zip(got, want, strict=True):
            assert_like(*pair)
        return
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype.kind) == (want.shape, want.dtype.kind)
    if want.dtype.kind != "f":
        np.testing.assert_array_equal(got, want)
    else:
        assert got.dtype == np.float32
        np.testing.assert_allclose(got, want, rtol=2e-5, atol=2e-6)


@pytest.mark.parametrize("expression", [*EXPRESSIONS, *BY_HAND])
def test_against_numpy(expression):
    oracle = evaluated(BY_HAND.get(expression, expression), vars(np.linalg) | vars(np))
    want = oracle(*ARRAYS.values())
    for runner in eager, compiled:
        assert_like(runner(evaluated(expression, vars(mnp)), *ARRAYS.values()), want)


def test_every_function_has_a_case():
    used = set(re.findall(r"\w+", " ".join([*EXPRESSIONS, *BY_HAND])))
    elsewhere = {"rand", "randn", "randint", "promote_types", "result_type", "copy_"}
    assert {name for name in mnp.__all__ if callable(getattr(mnp, name))} - used == elsewhere


@pytest.mark.parametrize(
    "expression",
    [
        "pad(V, 6, 'reflect', reflect_type='odd')",
        "asarray([V, P * V[0]], float64)",
        "diag(V, 1) @ diagflat(V, -1)",
        "interp(P * 0.9, P, V)",
        "logaddexp(V, V[::-1]) * hypot(V, P)",
        "cov(V, P) * norm(V)",
        "convolve(V, V[:2])",
        "nanstd(V) + roll(cumsum(V), 2)",
    ],
)
def test_gradients_against_differences(expression):
    _, *others = (ms.Tensor(x.astype(float)) for x in ARRAYS.values())

    def loss(v):
        return (evaluated(expression, vars(mnp))(v, *others) ** 2).sum()

    v = ARRAYS["V"].astype(float)
    want = [(eager(loss, v + h) - eager(loss, v - h)) / 2e-6 for h in np.eye(5) * 1e-6]
    np.testing.assert_allclose(eager(ms.grad(loss), v), want, rtol=1e-5, atol=1e-6)


def test_dtypes():
    half = mnp.ones(2, "float16")
    made = mnp.array([1]), mnp.array([1.0]), mnp.ones(1, int), mnp.add(half, 2.0), mnp.array([])
    assert [x.dtype for x in made] == [ms.int32, ms.float32, ms.int32, ms.float16, ms.float32]
    assert mnp.promote_types(mnp.uint8, "int8") is ms.int16
    assert mnp.result_type(half, mnp.int64, 3) is ms.float16


def test_random_numbers():
    assert (mnp.rand().shape, mnp.randn(2, 3).shape, mnp.randn((2,)).shape) == ((1,), (2, 3), (2,))
    assert set(mnp.randint(2, 5, 200).asnumpy()) == {2, 3, 4}
    assert abs(float(mnp.rand(4000).mean()) - 0.5) < 0.05
    assert abs(float(mnp.randn(4000).std()) - 1) < 0.1


@pytest.mark.parametrize(
    ("kind", "expression", "words"),
    [
        (TypeError, "asarray({1})", "of type set"),
        (TypeError, "zeros(2.5)", "'shape' is 2.5"),
        (ValueError, "concatenate((M, Q))", "concatenate"),
        (ValueError, "mean(M, (0, -2))", "no axis twice"),
        (ValueError, "dot(M, M)", "(3, 4)"),
        (ValueError, "pad(M, -1)", "'pad_width' is -1"),
        (ValueError, "where(V > 0)", "expected both"),
        (IndexError, "take(V, I + 1, mode='raise')", "out of range"),
        (NotImplementedError, "norm(M, 'nuc')", "'nuc'"),
    ],
)
def test_refusals(kind, expression, words):
    assert words in refusal(kind, evaluated(expression, vars(mnp)), *ARRAYS.values())


def test_a_star_import_brings_only_the_public_names():
    assert {"float32", "pi", "sum", "mgrid"} <= set(mnp.__all__)
    assert not {"onp", "ops", "Tensor", "apply", "math"} & set(mnp.__all__)
