"""`x[index]` and `x[index] = value`, against NumPy."""

import math

import numpy as np
import pytest
from support import as_tensors, assert_same, f32, ramp, refusal, run, sample

from mindspore import Tensor, ms_function


def random_entry(random, extent, count):
    """An index into one axis. Arrays have `count` distinct positions, so that they broadcast."""
    kind = random.choice(["int", "slice", "slice", "list", "array", "mask"])
    if kind == "slice" or extent < count:
        start, stop = (random.choice([None, *range(-6, 7)]) for _ in range(2))
        return slice(start, stop, random.choice([None, 1, 2, -1, -3]))
    positions = random.permutation(extent)[:count]
    if kind == "mask":
        return np.isin(np.arange(extent), positions)
    positions -= extent * random.integers(2, size=count)
    return {"int": int(positions[0]), "list": positions.tolist(), "array": positions}[kind]


def random_index(random, shape):
    count = random.integers(1, 3)
    entries = [random_entry(random, extent, count) for extent in shape]
    start, stop = sorted(random.integers(len(shape) + 1, size=2))
    if random.random() < 0.25 and math.prod(shape[start:stop]) >= count:
        chosen = random.permutation(math.prod(shape[start:stop])) < count
        entries[start:stop] = [chosen.reshape(shape[start:stop])]
    elif random.random() < 0.5:
        entries[start:stop] = [...]
    elif random.random() < 0.5:
        del entries[stop:]
    if random.random() < 0.3:
        entries.insert(random.integers(len(entries) + 1), None)
    if random.random() < 0.2:
        entries.insert(random.integers(len(entries) + 1), True)
    return tuple(entries)


def assigned(x, index, value):
    x = x.copy()
    x[index] = value
    return x


def each_use(x, index, value):
    increased = x.copy()
    increased[index] += value
    return x[index], assigned(x, index, value), increased


@pytest.mark.parametrize("seed", range(120))
def test_random_subscripts(seed):
    random = np.random.default_rng(seed)
    x = ramp(*random.choice([0, 1, 2, 3, 4, 5, 5, 5], random.integers(5)))
    index = random_index(random, x.shape)
    value = -ramp(*x[index].shape[random.integers(2) :]) - 1
    with_tensors = tuple(as_tensors(list(index)))
    for given in index, with_tensors:
        got = run(lambda x, value, at=given: each_use(x, at, value), x, value)
        assert_same(got, each_use(x, index, value))


@pytest.mark.parametrize(
    "index",
    [
        True,
        np.False_,
        (1, np.False_, ...),
        (True, slice(None), [0, 2]),
        [],
        np.int8(-1),
        slice(-(10**30), 10**30, 10**30),
        slice(None, None, -(10**30)),
        slice(np.int32(1), None),
        np.array([[2], [0]], np.uint8),
        (np.array([[2], [0]]), [1, 3]),
        ramp(3, 4) % 3 == 0,
        (..., range(2)),
    ],
    ids=lambda index: " ".join(str(index).split()),
)
def test_particular_subscripts(index):
    x = ramp(3, 4)
    got = run(lambda x: (x[index], assigned(x, index, -1)), x)
    assert_same(got, (x[index], assigned(x, index, -1)))


def test_false_cannot_be_read_and_assigns_nothing():
    assert "False" in refusal(IndexError, lambda x: x[0, False], ramp(2))
    assert_same(run(lambda x: assigned(x, (0, False), 5), ramp(2)), ramp(2))


def test_indices_that_the_graph_computes():
    x = sample((4, 5))
    assert_same(run(lambda x: x[range(4), x.argmax(1)], x), x.max(1))
    assert_same(run(lambda x: assigned(x, x < 0, 0), x), np.maximum(x, 0))


def test_a_graph_follows_the_masks_and_bounds_that_it_computes():
    def select(x, end):
        return x[x > 0], x[x[:, 0] > 0, 1:end], assigned(x, (..., x[0] > 0), x[:, :1])

    graph = ms_function(select)
    for seed in range(6):
        x, end = sample((3, 4), seed=seed), np.array(seed % 3 + 2)
        assert_same(graph(Tensor(x), Tensor(end)), select(x, end))


def test_a_tensor_index_out_of_range_reads_zeros_and_writes_nothing():
    x, index = f32([1, 2, 3]), np.array([3, -4, -1, np.iinfo(np.int64).min])
    got = run(lambda x, index: (x[index], assigned(x, index, 9)), x, index)
    assert_same(got, (f32([0, 0, 3, 0]), f32([1, 2, 9])))


@pytest.mark.parametrize("count", [5, 100001])
def test_the_last_of_repeated_indices_wins(count):
    index = np.arange(count) % 3
    assert_same(run(assigned, ramp(3), index, ramp(count)), assigned(ramp(3), index, ramp(count)))


@pytest.mark.parametrize("value", [2.9, [1, 2], (True, False), np.array([[[1.5, 2.5]]])], ids=str)
def test_the_value_takes_the_tensors_dtype(value):
    x = ramp(3, 2, dtype="int32")
    assert_same(run(lambda x: assigned(x, 1, value), x), assigned(x, 1, value))


@pytest.mark.parametrize(
    ("kind", "index", "given"),
    [
        (IndexError, 2, "index 2"),
        (IndexError, (0, -4), "index -4"),
        (IndexError, [0, 2], "index 2"),
        (IndexError, (0, 0, 0), "3 axes"),
        (IndexError, (..., ...), "2 '...'"),
        (IndexError, 0.5, "0.5"),
        (IndexError, "a", "'a'"),
        (IndexError, [0.5], "float64"),
        (IndexError, [True], "(1,)"),
        (IndexError, ([0, 1], [0, 1, 2]), "(2,) and (3,)"),
        (ValueError, slice(None, None, 0), "step is 0"),
    ],
    ids=str,
)
def test_wrong_subscripts(kind, index, given):
    assert given in refusal(kind, lambda x: x[index], ramp(2, 3))
    assert given in refusal(kind, lambda x: assigned(x, index, 0), ramp(2, 3))


def test_a_value_that_does_not_fit_leaves_the_tensor_as_it_was():
    x = Tensor(ramp(2, 3))
    with pytest.raises(ValueError, match=r"shape \(2,\); expected one that broadcasts to \(3,\)"):
        x[0] = [1, 2]
    assert_same(x, ramp(2, 3))
