"""Reductions."""

import numpy as np
import oracles
from oracles import widened
from support import BOOL, COMPLEX, NUMBERS, REALS

import mindspore as ms
from mindspore import ops
from table.row import (
    FEW,
    on_block,
)

ROWS = [
    on_block(ops.ReduceSum(), lambda x: oracles.total(x, 1), 1, dtypes=NUMBERS),
    on_block(ops.ReduceSum(), oracles.total, dtypes=FEW),
    on_block(ops.ReduceSum(True), lambda x: oracles.total(x, (0, 2), True), (-1, 0, 2)),
    on_block(ops.ReduceProd(), widened(lambda x: x.prod(0, x.dtype)), 0, dtypes=FEW + COMPLEX),
    on_block(ops.ReduceMean(), lambda x: oracles.mean(x, 2), 2, dtypes=FEW + COMPLEX, ulps=2),
    on_block(ops.ReduceMax(), widened(lambda x: x.max(-1)), -1, dtypes=BOOL + REALS),
    on_block(ops.ReduceMin(), widened(lambda x: x.min((0, 1))), [0, 1], dtypes=FEW),
    on_block(ops.ReduceAll(), lambda x: x.all(0), 0, dtypes=BOOL),
    on_block(ops.ReduceAny(), lambda x: x.any(0), 0, dtypes=BOOL),
    on_block(ops.ArgMaxWithValue(1), lambda x: oracles.best(np.argmax, x, 1), dtypes=BOOL + REALS),
    on_block(
        ops.ArgMinWithValue(-1, True), lambda x: oracles.best(np.argmin, x, 2, True), dtypes=FEW
    ),
    on_block(ops.Argmax(), lambda x: x.argmax(-1).astype(np.int32)),
    on_block(ops.Argmin(0, ms.int64), lambda x: x.argmin(0)),
]
