"""The functions of `ops` and the methods of `Tensor`, against NumPy and PyTorch.

A case is an expression, and after `->` the one that gives the expected value.
"""

import numpy as np
import pytest
from support import assert_same, compiled, eager, ramp, refusal

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops
from mindspore.common._methods.forwarded import Forwarded
from mindspore.ops import composite as C  # noqa: N812
from mindspore.ops import functional as F  # noqa: N812

_random = np.random.default_rng(0)
ARRAYS = {
    "V": np.float32([0.5, -1.5, 2, 0, 3.25]),
    "I": np.int32([2, 0, 0, 1, 1]),
    "M": _random.normal(size=(3, 4)).astype(np.float32),
    "T": _random.normal(size=(2, 3, 4)).astype(np.float32),
    "X": _random.normal(size=(2, 3, 4, 4)).astype(np.float32),
}

WITH_NUMPY = """
M.item(5), M.item((2, 1)), V[:1].item() -> M[1, 1], M[2, 1], V[:1]
M.itemset(5, 7.0), M.itemset((1, 1), 7), M -> *[where(arange(12).reshape(3, 4) == 5, 7, M)] * 2, M
M.resize(2, 2), V.resize((2, 3)) -> M[0].reshape(2, 2), append(V, 0).reshape(2, 3)
T.narrow(-1, 1, 2) -> T[..., 1:3]
M.masked_fill(M[0] > 0, 9) -> where(M[0] > 0, 9, M)
V.select(V > 0, 1), round(V) -> where(V > 0, V, 1), rint(V)
I.choose([V, -V, 1.0]), I.choose(M[..., None]) -> choose(I, [V, -V, 1.0]), choose(I, M[..., None])
(I > 0).cumsum(), (V * 200).astype("float16").std() -> cumsum(I > 0), float16(std(V * 200))
M @ M.T, [1.0, 2, 3] @ T -> M @ M.T, [1.0, 2, 3] @ T
M.argmax_with_value(1, keep_dims=True) -> M.argmax(1, keepdims=True), M.max(1, keepdims=True)
V.scatter_add(I[:, None], V) -> V + bincount(I, V, 5)
clip_by_value(M, -0.5, V[0]), clip_by_value([V], None, 1) -> M.clip(-0.5, 0.5), [V.clip(None, 1)]
clip_by_global_norm((V, M), 2.0) -> [x * 2 / linalg.norm(append(V, M)) for x in (V, M)]
clip_by_global_norm((V,), 9.0) -> [V]
count_nonzero(V), count_nonzero(M > 0, 1, True) -> 4, (M > 0).sum(1, keepdims=True)
cummin(V, 0) -> minimum.accumulate(V), minimum(arange(5), 1)
dot(M, T.swapaxes(1, 2)), tensor_dot(T, M, ((2, 1), (1, 0))) -> inner(M, T), tensordot(T, M)
batch_dot(T, X), batch_dot(M, M) -> einsum("bik,bjkl->bijl", T, X), (M * M).sum(1)[:, None]
batch_dot(T, T[:, 0], (2, 1)) -> einsum("bik,bk->bi", T, T[:, 0])
matmul(I, V), mv(M, M[0]), outer(V, V) -> I @ V, M @ M[0], outer(V, V)
addmv(V[:3], M, M[0], 2, 3), addr(M, V[:3], M[0])
    -> 2 * V[:3] + 3 * M @ M[0], M + outer(V[:3], M[0])
baddbmm(V[0], T, X[:, 0], alpha=2), bmm(T, X[:, 0]) -> V[0] + 2 * T @ X[:, 0], T @ X[:, 0]
repeat_elements(T, 2, -2) -> T.repeat(2, -2)
sequence_mask(I), sequence_mask(I, 3) -> arange(2) < I[:, None], arange(3) < I[:, None]
arange(3), arange(1, 2, 0.5) -> arange(3), arange(1, 2, 0.5)
unique(I[None]) -> array([2, 0, 1]), array([[0, 1, 1, 2, 2]])
unique_consecutive(I, True, True) -> array([2, 0, 1]), array([0, 1, 1, 2, 2]), array([1, 2, 2])
unique_consecutive(M[:, I], axis=1) -> M[:, [2, 0, 1]]
split(M, 1, output_num=2), squeeze(input_x=M[:1], axis=0) -> split(M, 2, 1), M[0]
index_fill(M, 1, I[:2], 7) -> where([1, 0, 1, 0], 7, M)
tensor_scatter_elements(V, I - 5, V, reduction="add") -> V + bincount(I, V, 5)
matrix_band_part(T, 1, -1), matrix_diag(V, 1) -> triu(T, -1), diag(V, 1)
matrix_diag_part(M, (-1, 0), 9) -> array([diag(M), append(diag(M, -1), 9)])
matrix_diag_part(M, (1, 2), 9) -> array([append(9, diag(M, 2)), diag(M, 1)])
matrix_diag(matrix_diag_part(T, (-2, 3)), (-2, 3), 3, 4) -> T
std(T, (0, 2)), logsumexp(M * 99, 1)
    -> (T.std((0, 2), ddof=1), T.mean((0, 2))), logaddexp.reduce(M * 99, 1)
amax(T, 1, True), amin(M), prod(M, 0) -> T.max(1, keepdims=True), M.min(), M.prod(0)
frac(V), ldexp(V, I), isreal(V) -> fmod(V, 1), ldexp(V, I), isreal(V)
pad(M, ((1, -1), (-1, 2))) -> pad(M, ((1, 0), (0, 2)))[:-1, 1:]
vmap(lambda x, y: (x * y, x.sum()), (-1, None), (1, 0))(M, V[:3]) -> M * V[:3, None], M.sum(0)
"""
WITH_TORCH = """
median(M, axis=1, keep_dims=True) -> tuple(M.median(1, True))
logit(V, 0.25), renorm(T, 2, 1, 2.5), pdist(M) -> V.logit(0.25), T.renorm(2, 1, 2.5), nn.pdist(M)
softmax(M, 0), hardshrink(M, 0.25), celu(M) -> M.softmax(0), M.hardshrink(0.25), nn.celu(M)
conv2d(X, X[..., :2, :3], "pad", 1, 2) -> nn.conv2d(X, X[..., :2, :3], None, 2, 1)
conv3d_transpose(X[None], X[:, None], stride=2)
    -> nn.conv_transpose3d(X[None], X[:, None], stride=2)
batch_norm(X, M[:, 0], M[:, 1] ** 2, V[:3], V[2:])
    -> nn.batch_norm(X, M[:, 0], M[:, 1] ** 2, V[:3], V[2:])
adaptive_avg_pool1d(T, 3), adaptive_max_pool1d(T, 2) -> nn.avg_pool1d(T, 2, 1), nn.max_pool1d(T, 2)
adaptive_avg_pool3d(X, (2, None, 3)) -> nn.adaptive_avg_pool3d(X, (2, None, 3))
adaptive_max_pool2d(X, 3, True) -> nn.adaptive_max_pool2d(X, 3, True)
adaptive_max_pool3d(X, (2, 1, 5), True) -> nn.adaptive_max_pool3d(X, (2, 1, 5), True)
max_pool3d(X, (2, 3, 2), 2, 1, 1, True, True) -> nn.max_pool3d(X, (2, 3, 2), 2, 1, 1, True, True)
max_pool3d(X, 2, 1, (0, 1, 0), 2) -> nn.max_pool3d(X, 2, 1, (0, 1, 0), 2)
nn.AdaptiveAvgPool2d(3)(X), nn.AdaptiveMaxPool2d(1)(X)
    -> nn.adaptive_avg_pool2d(X, 3), X.amax((2, 3), True)
nn.BiDense(4, 4, 1, "ones", "ones")(T, T * T) -> T.sum(2, True) * (T * T).sum(2, True) + 1
nn.InstanceNorm1d(3).set_train()(T), nn.Unflatten(-1, (2, 2))(nn.Identity()(T))
    -> nn.instance_norm(T), T.unflatten(-1, (2, 2))
FusedBatchNormEx()(X, V[:3], V[2:], M[:, 0], M[:, 1])[0]
    -> nn.batch_norm(X, None, None, V[:3], V[2:], True)
interpolate(T, sizes=(7,)) -> nn.interpolate(T, 7, mode="linear", align_corners=True)
interpolate(X, None, (1.0, 1.0, 2.0, 1.5), None, "half_pixel", "bilinear")
    -> nn.interpolate(X, (8, 6), mode="bilinear")
grid_sample(X, X[..., :2]) -> nn.grid_sample(X, X[..., :2], align_corners=False)
smooth_l1_loss(M, M[:1] * M, 0.5, "mean") -> nn.smooth_l1_loss(M, M[:1] * M, beta=0.5)
kl_div(M, M * M, "batchmean") -> nn.kl_div(M, M * M, reduction="batchmean")
binary_cross_entropy(M.sigmoid(), M.cos() ** 2)
    -> nn.binary_cross_entropy(M.sigmoid(), M.cos() ** 2)
nll_loss(M, I[:3], reduction="none") -> nn.nll_loss(M, I[:3].long(), reduction="none")
cross_entropy(T[:1], I[None, :4], V[2:] + 1, 1, label_smoothing=0.2)
    -> nn.cross_entropy(T[:1], I[None, :4].long(), V[2:] + 1, ignore_index=1, label_smoothing=0.2)
cross_entropy(T, T * T, V[2:], label_smoothing=0.2)
    -> nn.cross_entropy(T, T * T, V[2:], label_smoothing=0.2)
"""


