"""Operators that read where tensors of indices say."""

import numpy as np

from mindspore import ops
from table.row import WIDTHS, indices, row, values


def reversed_prefixes(x, lengths):
    for i, length in enumerate(lengths):
        x[i, :, :length] = x[i, :, :length][:, ::-1]
    return x


def added_along_rows(index, dy):
    sums = np.zeros((4, 5), dy.dtype)
    np.add.at(sums, (np.arange(len(index))[:, None], index), dy)
    return sums


ROWS = [
    row(
        ops.Gather(),
        lambda x, i: np.concatenate([x, np.zeros_like(x)], 1)[:, [[4, 0, 4], [5, 5, 0]]],
        *(values(4, 5, 2), np.array([[4, 0, -1], [5, -6, -5]], np.int32), 1),
        dtypes=WIDTHS,
    ),
    row(ops.SparseGatherV2(), lambda x, i: x[i], values(5, 19), indices(5, 7), 0),
    row(
        ops.EmbeddingLookup(),
        lambda x, i: np.where((i >= 2)[..., None], x[i - 2], 0),
        *(values(5, 19), indices(7, 3, 4), 2),
    ),
    row(
        ops.GatherD(),
        lambda x, i: np.take_along_axis(x, i, 1),
        *(values(3, 5, 4), 1, indices(5, 3, 7, 4)),
        dtypes=WIDTHS,
    ),
    row(
        ops.GatherD(),
        lambda x, i: np.take_along_axis(x[:2], i, 1),
        *(values(3, 5), -1, np.array([[-1, 0], [2, -5]])),
    ),
    row(ops.GatherDGrad(1, (4, 5)), added_along_rows, indices(5, 3, 7), values(3, 7)),
    row(ops.GatherNd(), lambda x, i: x[i[..., 0], i[..., 1]], values(4, 5, 9), indices(4, 3, 6, 2)),
    row(
        ops.GatherNd(),
        lambda x, i: np.array([x[1, 4], 0, 0, 0], x.dtype),
        *(values(3, 5), np.array([[1, 4], [0, 5], [1, -1], [2**62, 0]])),
    ),
    row(ops.ReverseSequence(2), reversed_prefixes, values(4, 3, 5), np.array([0, 2, 5, 3])),
]
