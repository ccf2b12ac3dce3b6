"""Running results."""

import numpy as np
from oracles import widened
from support import COMPLEX

from mindspore import ops
from table.row import FEW, Data, exactly, in_torch, on_block, row, torch


def running(operation, axis, exclusive=False, reverse=False):
    def oracle(x):
        x = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
        if exclusive:
            x = np.concatenate([np.full_like(x[:1], operation.identity), x])[:-1]
        return np.moveaxis(operation.accumulate(x, 0, x.dtype)[:: -1 if reverse else 1], 0, axis)

    return widened(oracle)


WITH_ZEROS = exactly([[0.5, 0, 0.75, 0, -0.5], [0, 0.5, -1, 0.25, 1.5]])
LONG_ROWS = Data(lambda dtype, _: (np.arange(3 * 1100).reshape(3, 1100) % 7).astype(dtype))

ROWS = [
    on_block(ops.CumSum(), running(np.add, 2), -1, dtypes=FEW + COMPLEX[:1]),
    on_block(ops.CumSum(True, True), running(np.add, 1, True, True), 1),
    row(ops.CumSum(False, True), running(np.add, 0, False, True), LONG_ROWS, 0, dtypes=("int64",)),
    on_block(ops.CumProd(), running(np.multiply, 0), 0, dtypes=FEW),
    row(ops.CumProd(), running(np.multiply, 1), WITH_ZEROS, 1),
    row(ops.CumProd(True, True), running(np.multiply, 1, True, True), WITH_ZEROS, 1),
    on_block(ops.Cummax(), in_torch(lambda x: torch.cummax(x, -1), "int64")),
    on_block(ops.Cummin(1), in_torch(lambda x: torch.cummin(x, 1)), dtypes=("int32", "float16")),
]
