"""Operators that make a tensor from a shape."""

import numpy as np

import mindspore as ms
from mindspore import ops
from table.row import (
    row,
    values,
)

ROWS = [
    row(ops.Zeros(), lambda: np.zeros((2, 3), np.int16), (2, 3), ms.int16),
    row(ops.Ones(), lambda: np.ones(3, np.float16), 3, ms.float16),
    row(ops.Fill(), lambda: np.full((2, 1), 2.5), ms.float64, (2, 1), 2.5),
    row(ops.Fill(), lambda x: np.full((2, 3), x, float), ms.float64, (2, 3), values()),
    row(ops.FillV2(), lambda x: np.full((2, 3), x), (2, 3), values()),
]