def cases(table):
    return table.replace("\n   ", "").strip().splitlines()


def function(expression, names):
    return eval(f"lambda {', '.join(ARRAYS)}: ({expression})", names.copy())


def assert_like(got, want):
    if isinstance(want, tuple | list):
        for pair in zip(got, want, strict=True):
            assert_like(*pair)
        return
    want = np.asarray(want)
    assert (got.shape, got.dtype.kind) == (want.shape, want.dtype.kind)
    np.testing.assert_allclose(got, want, rtol=2e-5, atol=2e-6)


def check(case, names, convert):
    ours, theirs = case.split(" -> ")
    want = function(theirs, names)(*map(convert, ARRAYS.values()))
    for runner in eager, compiled:
        assert_like(
            runner(function(ours, vars(ops) | {"round": round, "nn": nn}), *ARRAYS.values()), want
        )


@pytest.mark.parametrize("case", cases(WITH_NUMPY))
def test_against_numpy(case):
    check(case, vars(np), np.copy)


@pytest.mark.parametrize("case", cases(WITH_TORCH))
def test_against_torch(case):
    torch = pytest.importorskip("torch")
    check(case, {"nn": torch.nn.functional}, torch.tensor)


@pytest.mark.parametrize(
    ("kind", "expression", "words"),
    [
        (ValueError, "M.item()", "has shape (3, 4)"),
        (IndexError, "M.itemset((0, 1, 2), 1.0)", "(0, 1, 2)"),
        (ValueError, "M.narrow(0, 2, 2)", "'length' is 2"),
        (ValueError, "M.repeat([1, 2], 0)", "one count or 3"),
        (ValueError, "M.max(where=M > 0)", "'initial' is None"),
        (ValueError, "M @ M", "'x2' has shape (3, 4)"),
        (ValueError, "T @ X[0]", "BatchMatMul"),
        (TypeError, "M.masked_fill(M, 0)", "'mask' is float32"),
        (ValueError, "clip_by_value(V[0], V)", "broadcast to ()"),
        (ValueError, "batch_dot(M, M, 0)", "the batch's"),
        (TypeError, "sequence_mask(V)", "expected integers"),
        (TypeError, "concat()", "'input_x' is missing"),
        (ValueError, "vmap(add)(V, M)", "[3, 5]"),
    ],
)
def test_refusals(kind, expression, words):
    assert words in refusal(kind, function(expression, vars(ops)), *ARRAYS.values())


