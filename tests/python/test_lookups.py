"""Sorts, gathers and scatters at sizes that reach their threads, and what their rows leave out."""

import numpy as np
import pytest
from support import assert_same, eager, f32, ramp, run, sample
from table.ordering import in_order

import porcini
from mindspore import Parameter, Tensor, context, ms_function, ops


@pytest.mark.parametrize("k", [1, 40, 3001])
def test_a_selection_from_rows_in_any_order(k):
    rising = ramp(3001)
    x = np.stack([rising, -rising, rising * 0, rising % 7, sample((3001,)), np.sin(rising)] * 2)
    assert_same(run(lambda x: ops.TopK()(x, k), x), in_order(x, -1, True, k))


@pytest.mark.parametrize("width", [1, 48, 3000])
def test_many_rows_are_summed_in_order(width):
    random = np.random.default_rng(0)
    x = random.standard_normal((150_000 // width, width), np.float32)
    ids = random.integers(-1, 12, len(x))
    want = np.zeros((12, width), np.float32)
    np.add.at(want, ids, x)
    got = eager(lambda x, ids: ops.UnsortedSegmentSum()(x, ids, 11), x, ids)
    assert_same(got, want[:11])


def test_a_scatter_changes_a_parameter_in_its_own_memory():
    weight = Parameter(ramp(2, 3))
    view = weight.asnumpy()
    ops.ScatterNdAdd()(weight, Tensor([[1, 2], [1, 2]]), Tensor([10.0, 20.0]))
    assert_same(view, f32([[0, 1, 2], [3, 4, 35]]))


def test_the_gradient_of_a_split_writes_each_part_once():
    def total(x):
        return [part * part for part in ops.Unstack()(x)]

    kernels = str(porcini.kernels(ms_function(ops.grad(total)), Tensor(ramp(50, 7))))
    assert kernels.count("kernel over (350,)") <= 1


@pytest.mark.parametrize(("target", "order"), [("CPU", [5, 1, 3]), ("GPU", [1, 3, 5])])
def test_unique_has_the_order_of_the_device_that_was_asked_for(target, order, monkeypatch):
    monkeypatch.setitem(context._options.values, "device_target", target)
    x = np.array([5, 1, 5, 3])
    distinct, places = eager(ops.Unique(), x)
    assert_same((distinct, distinct[places]), (np.array(order), x))


def test_a_graph_follows_the_sizes_that_it_computes():
    graph = ms_function(
        lambda x: (ops.NonZero()(x), ops.Range()(x.min(), x.max(), x.max() * 0 + 2))
    )
    for seed in range(5):
        x = sample((6,), "int32", seed) // 2
        assert_same(graph(Tensor(x)), (np.argwhere(x), np.arange(x.min(), x.max(), 2, x.dtype)))
