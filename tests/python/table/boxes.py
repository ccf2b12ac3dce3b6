"""Operators on bounding boxes."""

import numpy as np
import oracles
from support import FLOATS, boxes

from mindspore import ops
from table.row import (
    Row,
)

ROWS = [
    Row(
        ops.IOU(),
        oracles.overlap,
        FLOATS[:3],
        lambda t: [boxes(9, t), boxes(5, t, 1)],
        ulps=2,
        gradient="it is zero by definition",
        loose=("nan",),
    ),
    Row(
        ops.CheckValid(),
        oracles.inside,
        ("uint8", "int16", "int64", *FLOATS),
        lambda t: [(boxes(41) // 3).astype(t), np.array([50, 70, 2], t)],
    ),
]
