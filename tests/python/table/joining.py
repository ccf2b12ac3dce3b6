"""Joining tensors, and splitting one."""

import numpy as np
from support import ALL

from mindspore import ops
from table.row import (
    WIDTHS,
    on_block,
    row,
    values,
)

ROWS = [
    row(ops.Concat(1), lambda *x: np.hstack(x), [values(3, n) for n in (2, 0, 5)], dtypes=ALL),
    row(ops.Stack(-1), lambda *x: np.stack(x, -1), [values(3, 5)] * 2, dtypes=WIDTHS),
    row(ops.Stack(), lambda *x: np.stack(x), [values()] * 2),
    on_block(ops.Unstack(1), lambda x: tuple(x.swapaxes(0, 1)), dtypes=WIDTHS),
    row(ops.Split(1, 3), lambda x: tuple(np.split(x, 3, 1)), values(2, 6)),
    row(ops.SplitV((1, -1, 2), 1, 3), lambda x: tuple(np.split(x, [1, 4], 1)), values(2, 6)),
    row(ops.ParallelConcat(), lambda *x: np.vstack(x), [values(1, 3)] * 2),
    on_block(ops.Roll((2, -9, 1), (0, -1, 0)), lambda x: np.roll(x, (3, -9), (0, 2))),
]
