"""Operators whose results have a size that depends on the data."""

import numpy as np

from mindspore import ops
from table.row import FEW, WIDTHS, exactly, indices, row, values


def unique(x):
    _, firsts, groups = np.unique(x, return_index=True, return_inverse=True)
    ranks = firsts.argsort().argsort()
    return x[np.sort(firsts)], ranks[groups].astype("int64" if x.dtype == "int64" else "int32")


def unique_with_pad(x):
    distinct, groups = unique(x)
    return np.pad(distinct, (0, len(x) - len(distinct)), constant_values=9), groups


def coalesced(at, weights):
    distinct, groups = np.unique(at, axis=1, return_inverse=True)
    sums = np.bincount(groups.ravel(), weights).astype(weights.dtype)
    return distinct, sums, np.array([3, 4])


def stitched(first, second, *data):
    whole = np.zeros((max(first.max(), second.max()) + 1, 3), data[0].dtype)
    whole[first], whole[second] = data
    return whole


def stepping(start, limit, delta, dtypes):
    return row(
        ops.Range(),
        lambda *x: np.arange(*(each.item() for each in x)).astype(x[0].dtype),
        *map(exactly, (start, limit, delta)),
        dtypes=dtypes,
        loose=("nan",),
    )


MASK = np.array([True, False, False, True, True])

ROWS = [
    row(ops.MaskedFill(), lambda x, m: np.where(m, 2, x), values(3, 5), MASK, 2.0, dtypes=FEW),
    row(ops.MaskedFill(), lambda x, m, v: np.where(m, v, x), values(3, 1), MASK, values()),
    row(ops.MaskedSelect(), lambda x, m: x[:, m].ravel(), values(3, 5), MASK, dtypes=WIDTHS),
    row(ops.NonZero(), np.argwhere, values(3, 5, 7), dtypes=WIDTHS),
    row(ops.NonZero(True), lambda x: np.argwhere(x).T, values(4, 9)),
    row(ops.Unique(), unique, values(41), dtypes=(*FEW, "int64", "bool"), loose=("nan",)),
    row(ops.UniqueWithPad(), unique_with_pad, values(21), 9, dtypes=("int32", "int64")),
    row(ops.Coalesce(), coalesced, indices(3, 2, 11, dtype="int64"), values(11), (3, 4)),
    row(
        ops.DynamicStitch(),
        stitched,
        *([np.array(6), np.array([[4, 1], [6, 0]])], [values(3), values(2, 2, 3)]),
    ),
    stepping(3, -11, -5, ("int32", "float32")),
    stepping(0.25, 2.3, 0.5, ("float16", "float32")),
]
