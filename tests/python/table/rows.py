"""Arithmetic on chosen entries."""

import numpy as np

from mindspore import ops
from table.row import FEW, indices, row, values


def at(operation, index):
    def oracle(x, entries):
        operation.at(x, index, entries)
        return x

    return oracle


def updated(x, entries):
    x[[3, 0]] = entries
    return x


def added_at(x, index, y):
    return (at(np.add, (slice(None), index))(x, y),) * 2


ROWS = [
    row(ops.InplaceAdd((2, 0, 2)), at(np.add, [2, 0, 2]), values(4, 5), values(3, 5), dtypes=FEW),
    row(ops.InplaceSub(1), at(np.subtract, [1]), values(4, 5), values(1, 5)),
    row(ops.InplaceUpdate((3, 0)), updated, values(4, 5), values(2, 5)),
    row(
        ops.IndexAdd(1),
        added_at,
        values(3, 5),
        indices(5, 7),
        values(3, 7),
        dtypes=FEW,
        assigns=(0,),
    ),
]
