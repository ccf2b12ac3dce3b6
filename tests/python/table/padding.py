"""Operators that extend a tensor at its edges."""

import numpy as np

from mindspore import ops
from table.row import WIDTHS, F, in_torch, on_block, row, torch, values

EDGES = (0, 0), (4, 1), (2, 3)


def unreflected(dy):
    x = dy.new_zeros(len(dy), 5, 7).requires_grad_()
    return torch.autograd.grad(F.pad(x, (2, 3, 4, 1), "reflect"), x, dy)[0]


ROWS = [
    on_block(ops.Pad(EDGES), lambda x: np.pad(x, EDGES), dtypes=WIDTHS),
    row(ops.Padding(4), lambda x: np.pad(x, ((0, 0), (0, 3))), values(3, 1)),
    on_block(ops.MirrorPad(), lambda x: np.pad(x, EDGES, "reflect"), EDGES),
    on_block(ops.MirrorPad("SYMMETRIC"), lambda x: np.pad(x, EDGES, "symmetric"), EDGES),
    row(ops.MirrorPadGrad(), in_torch(unreflected), values(3, 10, 12), EDGES),
]
