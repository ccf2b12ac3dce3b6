"""Operators that rearrange one tensor."""

import numpy as np

from mindspore import ops
from table.row import (
    WIDTHS,
    on_block,
    row,
    values,
)

ROWS = [
    on_block(ops.Reshape(), lambda x: x.reshape(7, 15), (7, -1)),
    on_block(ops.Flatten(), lambda x: x.reshape(3, 35)),
    on_block(ops.ExpandDims(), lambda x: x[..., None], -1),
    row(ops.Squeeze(), np.squeeze, values(1, 3, 1)),
    row(ops.Squeeze((0,)), lambda x: x[0], values(1, 3, 1)),
    on_block(ops.Transpose(), lambda x: x.transpose(2, 0, 1), (-1, 0, 1), dtypes=WIDTHS),
    on_block(ops.BroadcastTo((2, -1, 5, 7)), lambda x: np.stack([x, x])),
    on_block(ops.Tile(), lambda x: np.tile(x, (2, 1, 1, 3)), (2, 1, 1, 3)),
    on_block(ops.Tile(), lambda x: np.tile(x, (0, 2)), (0, 2)),
    on_block(ops.ReverseV2((0, -1)), lambda x: x[::-1, :, ::-1], dtypes=WIDTHS),
    on_block(ops.TransShape(), lambda x: x.reshape(7, 15), (7, 15)),
    row(ops.FlattenGrad(), lambda dy: dy.reshape(-1, 2, 3), values(4, 6), (4, 2, 3)),
    row(ops.DynamicBroadcastTo(), lambda x: np.stack([x, x]), values(3), (2, 3), loose=("one",)),
    row(ops.Meshgrid(), lambda *x: tuple(np.meshgrid(*x)), [values(2), values(3), values(4)]),
    row(ops.Meshgrid("ij"), lambda *x: np.meshgrid(*x, indexing="ij"), [values(2), values(3)]),
]
