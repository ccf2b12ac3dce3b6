"""Functions of one tensor."""

import numpy as np
import oracles
from support import BOOL, COMPLEX, FLOATS, NUMBERS, REALS

import mindspore as ms
from mindspore import ops
from table.row import (
    F32,
    FEW,
    WIDTHS,
    function,
    on_block,
    unary,
)


def bits_set(x):
    return np.unpackbits(x[:, None].view(np.uint8), axis=1).sum(1, np.uint8)


ROWS = [
    unary(ops.Identity(), np.copy, WIDTHS),
    unary(ops.StopGradient(), np.copy, F32, gradient="it is there to stop it"),
    unary(ops.Neg(), np.negative, NUMBERS),
    unary(ops.Abs(), np.abs, REALS),
    unary(ops.Abs(), np.abs, COMPLEX, ulps=2),
    unary(ops.Sign(), np.sign, FEW),
    unary(ops.Square(), np.square, (*FEW, "complex64")),
    unary(ops.Reciprocal(), lambda x: oracles.divide(np.ones_like(x), x), FEW),
    unary(ops.Inv(), np.reciprocal, F32),
    unary(ops.Sqrt(), np.sqrt, FLOATS, domain=(0.5, 2)),
    function(ops.Rsqrt(), lambda x: 1 / np.sqrt(x), domain=(0.5, 2)),
    function(ops.Exp(), np.exp),
    function(ops.Expm1(), np.expm1),
    function(ops.Log(), np.log, domain=(0.5, 2)),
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
    unary(ops.Trunc(), oracles.rounding(np.trunc), FEW),
    unary(ops.Rint(), np.rint, F32),
    unary(ops.IsNan(), np.isnan, (*FEW, "complex64")),
    unary(ops.IsInf(), np.isinf, ("int64", *FLOATS)),
    unary(ops.IsFinite(), np.isfinite, ("bool", *FLOATS)),
    unary(ops.LogicalNot(), np.logical_not, BOOL + F32),
    unary(ops.Invert(), np.invert, ("bool", "int8", "uint64")),
    unary(ops.PopulationCount(), bits_set, ("int16", "uint8", "int64")),
    unary(ops.Eps(), lambda x: np.full_like(x, 2**-16), F32),
    unary(ops.Real(), np.real, COMPLEX + F32),
    unary(ops.Imag(), np.imag, COMPLEX + F32),
    unary(ops.Conj(), np.conj, COMPLEX + F32),
    unary(ops.ZerosLike(), np.zeros_like, WIDTHS),
    unary(ops.OnesLike(), np.ones_like, WIDTHS),
    on_block(ops.Cast(), lambda x: x.astype(np.int8), ms.int8, loose=("nan",)),
]
