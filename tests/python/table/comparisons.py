"""Tests within a tolerance, and counts."""

import numpy as np

from mindspore import ops
from table.row import F32, FEW, binary, exactly, row, values


def histogram(x, ends):
    counts, _ = np.histogram(np.clip(x, *ends).astype(float), 4, tuple(ends))
    return counts.astype(np.int32)


def is_close(equal_nan):
    return lambda x, y: np.isclose(x.astype(float), y.astype(float), 0.25, 0.5, equal_nan)


ROWS = [
    binary(ops.ApproximateEqual(0.75), lambda x, y: abs(x - y) < 0.75, ("float16", "float32")),
    binary(ops.IsClose(0.25, 0.5), is_close(True), ("int32", "float32")),
    binary(ops.IsClose(0.25, 0.5, False), is_close(False), F32),
    row(
        ops.EqualCount(),
        lambda x, y: np.array([(x == y).sum()], x.dtype),
        values(9, 5),
        values(9, 5),
        dtypes=FEW,
    ),
    row(
        ops.FloatStatus(),
        lambda x: np.array([not np.isfinite(x).all()], np.float32),
        values(3, 5),
        dtypes=("float16", "float32"),
    ),
    row(
        ops.HistogramFixedWidth(4),
        histogram,
        values(9, 5),
        exactly([-1, 3]),
        dtypes=("int32", "float32"),
        loose=("nan", "extreme"),
    ),
]
