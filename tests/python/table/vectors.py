"""Small products of vectors, the trace, and evenly spaced points."""

import numpy as np

from mindspore import ops
from table.row import in_float64, row, values

BOTH = ("int32", "float32")

ROWS = [
    row(ops.Ger(), np.outer, values(3), values(5), dtypes=("float16", "float32")),
    row(ops.Cross(), lambda x, y: np.cross(x, y, axis=1), *[values(2, 3, 3)] * 2, dtypes=BOTH),
    row(ops.Cross(-1), np.cross, values(4, 3), values(4, 3)),
    row(ops.Trace(), lambda x: x.trace(dtype=x.dtype), values(5, 3), dtypes=BOTH),
    *(
        row(
            ops.LinSpace(),
            in_float64(lambda a, b, count=count: np.linspace(a, b, count)),
            values(),
            values(),
            count,
            loose=("nan",),
        )
        for count in (1, 7)
    ),
]
