"""The edges that whole families of operators share."""

import functools

import numpy as np
import oracles
import pytest
from support import (
    ALL,
    COMPLEX,
    FLOATS,
    INF,
    INTEGERS,
    NAN,
    assert_same,
    eager,
    extremes,
    f32,
    run,
    sample,
)

from mindspore import ops, pytype_to_dtype


@pytest.mark.parametrize(
    "shapes",
    [
        ((), (5,)),
        ((3, 1, 7), (5, 1)),
        ((0, 1), (1, 3)),
        ((301, 1), (1, 257)),
        ((2, 1) * 4, (1, 2) * 4),
    ],
    ids=str,
)
def test_broadcasting(shapes):
    x, y = (sample(shape, seed=seed) for seed, shape in enumerate(shapes))
    assert_same(run(lambda x, y: x.T.T - y, x, y), x - y)


@pytest.mark.parametrize("target", ALL)
@pytest.mark.parametrize("source", ALL)
def test_cast_between_every_pair(source, target):
    x = sample((37,), source)
    if source in FLOATS + COMPLEX and target in INTEGERS:
        x = np.where(x.real < 0, -x, x) if target.startswith("u") else x
    elif source not in COMPLEX and target not in COMPLEX:
        x = np.concatenate([x, extremes(source)])[-37:]
    exact = x.real if source in COMPLEX and target not in (*COMPLEX, "bool") else x
    with np.errstate(all="ignore"):
        want = (exact.astype(np.float32) if source == "bfloat16" else exact).astype(target)
    assert_same(run(lambda x: ops.cast(x, pytype_to_dtype(target)), x), want)


@pytest.mark.parametrize("target", ["int32", "int64"])
def test_a_float_out_of_range_saturates_and_nan_is_zero(target):
    low, high = np.iinfo(target).min, np.iinfo(target).max
    got = run(lambda x: x.astype(target), f32([NAN, INF, -INF, 1e30, -1e30, -2.9]))
    assert_same(got, np.array([0, high, low, high, low, -2], target))


@pytest.mark.parametrize(
    ("operator", "dtype", "answer"),
    [
        (ops.ReduceSum(), "float32", 0),
        (ops.ReduceProd(), "float32", 1),
        (ops.ReduceMean(), "float32", NAN),
        (ops.ReduceAll(), "bool", True),
        (ops.ReduceAny(), "bool", False),
    ],
    ids=str,
)
def test_reducing_no_elements(operator, dtype, answer):
    x = np.zeros((3, 0), dtype)
    assert_same(run(operator, x, 1), np.full(3, answer, dtype))
    assert_same(run(operator, x, 0), np.zeros(0, dtype))


@pytest.mark.parametrize("axis", [(), 0, -1])
def test_reducing_a_scalar(axis):
    assert_same(run(ops.ReduceMax(), f32(3), axis), f32(3))


@pytest.mark.parametrize("axis", [(0,), (1,), (2,), (0, 2), (0, 1, 2)])
@pytest.mark.parametrize("shape", [(67, 33, 129), (2, 3, 70001), (70001, 2, 3)], ids=str)
def test_long_reductions(shape, axis):
    x = sample(shape)
    assert_same(run(ops.ReduceSum(), x, axis), x.sum(axis))
    x.flat[x.size // 3] = NAN
    assert_same(run(ops.ReduceMin(), x, axis), x.min(axis))


def test_a_mean_overflows_only_where_its_result_does():
    for x in np.full(1000, 60000, np.float16), np.full(1000, 127, np.int8):
        assert_same(run(ops.ReduceMean(), x), x[0])


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_long_sum_does_not_drift(dtype):
    x = np.full(1 << 19, 0.1, dtype)
    assert_same(eager(ops.ReduceSum(), x), x.sum(dtype=float).astype(dtype), ulps=64)


def test_fusion_keeps_each_rounding_to_half_precision():
    x = np.random.default_rng(0).normal(size=(3, 1001)).astype(np.float16)
    got = run(lambda a, b, c: (a * b + c) * a, *x)
    add, multiply = map(oracles.widened, (np.add, np.multiply))
    assert_same(got, multiply(add(multiply(x[0], x[1]), x[2]), x[0]))


def test_many_terms():
    terms = list(sample((70, 5)))
    assert_same(run(ops.AddN(), terms), functools.reduce(np.add, terms))
