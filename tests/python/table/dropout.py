"""Dropout. `test_random.py` checks its statistics and its gradient."""

import numpy as np

from mindspore import ops
from table.row import exactly, row, values


def doubled_where_kept(result, x):
    y, mask = result
    return mask.shape == x.shape and np.array_equal(y, np.where(mask, x * 2, 0).astype(x.dtype))


def by_channel(result, x):
    channels = result[1].reshape(*x.shape[:2], -1)
    is_whole = (channels == channels[..., :1]).all() and channels.dtype == bool
    return is_whole and 0 < channels.mean() < 1 and doubled_where_kept(result, x)


def masked(x, mask):
    is_kept = np.unpackbits(mask, bitorder="little")[: x.size].reshape(x.shape)
    return np.where(is_kept, x * 4, 0).astype(x.dtype)


BOTH = ("float16", "float32")
MASK = np.arange(16, dtype=np.uint8) * 13 + 5

ROWS = [
    row(ops.Dropout(), None, values(9, 7), dtypes=BOTH, random=True, holds=doubled_where_kept),
    row(
        ops.Dropout2D(),
        None,
        values(8, 5, 2, 3),
        dtypes=("int32", "float32"),
        random=True,
        holds=by_channel,
    ),
    row(ops.Dropout3D(), None, values(8, 5, 2, 3, 2), random=True, holds=by_channel),
    row(
        ops.operations.DropoutGrad(0.25),
        lambda dy, mask: np.where(mask, dy * 4, 0).astype(dy.dtype),
        values(2, 3),
        exactly([[1, 0, 1], [0, 0, 1]]),
        dtypes=BOTH,
        gradient=(0,),
    ),
    row(
        ops.DropoutGenMask(),
        None,
        (30, 100),
        exactly(0.25),
        random=True,
        holds=lambda mask, _: mask.shape == (384,) and 0.2 < np.unpackbits(mask).mean() < 0.3,
    ),
    row(ops.DropoutDoMask(), masked, values(3, 7), MASK, 0.25, dtypes=BOTH),
]