def test_each_function_has_its_operator_and_each_method_its_function():
    forwarding = [f for f in vars(ops).values() if "function_of" in getattr(f, "__qualname__", "")]
    assert len(forwarding) > 50
    assert [f.__name__ for f in forwarding if not hasattr(ops, f.__name__)] == []
    assert all(callable(getattr(Tensor, name)) for name in vars(Forwarded) if name[0] != "_")


@pytest.mark.parametrize("name", ["repeat", "transpose", "squeeze"])
def test_numpy_gives_a_tensor_where_it_calls_a_method(name):
    x, args = ramp(2, 1, 3), (2,) * (name == "repeat")
    assert_same(getattr(np, name)(Tensor(x), *args).asnumpy(), getattr(np, name)(x, *args))


CALLS = """sum(x) sum(x,axis=0) mean(x) prod(x) max(x,1) amin(x) all(x) any(x) std(x) var(x) ptp(x)
argmax(x) cumsum(x) reshape(x,-1) clip(x,1,2) round(x) nonzero(x) concatenate([x,x]) take(x,[1])
where(x,x,7)"""


@pytest.mark.parametrize("call", CALLS.split())
def test_numpy_gives_its_own_result_elsewhere(call):
    x = ramp(2, 3, dtype="int32")
    assert_same(*(eval(f"np.{call}", {"np": np, "x": each}) for each in (Tensor(x), x)))


