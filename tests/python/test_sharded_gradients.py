"""Under strategies that are drawn at random, outputs and gradients are those of one device."""

import contextlib
import copy
import dataclasses
import math
import zlib

import numpy as np
import pytest
from support import Apply, as_arrays, as_tensors, eager, leaves, sample
from table import TABLE
from table._checks import as_function, assert_close

import mindspore as ms
import porcini
from mindspore import context, ops

CLOSE = dataclasses.replace(TABLE[0], tolerance=2e-4)


def use(ranks, mode="semi_auto_parallel", **settings):
    context.set_auto_parallel_context(parallel_mode=mode, device_num=int(ranks), **settings)


def with_gradients(function, wanted):
    """Also gives the gradients of the `wanted` inputs, for a loss that weighs each result."""

    def loss(*inputs):
        floats = [y for y in leaves(function(*inputs)) if y.dtype == ms.float32]
        return sum((y * ms.Tensor(sample(y.shape, seed=7))).sum() for y in floats)

    def both(*inputs):
        gradients = ops.GradOperation(get_all=True)(loss)(*inputs) if wanted else ()
        return function(*inputs), tuple(gradients[i] for i in wanted)

    return both


def assert_unchanged(function, inputs, row=CLOSE):
    got = porcini.simulate(Apply(function), *as_tensors(inputs))
    assert_close(row, as_arrays(got), eager(function, *inputs))


def proposal(random, shapes, ranks):
    """A strategy in which equal extents are often cut alike."""
    counts = {}
    for extent in random.permutation(sorted({n for shape in shapes for n in shape})).tolist():
        most = math.gcd(extent, ranks)
        counts[extent] = int(random.choice([n for n in range(1, most + 1) if most % n == 0]))
    odds = random.choice([0.5, 1])
    return tuple(tuple(counts[n] if random.random() < odds else 1 for n in x) for x in shapes)


def legal_strategies(random, function_for, inputs, ranks=None, tries=40):
    """Yields some that cut something, each with the ranks set for it."""
    seen, tensors = set(), as_tensors(inputs)
    for _ in range(tries):
        use(count := ranks or int(random.integers(2, 9)))
        strategy = proposal(random, [x.shape for x in inputs], count)
        if strategy not in seen and any(n > 1 for cuts in strategy for n in cuts):
            with contextlib.suppress(RuntimeError):
                porcini.plan(Apply(function_for(strategy)), *tensors)
                seen.add(strategy)
            if strategy in seen:
                yield strategy


ROWS = [row for row in TABLE if row.dtype == "float32" and not row.random]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_each_operator(row):
    random = np.random.default_rng(zlib.crc32(row.name.encode()))
    points = row.points() if row.pointwise else row.inputs("float32")
    inputs = [x.astype("float32") if x.dtype == "float64" and row.pointwise else x for x in points]
    wanted = [i for i, x in enumerate(inputs) if x.dtype == "float32"]
    if row.assigns or isinstance(row.gradient, str):
        wanted = []
    elif row.gradient is not None:
        wanted = list(row.gradient)

    def function_for(strategy):
        return as_function(
            dataclasses.replace(row, operator=copy.copy(row.operator).shard(strategy))
        )

    if not any(
        getattr(y, "dtype", None) == "float32"
        for y in leaves(eager(function_for(None), *inputs)[0])
    ):
        wanted = []
    drawn = legal_strategies(random, function_for, inputs, tries=12)
    for _, strategy in zip(range(2), drawn, strict=False):
        function = function_for(strategy)
        assert_unchanged(with_gradients(lambda *x, f=function: f(*x)[0], wanted), inputs)


