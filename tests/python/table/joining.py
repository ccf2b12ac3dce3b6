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
]
