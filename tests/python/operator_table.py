"""Every operator, with the NumPy code that it must agree with."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import oracles
from oracles import precisely, widened
from support import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    boxes,
    extremes,
    sample,
)

import mindspore as ms
from mindspore import ops

FEW = ("int32", "uint8", "float16", "float32")
WIDTHS = ("bool", "bfloat16", "float32", "int64", "complex128")
F32 = ("float32",)


class Row(NamedTuple):
    """`call(operator, *tensors)` is `oracle(*arrays)`, for the arrays `inputs(dtype)`."""

    operator: ops.Primitive
    oracle: Callable
    dtypes: tuple[str, ...]
    inputs: Callable
    call: Callable = lambda operator, *inputs: operator(*inputs)
    ulps: int = 0


def each_extreme(dtype):
    return [extremes(dtype)]


def each_pair(dtype):
    return [extremes(dtype)[:, None], extremes(dtype)]


def shaped(*shapes):
    return lambda dtype: [sample(shape, dtype, seed) for seed, shape in enumerate(shapes)]


def given(*constants):
    """Passes these after the tensors."""
    return lambda operator, *inputs: operator(*inputs, *constants)


def as_tuple(operator, *inputs):
    return operator(inputs)


def unary(operator, oracle, dtypes, ulps=0):
    return Row(operator, widened(oracle), dtypes, each_extreme, ulps=ulps)


def function(operator, oracle):
    return Row(operator, precisely(oracle), FLOATS, each_extreme, ulps=4)


def binary(operator, oracle, dtypes, ulps=0):
    return Row(operator, widened(oracle), dtypes, each_pair, ulps=ulps)


def on_block(operator, oracle, *constants, dtypes=F32, ulps=0):
    return Row(operator, oracle, dtypes, shaped((3, 5, 7)), given(*constants), ulps)


def complex_of(x, y):
    return np.stack(np.broadcast_arrays(x, y), -1).view(np.result_type(x, np.complex64))[..., 0]


def assigning(operator, oracle):
    def call(operator, x, value):
        variable = x.copy()
        return operator(variable, value), variable

    return Row(
        operator, lambda x, y: (oracle(x, y),) * 2, FEW[:2] + F32, shaped((3, 5), (5,)), call
    )


UNARY = [
    unary(ops.Identity(), np.copy, WIDTHS),
    unary(ops.StopGradient(), np.copy, F32),
    unary(ops.Neg(), np.negative, NUMBERS),
    unary(ops.Abs(), np.abs, REALS),
    unary(ops.Abs(), np.abs, COMPLEX, ulps=2),
    unary(ops.Sign(), np.sign, FEW),
    unary(ops.Square(), np.square, (*FEW, "complex64")),
    unary(ops.Reciprocal(), lambda x: oracles.divide(np.ones_like(x), x), FEW),
    unary(ops.Sqrt(), np.sqrt, FLOATS),
    function(ops.Rsqrt(), lambda x: 1 / np.sqrt(x)),
    function(ops.Exp(), np.exp),
    function(ops.Expm1(), np.expm1),
    function(ops.Log(), np.log),
    function(ops.Log1p(), np.log1p),
    function(ops.Sin(), np.sin),
    function(ops.Cos(), np.cos),
    function(ops.Tanh(), np.tanh),
    function(ops.Erf(), oracles.erf),
    function(ops.Sigmoid(), lambda x: 1 / (1 + np.exp(-x))),
    unary(ops.ReLU(), lambda x: np.maximum(x, 0), FEW),
    unary(ops.ReLU6(), lambda x: np.clip(x, 0, 6), FEW),
    unary(ops.Floor(), oracles.rounding(np.floor), ("int32", *FLOATS)),
    unary(ops.Ceil(), oracles.rounding(np.ceil), FLOATS),
    unary(ops.Round(), oracles.rounding(np.rint), ("int32", *FLOATS)),
    unary(ops.Rint(), np.rint, F32),
    unary(ops.IsNan(), np.isnan, (*FEW, "complex64")),
    unary(ops.IsInf(), np.isinf, ("int64", *FLOATS)),
    unary(ops.IsFinite(), np.isfinite, ("bool", *FLOATS)),
    unary(ops.LogicalNot(), np.logical_not, BOOL + F32),
    unary(ops.Invert(), np.invert, ("bool", "int8", "uint64")),
    unary(ops.Real(), np.real, COMPLEX + F32),
    unary(ops.Imag(), np.imag, COMPLEX + F32),
    unary(ops.Conj(), np.conj, COMPLEX + F32),
    unary(ops.ZerosLike(), np.zeros_like, WIDTHS),
    unary(ops.OnesLike(), np.ones_like, WIDTHS),
]

BINARY = [
    binary(ops.Add(), np.add, ALL),
    binary(ops.Sub(), np.subtract, (*FEW, "int64", "complex64")),
    binary(ops.Mul(), np.multiply, ALL),
    binary(ops.Div(), oracles.divide, REALS),
    Row(ops.Div(), np.divide, COMPLEX, lambda t: [extremes(t)[:, None], extremes(t)[1:]], ulps=4),
    binary(ops.RealDiv(), oracles.divide, ("int32", "float32")),
    binary(ops.DivNoNan(), lambda x, y: np.where(y == 0, 0, oracles.divide(x, y)), FEW),
    binary(ops.FloorDiv(), oracles.floor_divide, ("int8", "int64", "uint64", "float64", *FEW)),
    binary(ops.Mod(), oracles.mod, ("int64", "float64", *FEW)),
    binary(ops.FloorMod(), oracles.floor_mod, ("int8", "int64", "uint64", "float64", *FEW)),
    binary(ops.Pow(), oracles.power, ("int8", "int64", "float64", *FEW), ulps=4),
    binary(ops.Maximum(), np.maximum, BOOL + REALS),
    binary(ops.Minimum(), np.minimum, ("uint64", "float64", *FEW)),
    binary(ops.SquaredDifference(), lambda x, y: np.square(x - y), ("int32", "float32")),
    binary(ops.Complex(), complex_of, ("float32", "float64")),
    binary(ops.Equal(), np.equal, ALL),
    binary(ops.NotEqual(), np.not_equal, (*FEW, "complex128")),
    binary(ops.Less(), np.less, BOOL + REALS),
    binary(ops.LessEqual(), np.less_equal, FEW),
    binary(ops.Greater(), np.greater, ("uint64", "float32")),
    binary(ops.GreaterEqual(), np.greater_equal, ("int8", "float32")),
    binary(ops.LogicalAnd(), np.logical_and, BOOL + F32),
    binary(ops.LogicalOr(), np.logical_or, BOOL + F32),
    binary(ops.BitwiseAnd(), np.bitwise_and, BOOL + INTEGERS),
    binary(ops.BitwiseOr(), np.bitwise_or, ("bool", "int16", "uint32")),
    binary(ops.BitwiseXor(), np.bitwise_xor, ("bool", "int8", "uint64")),
]

REDUCTIONS = [
    on_block(ops.ReduceSum(), lambda x: oracles.total(x, 1), 1, dtypes=NUMBERS),
    on_block(ops.ReduceSum(), oracles.total, dtypes=FEW),
    on_block(ops.ReduceSum(True), lambda x: oracles.total(x, (0, 2), True), (-1, 0, 2)),
    on_block(ops.ReduceProd(), widened(lambda x: x.prod(0, x.dtype)), 0, dtypes=FEW + COMPLEX),
    on_block(ops.ReduceMean(), lambda x: oracles.mean(x, 2), 2, dtypes=FEW + COMPLEX, ulps=2),
    on_block(ops.ReduceMax(), widened(lambda x: x.max(-1)), -1, dtypes=BOOL + REALS),
    on_block(ops.ReduceMin(), widened(lambda x: x.min((0, 1))), [0, 1], dtypes=FEW),
    on_block(ops.ReduceAll(), lambda x: x.all(0), 0, dtypes=BOOL),
    on_block(ops.ReduceAny(), lambda x: x.any(0), 0, dtypes=BOOL),
    on_block(ops.ArgMaxWithValue(1), lambda x: oracles.best(np.argmax, x, 1), dtypes=BOOL + REALS),
    on_block(
        ops.ArgMinWithValue(-1, True), lambda x: oracles.best(np.argmin, x, 2, True), dtypes=FEW
    ),
    on_block(ops.Argmax(), lambda x: x.argmax(-1).astype(np.int32)),
    on_block(ops.Argmin(0, ms.int64), lambda x: x.argmin(0)),
]

MOVEMENTS = [
    on_block(ops.Reshape(), lambda x: x.reshape(7, 15), (7, -1)),
    on_block(ops.Flatten(), lambda x: x.reshape(3, 35)),
    on_block(ops.ExpandDims(), lambda x: x[..., None], -1),
    Row(ops.Squeeze(), np.squeeze, F32, shaped((1, 3, 1))),
    Row(ops.Squeeze((0,)), lambda x: x[0], F32, shaped((1, 3, 1))),
    on_block(ops.Transpose(), lambda x: x.transpose(2, 0, 1), (-1, 0, 1), dtypes=WIDTHS),
    on_block(ops.BroadcastTo((2, -1, 5, 7)), lambda x: np.stack([x, x])),
    on_block(ops.Tile(), lambda x: np.tile(x, (2, 1, 1, 3)), (2, 1, 1, 3)),
    on_block(ops.Tile(), lambda x: np.tile(x, (0, 2)), (0, 2)),
    on_block(ops.ReverseV2((0, -1)), lambda x: x[::-1, :, ::-1], dtypes=WIDTHS),
    on_block(ops.Slice(), lambda x: x[1:, 0:2, 3:3], (1, 0, 3), (-1, 2, 0)),
    on_block(ops.Slice(), lambda x: x[1:, 0:2, 3:6], (1, 0, 3), (-1, 2, 3)),
    on_block(ops.StridedSlice(), lambda x: x[0:9:2, 4:0:-3], (0, 4), (9, 0), (2, -3)),
    on_block(
        ops.StridedSlice(
            begin_mask=8, end_mask=8, ellipsis_mask=4, new_axis_mask=2, shrink_axis_mask=1
        ),
        lambda x: x[1, None, ..., ::2],
        *[(1, 0, 0, 3), (2, 0, 0, 4), (1, 1, 1, 2)],
    ),
    Row(
        ops.Gather(),
        lambda x, i: np.concatenate([x, np.zeros_like(x)], 1)[:, [[4, 0, 4], [5, 5, 0]]],
        WIDTHS,
        lambda t: [sample((3, 5, 2), t), np.array([[4, 0, -1], [5, -6, -5]], np.int32)],
        given(1),
    ),
    Row(
        ops.Concat(1),
        lambda *x: np.concatenate(x, 1),
        ALL,
        shaped((3, 2), (3, 0), (3, 5)),
        as_tuple,
    ),
    Row(ops.Stack(-1), lambda *x: np.stack(x, -1), WIDTHS, shaped((3, 5), (3, 5)), as_tuple),
    Row(ops.Stack(), lambda *x: np.stack(x), F32, shaped((), ()), as_tuple),
    on_block(ops.Unstack(1), lambda x: tuple(x.swapaxes(0, 1)), dtypes=WIDTHS),
    Row(ops.Split(1, 3), lambda x: tuple(np.split(x, 3, 1)), F32, shaped((2, 6))),
]

OTHERS = [
    Row(ops.IOU(), oracles.overlap, FLOATS[:3], lambda t: [boxes(9, t), boxes(5, t, 1)], ulps=2),
    Row(
        ops.CheckValid(),
        oracles.inside,
        ("uint8", "int16", "int64", *FLOATS),
        lambda t: [(boxes(41) // 3).astype(t), np.array([50, 70, 2], t)],
    ),
    Row(
        ops.Select(), np.where, WIDTHS, lambda t: [sample((3, 1), "bool"), *shaped((3, 5), (5,))(t)]
    ),
    Row(ops.AddN(), lambda x, y, z: x + y + z, FEW, shaped((3, 5), (3, 5), (3, 5)), as_tuple),
    on_block(ops.Cast(), lambda x: x.astype(np.int8), ms.int8),
    assigning(ops.Assign(), lambda x, y: np.broadcast_to(y, x.shape)),
    assigning(ops.AssignAdd(), np.add),
    assigning(ops.AssignSub(), np.subtract),
    Row(ops.Zeros(), lambda: np.zeros((2, 3), np.int16), F32, shaped(), given((2, 3), ms.int16)),
    Row(ops.Ones(), lambda: np.ones(3, np.float16), F32, shaped(), given(3, ms.float16)),
    Row(ops.Fill(), lambda: np.full((2, 1), 2.5), F32, shaped(), given(ms.float64, (2, 1), 2.5)),
    on_block(ops.Shape(), np.shape),
    on_block(ops.Rank(), np.ndim),
    on_block(ops.Size(), np.size),
    on_block(ops.DType(), lambda x: ms.float32),
    Row(ops.ScalarToTensor(), lambda: np.int8(3), F32, shaped(), given(3, ms.int8)),
    Row(ops.ScalarToArray(), lambda: np.float32(0.5), F32, shaped(), given(0.5)),
    Row(ops.TupleToArray(), lambda: np.array([1, 2], np.int32), F32, shaped(), given((1, 2))),
]

TABLE = UNARY + BINARY + REDUCTIONS + MOVEMENTS + OTHERS