def spread(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype("float32")


def named(extent, *shape):
    return np.random.default_rng(1).integers(-1, extent + 1, shape).astype("int32")


def convolution(size, **options):
    return lambda: ops.Conv2D(6, size, **options), [spread(2, 4, 8, 12), spread(6, 4, size, size)]


# Those whose ranks must communicate in a way of their own, with extents that allow many cuts.
SPECIAL = {
    "same": convolution(3, pad_mode="same"),
    "strided": convolution(3, pad_mode="same", stride=2),
    "gaps": convolution(1, stride=2),
    "wide": convolution(3, pad_mode="pad", pad=3, dilation=3),
    "valid": convolution(5),
    "only-padding": convolution(1, pad_mode="pad", pad=4),
    "groups": (
        lambda: ops.Conv2D(8, 3, pad_mode="same", group=4),
        [spread(2, 8, 4, 6), spread(8, 2, 3, 3)],
    ),
    "transposed": (
        lambda: ops.Conv2DTranspose(4, 4, pad_mode="same", stride=2),
        [spread(2, 4, 4, 6), spread(4, 2, 4, 4)],
        (2, 2, 8, 12),
    ),
    "max-pool": (lambda: ops.MaxPool(3, 2, "same"), [spread(2, 4, 8, 12)]),
    "mean-pool": (lambda: ops.AvgPool(3, 1, "same"), [spread(2, 4, 8, 12)]),
    "arg-pool": (lambda: ops.MaxPoolWithArgmax(2, 2), [sample((2, 4, 8, 12))]),
    "matmul": (lambda: ops.BatchMatMul(transpose_b=True), [spread(2, 4, 8), spread(2, 6, 8)]),
    "gather": (ops.Gather, [spread(8, 6), named(8, 4, 2)], 0),
    "segment-sum": (ops.UnsortedSegmentSum, [spread(8, 4), named(3, 8)], 3),
    "segment-max": (ops.UnsortedSegmentMax, [spread(8, 4), named(3, 8)], 3),
    "segment-product": (ops.UnsortedSegmentProd, [spread(8, 4), named(3, 8)], 3),
    "regions": (
        lambda: ops.ROIAlign(2, 3, 1.0),
        [spread(12, 2, 5, 5), np.float32([[i, 0.5, 1, 3, 3.5] for i in range(-1, 23)])],
    ),
    "top-k": (lambda: ops.TopK(True), [sample((4, 12))], 4),
    "softmax": (ops.LogSoftmax, [spread(4, 12)]),
    "layer-norm": (ops.LayerNorm, [spread(4, 12), spread(12), spread(12, seed=1)]),
    "cross-entropy": (ops.SoftmaxCrossEntropyWithLogits, [spread(4, 12), sample((4, 12))]),
}


@pytest.mark.parametrize("name", SPECIAL)
def test_operators_that_communicate(name):
    make, inputs, *constants = SPECIAL[name]
    wanted = [i for i, x in enumerate(inputs) if x.dtype == "float32"]

    def function_for(strategy):
        return lambda *x: make().shard(strategy)(*x, *constants)

    drawn = legal_strategies(np.random.default_rng(0), function_for, inputs, tries=300)
    count = 0
    for _, strategy in zip(range(8), drawn, strict=False):
        assert_unchanged(with_gradients(function_for(strategy), wanted), inputs)
        count += 1
    assert count >= 3


def random_graph(random, ranks, is_given):
    """A function of two square matrices, whose steps read any earlier values."""

    def cuts(count):
        found = []
        for _ in range(count):
            spare = ranks // math.prod(found)
            found.append(int(random.choice([n for n in range(1, 9) if spare % n == 0])))
        return random.permutation(found).tolist()

    def step():
        m, k, n = cuts(3)

        def cut(operator, *strategy, out=None):
            return operator.shard(strategy, out) if is_given() else operator

        side = 3 * ranks
        product = cut(ops.MatMul(), (m, k), (k, n), out=((m * k, n),) if n == 1 else None)
        turned = cut(ops.MatMul(transpose_b=True), (m, k), (n, k))
        add, times = (cut(each, (m, n), (m, n)) for each in (ops.Add(), ops.Mul()))
        tanh, softmax, total, turn = (
            cut(each, (k, n))
            for each in (ops.Tanh(), ops.Softmax(), ops.ReduceMean(True), ops.Transpose())
        )
        steps = [
            lambda x, y: product(x, y) / side,
            lambda x, y: turned(x, y) / side,
            add,
            times,
            lambda x, _: tanh(x),
            lambda x, _: softmax(x),
            lambda x, y: y - total(x, 0),
            lambda x, _: turn(x, (1, 0)),
            lambda x, _: tanh(x).reshape(ranks, -1).cumsum(1).reshape(side, side) / side,
        ]
        return steps[random.integers(len(steps))]

    steps = [(step(), random.integers(max(i - 3, 0), i, 2)) for i in range(2, 9)]

    def function(*values):
        for each, (a, b) in steps:
            values += (each(values[a], values[b]),)
        return values[-2:]

    return function


@pytest.mark.parametrize("mode", ["semi_auto_parallel", "auto_parallel"])
@pytest.mark.parametrize("seed", range(21))
def test_small_graphs(seed, mode):
    random, ranks = np.random.default_rng(seed), 2 + seed % 7
    use(ranks, mode, full_batch=seed % 2 == 0)
    ms.parallel.set_algo_parameters(fully_use_devices=False)
    function = random_graph(random, ranks, lambda: random.random() < 0.8)
    inputs = [spread(3 * ranks, 3 * ranks, seed=i) for i in range(2)]
    assert_unchanged(with_gradients(function, [0, 1]), inputs)


def test_a_dropout_mask_is_the_same_however_it_is_cut():
    def dropped(strategy):
        dropout = ops.Dropout(0.5, 1, 2).shard(strategy)
        return porcini.simulate(Apply(dropout), ms.Tensor(spread(8, 8)))

    use(8)
    assert_close(CLOSE, as_arrays(dropped(((2, 4),))), as_arrays(dropped(((1, 1),))))
