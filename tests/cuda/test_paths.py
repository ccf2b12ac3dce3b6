"""Each way of launching a kernel gives NumPy's answer. The sizes are chosen to reach them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mindspore import Tensor, context, ms_function, ops

pytestmark = pytest.mark.usefixtures("on_gpu")

# (shape, axis), for each way in which threads share a reduction.
FOLDS = {
    "a thread a row": ((3000, 4), 1),
    "short odd rows": ((1000, 7), 1),
    "a warp a row": ((40, 512), 1),
    "a block a row": ((3, 4096), 1),
    "split rows": ((2, 70000), 1),
    "one odd row": ((100003,), 0),
    "a thread a column": ((3, 4096), 0),
    "shared columns": ((100, 256), 0),
    "split columns": ((3000, 64), 0),
    "few odd columns": ((30000, 3), 0),
    "a middle axis": ((6, 300, 10), 1),
}
each_fold = pytest.mark.parametrize(("shape", "axis"), FOLDS.values(), ids=FOLDS)


def sample(shape, dtype, values=8):
    """Small whole numbers: they tie often, and their sums are exact in any order."""
    return np.random.default_rng(0).integers(values, size=shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "complex128"])
@pytest.mark.parametrize("size", [5, 4096, 4098, 4099])
@pytest.mark.parametrize("start", [0, 1])
def test_vectors_and_tails(dtype, size, start):
    x = sample(start + size, dtype)
    part = Tensor(x)[start:]
    assert_array_equal((part * part + part).asnumpy(), x[start:] * x[start:] + x[start:])


@pytest.mark.parametrize("columns", [2, 3, 4, 5])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_interleaved_columns(columns, dtype):
    @ms_function
    def reverse(x):
        return ops.Stack(1)(ops.Unstack(1)(x)[::-1])

    x = sample((2400, columns), dtype)
    assert_array_equal(reverse(Tensor(x)).asnumpy(), x[:, ::-1])


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(1, 130, 67), (3, 40, 17)], ids=str)
def test_tiles(shape, dtype):
    @ms_function
    def mixed(x, y):
        return x + y.swapaxes(1, 2)[:, ::-1]

    x = sample(shape, dtype, values=100)
    y = sample(x.swapaxes(1, 2).shape, dtype, values=101)
    assert_array_equal(mixed(Tensor(x), Tensor(y)).asnumpy(), x + y.swapaxes(1, 2)[:, ::-1])


@pytest.mark.parametrize("shape", [(2, 4100), (700, 3), (90, 132), (9000, 8)], ids=str)
def test_a_row_is_loaded_once(shape):
    x = sample(shape, "float32", values=100)
    assert_array_equal((Tensor(x) * Tensor(x[1])).asnumpy(), x * x[1])


@pytest.mark.parametrize("mode", ["iou", "iof"])
def test_overlaps_are_those_of_the_cpu(mode):
    boxes = sample((260, 4), "float32", values=40)
    boxes[0], boxes[1, 2], boxes[2, 3] = (0, 0, -1, -1), np.nan, np.inf
    on_card = ops.IOU(mode)(Tensor(boxes), Tensor(boxes[:20])).asnumpy()
    context.set_context(device_target="CPU")
    assert_array_equal(on_card, ops.IOU(mode)(Tensor(boxes), Tensor(boxes[:20])).asnumpy())


def test_every_float16_survives_float32():
    x = np.arange(1 << 16).astype("uint16").view("float16")
    wide = Tensor(x).astype("float32")
    assert_array_equal(wide.asnumpy(), x.astype("float32"))
    with np.errstate(all="ignore"):
        assert_array_equal((wide * 1.5).astype("float16").asnumpy(), x * np.float16(1.5))


def test_each_operation_rounds_as_on_the_cpu():
    @ms_function
    def formula(a, b, c):
        return (a * b + c) / ops.Sqrt()(a)

    a, b, c = np.random.default_rng(0).random((3, 4096), "float32")
    assert_array_equal(formula(*map(Tensor, (a, b, c))).asnumpy(), (a * b + c) / np.sqrt(a))


@each_fold
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_sums(shape, axis, dtype):
    x = sample(shape, dtype)
    assert_array_equal(ops.ReduceSum()(Tensor(x), axis).asnumpy(), x.sum(axis))


@each_fold
@pytest.mark.parametrize("dtype", ["float16", "float64"])
@pytest.mark.parametrize("content", ["ties", "nans", "infinities"])
def test_the_first_best_wins(shape, axis, dtype, content):
    x = sample(shape, dtype, values=shape[axis] // 100 + 3)
    if content == "nans":
        x[x == 1] = np.nan
    elif content == "infinities":
        x[...] = -np.inf
    index, value = ops.ArgMaxWithValue(axis)(Tensor(x))
    assert_array_equal(index.asnumpy(), x.argmax(axis))
    assert_array_equal(value.asnumpy(), x.max(axis))


@pytest.mark.parametrize("axes", [(0, 2), (1, 3), (0, 2, 4), (0, 1, 3)])
def test_kept_and_reduced_axes_interleave(axes):
    x = sample((5, 6, 7, 9, 8), "int32")
    assert_array_equal(ops.ReduceSum()(Tensor(x), axes).asnumpy(), x.sum(axes))


@each_fold
def test_one_kernel_stores_and_reduces_several_times(shape, axis):
    @ms_function
    def statistics(x):
        y = x * 2 - 20
        return y, ops.ReduceMax()(y, axis), ops.ReduceSum()(y, axis), ops.Argmin(axis)(y)

    x = sample(shape, "float32")
    y = x * 2 - 20
    expected = (y, y.max(axis), y.sum(axis), y.argmin(axis))
    for result, wanted in zip(statistics(Tensor(x)), expected, strict=True):
        assert_array_equal(result.asnumpy(), wanted)


def test_a_split_sum_repeats_bit_for_bit():
    x = np.random.default_rng(0).random(200000, "float32")
    (total,) = {ops.ReduceSum()(Tensor(x)).asnumpy().item() for _ in range(3)}
    assert total == pytest.approx(x.sum(dtype="float64"), rel=1e-6)


@pytest.mark.parametrize("shape", [(50,), (50, 3), (50, 64)])
def test_gather_gives_zero_out_of_range(shape):
    table, indices = sample(shape, "float32") + 1, sample(2400, "int64", values=60)
    padded = np.concatenate([table, np.zeros_like(table)])
    assert_array_equal(ops.Gather()(Tensor(table), Tensor(indices), 0).asnumpy(), padded[indices])


@pytest.mark.parametrize(("count", "row"), [(20, ()), (20, (200,)), (20000, ()), (600, (40,))])
def test_the_last_point_of_a_scatter_wins(count, row):
    indices = sample(count, "int64", values=count // 4)
    updates = sample((count, *row), "float32", values=1000)
    expected = np.zeros_like(updates)
    table = Tensor(expected.copy())
    table[Tensor(indices)] = Tensor(updates)
    for index, update in zip(indices, updates, strict=True):
        expected[index] = update
    assert_array_equal(table.asnumpy(), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("count", [20, 600])
def test_every_point_of_a_scatter_adds(count, dtype):
    indices, updates = sample(count, "int32", values=9), sample((count, 40), dtype) - 4
    expected = np.zeros((9, 40), dtype)
    np.add.at(expected, indices, updates)
    total = ops.UnsortedSegmentSum()(Tensor(updates), Tensor(indices), 9)
    assert_array_equal(total.asnumpy(), expected)
