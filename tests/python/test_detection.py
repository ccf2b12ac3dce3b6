"""IOU, CheckValid, arg-max, Concat and Unstack, at sizes that cross vectors, tiles and threads."""

import numpy as np
import oracles
import pytest
from support import INF, NAN, assert_same, boxes, f32, ramp, run, sample

from mindspore import ops

STORED = ["float16", "float32"]
BEST = [(ops.ArgMaxWithValue, np.argmax), (ops.ArgMinWithValue, np.argmin)]


@pytest.mark.parametrize("dtype", STORED)
@pytest.mark.parametrize("mode", ["iou", "iof"])
@pytest.mark.parametrize(
    "counts", [(0, 2), (2, 0), (1, 1), (17, 3), (3, 1031), (9001, 33)], ids=str
)
def test_iou(counts, mode, dtype):
    anchors, truths = boxes(counts[0], dtype), boxes(counts[1], dtype, seed=1)
    assert_same(run(ops.IOU(mode), anchors, truths), oracles.overlap(anchors, truths, mode), ulps=2)


def test_iou_counts_both_end_pixels():
    got = run(ops.IOU(), f32([[101, 169, 246, 429]]), f32([[121, 138, 304, 374]]))
    assert_same(got, f32([[0.46551168]]), ulps=1)


def test_iou_of_float16_boxes_whose_area_exceeds_float16():
    anchors = np.array([[0, 0, 599, 399], [0, 0, 599, 299], [700, 500, 999, 899]], np.float16)
    assert_same(run(ops.IOU(), anchors, anchors[:1]), np.array([[1, 0.75, 0]], np.float16))


def test_iou_of_inverted_boxes_is_zero():
    # The signed areas, -100 and +100, cancel in the union.
    truths = f32([[50, 50, 59, 59], [89, 89, 78, 78]])
    assert_same(run(ops.IOU(), f32([[30, 0, 19, 9]]), truths), f32([[0], [0]]))


@pytest.mark.parametrize("mode", ["iou", "iof"])
def test_iou_with_a_nan_coordinate_is_nan(mode):
    anchors, truths = boxes(67), boxes(9, seed=1)
    for coordinate in range(4):
        anchors[21 * coordinate, coordinate] = truths[2 * coordinate, coordinate] = NAN
    assert_same(run(ops.IOU(mode), anchors, truths), oracles.overlap(anchors, truths, mode), ulps=2)


@pytest.mark.parametrize("dtype", STORED)
@pytest.mark.parametrize("count", [0, 1, 67, 100003])
def test_check_valid(count, dtype):
    candidates, metas = boxes(count, dtype), np.array([200, 300, 1.5], dtype)
    candidates.flat[5::13] = NAN
    assert_same(run(ops.CheckValid(), candidates, metas), oracles.inside(candidates, metas))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16"])
def test_check_valid_at_the_border(dtype):
    candidates = np.array([[0, 0, 199, 99], [0, 0, 200, 99], [0, 0, 199, 100], [9, 9, 1, 1]], dtype)
    got = run(ops.CheckValid(), candidates, np.array([50, 100, 2], dtype))
    assert got.tolist() == [True, False, False, True]


@pytest.mark.parametrize("dtype", STORED)
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (33, 65, 131), (70, 1100, 3), (2, 1, 150001), (70001, 1, 3)], ids=str
)
def test_best_with_ties_and_nan(shape, axis, dtype):
    x = sample(shape, dtype)
    x.flat[x.size // 2 :: 1009] = NAN
    x.flat[x.size // 3 :: 2003] = INF
    for operator, find in BEST:
        assert_same(run(operator(axis), x), oracles.best(find, x, axis))


def test_a_single_best_is_found_wherever_it_is():
    x = np.eye(531, dtype=np.float32)
    for axis in 0, 1:
        assert_same(run(ops.ArgMaxWithValue(axis), x), (ramp(531, dtype="int32"), x.diagonal()))


@pytest.mark.parametrize(
    "value", [np.finfo(np.float32).min, np.finfo(np.float32).max, -INF, INF, NAN]
)
@pytest.mark.parametrize(("operator", "find"), BEST)
def test_equal_extremes_give_a_real_index(operator, find, value):
    x = np.full((2, 50), value, np.float32)
    x[0, 41] = -7
    assert_same(run(operator(1), x), oracles.best(find, x, 1))


def test_best_of_no_rows():
    x = np.zeros((0, 6), np.float32)
    assert_same(run(ops.ArgMaxWithValue(1), x), oracles.best(np.argmax, x, 1))


def test_best_after_transpose_and_add():
    a, b = sample((2, 16, 16))
    got = run(lambda a, b: ops.ArgMaxWithValue(1)(a.T + b), a, b)
    assert_same(got, oracles.best(np.argmax, a.T + b, 1))


@pytest.mark.parametrize("counts", [(5, 3), (20011, 13), (13, 5003)], ids=str)
def test_anchor_assignment_as_one_graph(counts):
    def assign(anchors, truths, metas):
        overlaps = ops.select(ops.CheckValid()(anchors, metas), ops.IOU()(anchors, truths), -1)
        return ops.ArgMaxWithValue(0)(overlaps), ops.ArgMaxWithValue(1)(overlaps)

    anchors, truths, metas = boxes(counts[0]), boxes(counts[1], seed=1), f32([400, 500, 1])
    overlaps = np.where(oracles.inside(anchors, metas), run(ops.IOU(), anchors, truths), f32(-1))
    want = tuple(oracles.best(np.argmax, overlaps, axis) for axis in (0, 1))
    assert_same(run(assign, anchors, truths, metas), want)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("lengths", [(2,), (0, 0), (0, 2, 0), (1, 1, 1, 1), (31, 7, 290)], ids=str)
def test_concat(lengths, axis, dtype):
    parts = [np.moveaxis(sample((n, 37, 53), dtype, n), 0, axis) for n in lengths]
    assert_same(run(ops.Concat(axis), parts), np.concatenate(parts, axis))


def test_concat_of_very_many():
    parts = list(ramp(700, 2, 3))
    assert_same(run(ops.Concat(1), parts), np.concatenate(parts, 1))


@pytest.mark.parametrize("dtype", STORED)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((3,), 0), ((2, 0), 0), ((5, 301, 67), 0), ((301, 3, 67), 1)]
    + [((301, 167, columns), -1) for columns in range(1, 6)],
    ids=str,
)
def test_unstack_and_stack(shape, axis, dtype):
    x = sample(shape, dtype)
    entries = run(ops.Unstack(axis), x)
    assert_same(entries, tuple(np.moveaxis(x, axis, 0)))
    assert_same(run(ops.Stack(axis), list(entries)), x)
