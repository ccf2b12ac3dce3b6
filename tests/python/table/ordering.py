"""Operators that sort and search."""

import numpy as np
from support import ALL, COMPLEX, extremes

import mindspore as ms
from mindspore import ops
from table.row import FEW, Data, between, indices, row, values


def in_order(x, axis=-1, descending=False, count=None):
    # Equal elements, such as the two zeros or two NaNs, get one rank.
    exact = x if x.dtype.kind in "iu" else x.astype(float)
    ranks = np.unique(exact, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(-ranks if descending else ranks, axis, kind="stable")[..., :count]
    return np.take_along_axis(x, order, axis), order.astype(np.int32)


def places(side, dtype):
    def oracle(rows, wanted):
        found = [np.searchsorted(*pair, side) for pair in zip(rows, wanted, strict=True)]
        return np.array(found, dtype).reshape(wanted.shape)

    return oracle


def in_top_two(x, targets):
    own = np.take_along_axis(x, targets[:, None], 1)
    return ((x > own).sum(1) < 2) & np.isfinite(own[:, 0])


def ascending(*shape):
    return Data(lambda dtype, seed: np.sort(values(*shape).make(dtype, seed)))


def searching(operator, oracle, *arguments):
    return row(operator, oracle, *arguments, gradient="it gives indices", loose=("nan", "odd"))


EXTREMES = Data(lambda dtype, _: np.tile(extremes(dtype), 2))
SORTED_EXTREMES = Data(lambda dtype, _: np.sort(extremes(dtype)))
ORDERED = tuple(dtype for dtype in ALL if dtype not in COMPLEX)

ROWS = [
    row(ops.Sort(), in_order, EXTREMES, dtypes=ORDERED, ulps=0, gradient="it has ties"),
    row(ops.Sort(1, True), lambda x: in_order(x, 1, True), values(3, 7, 2), dtypes=FEW, ulps=0),
    row(ops.TopK(), lambda x: in_order(x, -1, True, 4), values(3, 5), 4, ulps=0),
    row(
        ops.TopK(),
        lambda x: in_order(x, -1, True, 9),
        *(between(0, 99, 2, 1003), 9),
        dtypes=("uint8", "int64", "float16", "float32"),
        gradient="it has near ties",
    ),
    row(ops.InTopK(2), in_top_two, values(9, 4), indices(4, 9), gradient="it gives bools"),
    searching(ops.SearchSorted(), np.searchsorted, SORTED_EXTREMES, EXTREMES),
    searching(ops.SearchSorted(), np.searchsorted, ascending(11), values(3, 4)),
    searching(
        ops.SearchSorted(True, True), places("right", np.int32), ascending(3, 8), values(3, 9)
    ),
    searching(ops.LowerBound(), places("left", np.int32), ascending(3, 1), values(3, 9)),
    searching(ops.UpperBound(ms.int64), places("right", np.int64), ascending(3, 7), values(3, 9)),
]
