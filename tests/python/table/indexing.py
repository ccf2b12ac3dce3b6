"""Slices and gathers."""

import numpy as np

from mindspore import ops
from table.row import (
    WIDTHS,
    on_block,
    row,
    values,
)

ROWS = [
    on_block(ops.Slice(), lambda x: x[1:, 0:2, 3:3], (1, 0, 3), (-1, 2, 0)),
    on_block(ops.Slice(), lambda x: x[1:, 0:2, 3:6], (1, 0, 3), (-1, 2, 3)),
    on_block(ops.StridedSlice(), lambda x: x[0:9:2, 4:0:-3], (0, 4), (9, 0), (2, -3)),
    on_block(
        ops.StridedSlice(
            begin_mask=8, end_mask=8, ellipsis_mask=4, new_axis_mask=2, shrink_axis_mask=1
        ),
        lambda x: x[1, None, ..., ::2],
        *[(1, 0, 0, 3), (2, 0, 0, 4), (1, 1, 1, 2)],
    ),
    row(
        ops.Gather(),
        lambda x, i: np.concatenate([x, np.zeros_like(x)], 1)[:, [[4, 0, 4], [5, 5, 0]]],
        *(values(4, 5, 2), np.array([[4, 0, -1], [5, -6, -5]], np.int32), 1),
        dtypes=WIDTHS,
        loose=("extreme",),
    ),
]
