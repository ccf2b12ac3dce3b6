"""Linear algebra on the last two axes. ONNX has none, so each is a scan over the columns."""

import math

from mindspore.train._onnx._graph import Value
from mindspore.train._onnx._movement import along, concatenate, coordinates, spliced, transpose


def _line(x: Value, axis: int, index: Value) -> Value:
    """A row or a column, which keeps its axis."""
    axis += len(x.shape)
    return x.emit("Gather", index.reshape([1]), shape=spliced(x.shape, axis, 1), axis=axis)


def _indices(a: Value) -> tuple[Value, Value]:
    """Of the rows, as a column and as a vector."""
    rows = coordinates(a.graph, a.shape, len(a.shape) - 2)
    return rows, rows.reshape([rows.size])


def _swap(m: Value, rows: Value, one: Value, other: Value) -> Value:
    order = rows.equals(one).where(other, rows.equals(other).where(one, rows))
    return m.emit("GatherElements", order.expand(m.shape), axis=-2)


def _eliminated(matrix: Value, skips_zeros: bool) -> list[Value]:
    """Gauss and Jordan's, with partial pivoting. Also the pivots, each negated if rows swapped."""
    rows, turns = _indices(matrix)

    def turn(m: Value, j: Value) -> list[Value]:
        sizes = (rows < j).where(-1, abs(_line(m, -1, j)))
        best = sizes.emit("ArgMax", dtype="int64", shape=(*m.shape[:-2], 1, 1), axis=-2)
        m = _swap(m, rows, j, best)
        row = _line(m, -2, j)
        pivot = _line(row, -1, j)
        row /= pivot.equals(0).where(1, pivot) if skips_zeros else pivot
        cleared = rows.equals(j).where(row, m - _line(m, -1, j) * row)
        return [cleared, best.equals(j).where(pivot, -pivot)]

    return matrix.graph.scan([matrix], [turns], turn)


def solve(a: Value, b: Value) -> Value:
    last = len(a.shape) - 1
    solved, _ = _eliminated(concatenate([a, b], last), skips_zeros=False)
    return along(solved, last, a.shape[last], b.shape[last])


def swapped(partners: Value, b: Value) -> Value:
    rows, turns = _indices(b)

    def turn(m: Value, j: Value) -> list[Value]:
        other = _line(partners, -2, j).cast("int64") - 1
        return [_swap(m, rows, j, (~(other < 0) & (other < rows.size)).where(other, j))]

    return b.graph.scan([b], [turns], turn)[0]


def determinant(a: Value) -> list[Value]:
    """It, its sign and the logarithm of its magnitude."""
    shape = *a.shape[:-2], 1, 1
    pivots = _eliminated(a, True)[1] if a.size else a.graph.full(1, a.dtype, (1, *shape))
    terms = pivots, pivots.emit("Sign"), abs(pivots).emit("Log")
    return [
        x.emit(op, [0], shape=shape, keepdims=0)
        for x, op in zip(terms, ("ReduceProd", "ReduceProd", "ReduceSum"), strict=True)
    ]


def cholesky(a: Value) -> Value:
    rows, turns = _indices(a)

    def turn(m: Value, j: Value) -> list[Value]:
        column = _line(m, -1, j)
        column = (rows < j).where(0, column / _line(column, -2, j).emit("Sqrt"))
        row = column.reshape((*m.shape[:-2], 1, rows.size))
        return [m - column * row, column.reshape(m.shape[:-1])]

    _, columns = a.graph.scan([a], [turns], turn)
    factor = transpose(columns, [*range(1, len(a.shape)), 0])
    # A pivot that is not positive spoils all those after it.
    last = a.graph.constant(rows.size - 1)
    return (_line(_line(factor, -1, last), -2, last) > 0).where(factor, math.nan)
