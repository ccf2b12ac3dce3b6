"""Operators that write where tensors of indices say."""

import numpy as np

from mindspore import ops
from table.row import F32, between, exactly, indices, positive, row, values

FOLDS = {
    "Update": None,
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Max": np.maximum,
    "Min": np.minimum,
}


def folded(fold, x, index, updates):
    if fold is None:
        x[index] = updates
    else:
        fold.at(x, index, updates)
    return x


def at_points(fold):
    return lambda x, i, updates: folded(fold, x, tuple(np.moveaxis(i, -1, 0)), updates)


def twice(oracle):
    return lambda *arrays: (oracle(*arrays),) * 2


def family(suffix, fold):
    def at_rows(x, i, updates):
        return folded(fold, x, i, updates)

    rows = values(5, 17), indices(5, 2, 4), positive(2, 4, 17)
    points = values(4, 5, 3), indices(4, 9, 2), positive(9, 3)
    return [
        row(getattr(ops, f"Scatter{suffix}")(), twice(at_rows), *rows, assigns=(0,)),
        row(getattr(ops, f"ScatterNd{suffix}")(), twice(at_points(fold)), *points, assigns=(0,)),
        row(getattr(ops, f"TensorScatter{suffix}")(), at_points(fold), *points),
    ]


def segments(operator, fold, start, dtypes=F32):
    def oracle(x, ids):
        return folded(fold, np.full((4, 3), start(x.dtype), x.dtype), ids, x)

    arguments = between(-8, 8, 2, 5, 3), indices(3, 2, 5), 4
    return row(operator, oracle, *arguments, dtypes=dtypes, order=1)


def limits(dtype):
    return np.iinfo(dtype) if dtype.kind == "i" else np.finfo(dtype)


def along_rows(fold):
    return lambda x, i, updates: folded(fold, x, (np.arange(len(i))[:, None], i), updates)


ORDERED = ("int32", "float16", "float32")
ELEMENTS = values(4, 5), indices(5, 3, 7), values(3, 7)

ROWS = [
    *(each for suffix, fold in FOLDS.items() for each in family(suffix, fold)),
    row(
        ops.TensorScatterMul(),
        at_points(np.multiply),
        *(values(3), np.array([[0], [0], [1], [1], [1]]), exactly([0, 2, 0, 3, 0])),
        order=1,
    ),
    row(
        ops.TensorScatterDiv(),
        lambda x, i, updates: np.array([0, -3], x.dtype),
        *(exactly([100, -7]), np.array([[0], [0], [1], [2]]), exactly([256, 256, 2, 0])),
        dtypes=("int16",),
        loose=("empty", "one", "odd", "extreme"),
    ),
    row(
        ops.ScatterNonAliasingAdd(),
        twice(at_points(np.add)),
        *(values(5), indices(5, 7, 1), values(7)),
        assigns=(0,),
    ),
    row(
        ops.ScatterNd(),
        lambda i, updates: at_points(np.add)(np.zeros((4, 5, 3), updates.dtype), i, updates),
        *(indices(4, 9, 2), values(9, 3), (4, 5, 3)),
        dtypes=("int32", "float16", "float32", "complex64"),
    ),
    row(ops.ScatterElements(1), along_rows(None), *ELEMENTS),
    row(ops.ScatterElements(-1, "add"), along_rows(np.add), *ELEMENTS),
    segments(ops.UnsortedSegmentSum(), np.add, lambda _: 0),
    segments(ops.UnsortedSegmentProd(), np.multiply, lambda _: 1),
    segments(ops.UnsortedSegmentMax(), np.maximum, lambda t: limits(t).min, ORDERED),
    segments(ops.UnsortedSegmentMin(), np.minimum, lambda t: limits(t).max, ORDERED),
]
