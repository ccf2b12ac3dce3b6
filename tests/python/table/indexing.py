"""Slices."""

import numpy as np

from mindspore import ops
from table.row import (
    on_block,
    row,
    values,
)


def written(x, index, value):
    x[index] = value
    return x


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
        ops.SliceGrad(),
        lambda dy, x: np.pad(dy, ((0, 0), (1, 2))),
        *(values(3, 2), values(3, 5), (0, 1), (-1, 2)),
    ),
    row(
        ops.StridedSliceGrad(shrink_axis_mask=1),
        lambda dy: written(np.zeros((2, 7), dy.dtype), np.s_[1, 6:0:-2], dy),
        *(values(3), (2, 7), (1, 6), (2, 0), (1, -2)),
        loose=("one",),
    ),
    row(
        ops.TensorCopySlices(),
        lambda x, value: written(x, np.s_[1:3], value),
        *(values(4, 5), values(2, 5), (1, 0), (3, 5), (1, 1)),
    ),
]