def test_types():
    x = Tensor(ramp(2))
    assert F.typeof(x) == ms.tensor_type(ms.float32)
    assert [F.typeof(each) for each in (1, "a", (), None)] == [
        ms.int64,
        ms.string,
        ms.tuple_,
        ms.type_none,
    ]
    assert all(F.issubclass_(x.dtype, kind) for kind in (ms.float32, ms.float_, ms.number))
    assert not any(F.issubclass_(x.dtype, kind) for kind in (ms.float64, ms.int_, ms.tensor))
    assert (
        F.isinstance_(x, ms.tensor),
        F.isinstance_(1, ms.int_),
        F.isinstance_(1, ms.tensor),
    ) == (True, True, False)
    assert F.cast(x, ms.float_).dtype is Tensor(1, ms.float_).dtype is ms.float64


def test_functions_of_python_values():
    assert (F.make_range(1, 6, 2), F.tuple_len((1, 2)), F.shape_mul((2, 3))) == ((1, 3, 5), 2, 6)
    assert (F.tuple_setitem((1, 2), 0, 5), F.reduced_shape((2, 3), -1)) == ((5, 2), (2, 1))
    assert ops.identity((1, 2)) == ops.operations.identity()((1, 2)) == (1, 2)
    assert C.hyper_add((1, (2, 3)), (4, (5, 6))) == (5, (7, 9))
    assert_same(eager(lambda x: C.ones_like((x, 2.5))[0], ramp(2)), np.ones(2, np.float32))
    assert compiled(lambda x: (F.isconstant(x), F.isconstant(x.shape)), ramp(2)) == (False, True)
    assert C.core(lambda: 1)() == C.add_flags(a=True)(lambda: 1)() == 1


def test_a_star_import_leaves_the_builtins_alone():
    assert {"Add", "cast", "clip_by_value"} <= set(ops.__all__)
    assert all(hasattr(ops, name) and name not in ops.__all__ for name in ("max", "range", "abs"))


@pytest.mark.usefixtures("mode")
def test_value_and_grad():
    w = Parameter(Tensor(3.0))
    x, y = Tensor(2.0), Tensor(5.0)

    def f(x, y):
        return w * x * y, x + y

    def plain(tree):
        return tuple(map(plain, tree)) if isinstance(tree, tuple) else float(tree)

    assert plain(ms.value_and_grad(f)(x, y)) == ((30, 7), 16)
    assert plain(ms.value_and_grad(f, None, [w], has_aux=True)(x, y)) == ((30, 7), (10,))
    assert plain(ms.grad(f, (0, 1), w)(x, y)) == ((16, 7), 10)
    assert plain(ms.grad(f, 1, has_aux=True)(x, y)) == (6, (7,))
    assert plain(ops.grad(f, 0, True)(x, y, (x, y))) == 35
    assert plain(ops.linearize(f, (x, y))[1]((x, y))) == (60, 7)


def test_random_functions():
    ms.set_seed(1)
    rows, logits = Tensor(ramp(50)), Tensor(np.log([[0.1, 0.9]]), ms.float32)
    shuffled = ops.random_shuffle(rows).asnumpy()
    assert sorted(shuffled) == list(range(50)) != list(shuffled)
    many = ops.zeros((4000,), ms.float32)
    means = [
        many.bernoulli(0.9),
        logits.random_categorical(4000),
        ops.gumbel_softmax(logits + many[:, None], hard=True)[:, 1],
        ops.random_gamma((4000,), Tensor([0.9])),
        ops.random_poisson((4000,), Tensor(0.9)),
        ops.standard_normal((4000,)) + 0.9,
        ops.dropout(many + 1, 0.1)[0] > 0,
    ]
    np.testing.assert_allclose([np.mean(x) for x in means], 0.9, atol=0.06)
