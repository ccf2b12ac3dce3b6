"""Operators that move blocks of pixels to the channels or to the batch, and back."""

import numpy as np

from mindspore import ops
from table.row import row, values


def folded(x, high, wide, axis):
    return np.concatenate([x[..., i::high, j::wide] for i, j in np.ndindex(high, wide)], axis)


def unfolded(x, high, wide, axis):
    parts = np.split(x, high * wide, axis)
    y = parts[0].repeat(high, 2).repeat(wide, 3)
    for (i, j), part in zip(np.ndindex(high, wide), parts, strict=True):
        y[..., i::high, j::wide] = part
    return y


def patches(x, spans, strides, last_rate):
    seen = np.lib.stride_tricks.sliding_window_view(x, spans, range(2, x.ndim))
    seen = seen[tuple(slice(None, None, each) for each in (1, 1, *strides))][..., ::last_rate]
    return np.concatenate([seen[(..., *at)] for at in np.ndindex(seen.shape[x.ndim :])], 1)


EDGES = (1, 0), (2, 1)


def padded(x):
    return np.pad(x, ((0, 0), (0, 0), *EDGES))


def cropped(x):
    return x[..., 1:, 2:-1]


ROWS = [
    row(ops.SpaceToDepth(2), lambda x: folded(x, 2, 2, 1), values(3, 2, 4, 6)),
    row(ops.DepthToSpace(2), lambda x: unfolded(x, 2, 2, 1), values(3, 8, 2, 5)),
    row(ops.SpaceToBatch(2, EDGES), lambda x: folded(padded(x), 2, 2, 0), values(2, 3, 5, 3)),
    row(ops.BatchToSpace(2, EDGES), lambda x: cropped(unfolded(x, 2, 2, 0)), values(8, 3, 2, 5)),
    row(
        ops.SpaceToBatchND((2, 3), EDGES), lambda x: folded(padded(x), 2, 3, 0), values(2, 3, 5, 3)
    ),
    row(
        ops.BatchToSpaceND((3, 2), EDGES),
        lambda x: cropped(unfolded(x, 3, 2, 0)),
        values(12, 3, 2, 5),
    ),
    row(
        ops.ExtractImagePatches((1, 1, 2, 3), (1, 1, 2, 1), (1, 1, 1, 2), "same"),
        lambda x: patches(np.pad(x, ((0, 0), (0, 0), (0, 1), (2, 2))), (2, 5), (2, 1), 2),
        values(2, 3, 5, 4),
    ),
    row(
        ops.ExtractVolumePatches(2, (1, 2, 1), "VALID"),
        lambda x: patches(x, (2, 2, 2), (1, 2, 1), 1),
        values(2, 3, 3, 5, 4),
    ),
]
