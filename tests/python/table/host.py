"""Operators between Python values and tensors."""

import numpy as np

import mindspore as ms
from mindspore import ops
from table.row import (
    on_block,
    row,
)


def describing(operator, oracle):
    return on_block(operator, oracle, gradient="the result is no tensor")


ROWS = [
    describing(ops.Shape(), np.shape),
    describing(ops.Rank(), np.ndim),
    describing(ops.Size(), np.size),
    describing(ops.DType(), lambda x: ms.float32),
    row(ops.ScalarToTensor(), lambda: np.int8(3), 3, ms.int8),
    row(ops.ScalarToArray(), lambda: np.float32(0.5), 0.5),
    row(ops.TupleToArray(), lambda: np.array([1, 2], np.int32), (1, 2)),
]
