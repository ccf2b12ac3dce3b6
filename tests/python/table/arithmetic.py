"""Functions of several tensors, and assignment."""

import numpy as np
import oracles
from support import ALL, BOOL, COMPLEX, INTEGERS, REALS, extremes, sample

from mindspore import ops
from table.row import (
    EDGES,
    F32,
    FEW,
    WIDTHS,
    Row,
    binary,
    row,
    values,
)


def complex_of(x, y):
    return np.stack(np.broadcast_arrays(x, y), -1).view(np.result_type(x, np.complex64))[..., 0]


def assigning(operator, oracle):
    both = values(3, 5), values(5)
    return row(
        operator, lambda x, y: (oracle(x, y),) * 2, *both, dtypes=FEW[:2] + F32, assigns=(0,)
    )


ROWS = [
    binary(ops.Add(), np.add, ALL),
    binary(ops.Sub(), np.subtract, (*FEW, "int64", "complex64")),
    binary(ops.Mul(), np.multiply, ALL),
    binary(ops.Div(), oracles.divide, REALS),
    Row(
        ops.Div(),
        np.divide,
        COMPLEX,
        lambda t: [extremes(t)[:, None], extremes(t)[1:]],
        ulps=4,
        loose=EDGES,
    ),
    binary(ops.RealDiv(), oracles.divide, ("int32", "float32")),
    binary(ops.DivNoNan(), lambda x, y: np.where(y == 0, 0, oracles.divide(x, y)), FEW),
    binary(ops.MulNoNan(), lambda x, y: np.where(y == 0, 0, x * y), FEW),
    binary(ops.Xdivy(), lambda x, y: np.where(x == 0, 0, x / y), ("float16", "float32")),
    binary(
        ops.Xlogy(), lambda x, y: np.where(x == 0, 0, x * np.log(y)), F32, ulps=4, domain=(0.5, 2)
    ),
    binary(ops.TruncateDiv(), lambda x, y: oracles.rounding(np.trunc)(oracles.divide(x, y)), FEW),
    binary(ops.TruncateMod(), oracles.mod, ("int32", "float32")),
    binary(ops.Atan2(), np.arctan2, ("float16", "float32", "float64"), ulps=4),
    binary(ops.FloorDiv(), oracles.floor_divide, ("int8", "int64", "uint64", "float64", *FEW)),
    binary(ops.Mod(), oracles.mod, ("int64", "float64", *FEW)),
    binary(ops.FloorMod(), oracles.floor_mod, ("int8", "int64", "uint64", "float64", *FEW)),
    binary(
        ops.Pow(),
        oracles.power,
        ("int8", "int64", "float64", *FEW),
        ulps=4,
        domain=[(0.5, 2), (-2, 2)],
    ),
    binary(ops.Maximum(), np.maximum, BOOL + REALS),
    binary(ops.Minimum(), np.minimum, ("uint64", "float64", *FEW)),
    binary(ops.SquaredDifference(), lambda x, y: np.square(x - y), ("int32", "float32")),
    binary(ops.Complex(), complex_of, ("float32", "float64"), gradient="the result is complex"),
    binary(ops.Equal(), np.equal, ALL),
    binary(ops.NotEqual(), np.not_equal, (*FEW, "complex128")),
    binary(ops.Less(), np.less, BOOL + REALS),
    binary(ops.LessEqual(), np.less_equal, FEW),
    binary(ops.Greater(), np.greater, ("uint64", "float32")),
    binary(ops.GreaterEqual(), np.greater_equal, ("int8", "float32")),
    binary(ops.LogicalAnd(), np.logical_and, BOOL + F32),
    binary(ops.LogicalOr(), np.logical_or, BOOL + F32),
    binary(ops.LogicalXor(), np.logical_xor, BOOL + F32),
    binary(ops.LeftShift(), np.left_shift, ("int8", "uint32", "int64")),
    binary(ops.RightShift(), np.right_shift, ("int8", "uint32", "int64")),
    binary(ops.BitwiseAnd(), np.bitwise_and, BOOL + INTEGERS),
    binary(ops.BitwiseOr(), np.bitwise_or, ("bool", "int16", "uint32")),
    binary(ops.BitwiseXor(), np.bitwise_xor, ("bool", "int8", "uint64")),
    row(ops.Select(), np.where, sample((3, 1), "bool"), values(3, 5), values(5), dtypes=WIDTHS),
    row(ops.AddN(), lambda x, y, z: x + y + z, [values(3, 5)] * 3, dtypes=FEW, ulps=0),
    row(ops.AccumulateNV2(), np.add, [values(3, 5)] * 2),
    row(
        ops.Lerp(),
        lambda x, y, w: x + w * (y - x),
        values(3, 5),
        values(5),
        values(),
        dtypes=("float16", "float32"),
    ),
    row(
        ops.Addcmul(),
        lambda x, a, b, v: x + v * (a * b),
        *[values(3, 5)] * 3,
        values(1),
        dtypes=FEW,
    ),
    row(ops.Addcdiv(), lambda x, a, b: x + 0.5 * (a / b), *[values(3, 5)] * 3, 0.5),
    assigning(ops.Assign(), lambda x, y: np.broadcast_to(y, x.shape)),
    assigning(ops.AssignAdd(), np.add),
    assigning(ops.AssignSub(), np.subtract),
]
