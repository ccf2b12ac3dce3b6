"""Products, bands and distances of vectors and matrices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore.common._checks import require, require_tensors
from mindspore.common._methods.products import matmul
from mindspore.common._operators import apply, as_tensor
from mindspore.common.tensor import Tensor
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.function._forwarding import function_of

bmm = function_of("BatchMatMul", "input_x mat2")
outer = ger = P.Ger()
matrix_band_part = P.MatrixBandPart()
renorm = function_of("Renorm", "input_x")
matrix_solve = function_of("MatrixSolve", "matrix rhs")
cdist = function_of("Cdist", "x y")
matrix_determinant = P.MatrixDeterminant()
log_matrix_determinant = P.LogMatrixDeterminant()

_ALIGNMENTS = ("RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT")


def mv(mat: Tensor, vec: Tensor) -> Tensor:
    """A matrix times a vector."""
    require_tensors("mv", mat=mat, vec=vec)
    require("mv", (mat.ndim, vec.ndim) == (2, 1), "a matrix and a vector", mat=mat, vec=vec)
    return matmul(mat, vec)


def addmv(x: Tensor, mat: Tensor, vec: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * x + alpha * mv(mat, vec)`."""
    return beta * x + alpha * mv(mat, vec)


def addr(x: Tensor, vec1: Tensor, vec2: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * x + alpha * outer(vec1, vec2)`."""
    return beta * x + alpha * outer(vec1, vec2)


def baddbmm(x: Tensor, batch1: Tensor, batch2: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * x + alpha * matmul(batch1, batch2)`."""
    return beta * x + alpha * matmul(batch1, batch2)


def kron(x: Tensor, y: Tensor) -> Tensor:
    """The Kronecker product: a copy of `y` for each element of `x`, scaled by it."""
    require_tensors("kron", x=x, y=y)
    rank = max(x.ndim, y.ndim)
    blocks, block = ((1,) * (rank - each.ndim) + each.shape for each in (x, y))
    x = x.reshape([extent for count in blocks for extent in (count, 1)])
    y = y.reshape([extent for count in block for extent in (1, count)])
    return (x * y).reshape([a * b for a, b in zip(blocks, block, strict=True)])


def pdist(x: Tensor, p: float = 2.0) -> Tensor:
    """The distance between each two rows, in the order of the upper triangle."""
    rows, columns = np.triu_indices(x.shape[-2], 1)
    return as_tensor(cdist(x, x, p))[..., rows, columns]


def _limits(k: Any) -> tuple[int, int]:
    low, high = np.ravel(k)[[0, -1]].tolist()
    return low, high


def _band(subject: str, shape: tuple[int, ...], k: Any, align: str) -> tuple[NDArray[Any], ...]:
    """For each place in the packed diagonals, highest first: its row, column, and if it is used.

    `align` says to which end the short diagonals are pushed: those above, and those below.
    """
    require(subject, align in _ALIGNMENTS, f"one of {_ALIGNMENTS}", align=align)
    (low, high), (height, width) = _limits(k), shape[-2:]
    require(subject, -height < low <= high < width, f"diagonals of {shape[-2:]}, in order", k=k)
    offsets = np.arange(high, low - 1, -1)[:, None]
    lengths = np.minimum(height + offsets.clip(max=0), width - offsets.clip(min=0))
    pushed = np.where(offsets >= 0, align.startswith("RIGHT"), align.endswith("RIGHT"))
    steps = np.arange(lengths.max()) - pushed * (lengths.max() - lengths)
    used = (steps >= 0) & (steps < lengths)
    band = (steps - offsets.clip(max=0)) * used, (steps + offsets.clip(min=0)) * used, used
    return tuple(each[0] for each in band) if low == high else band


def matrix_diag_part(
    x: Tensor, k: Any = 0, padding_value: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """The diagonal `k` of each matrix, or those from `k[0]` to `k[1]`."""
    rows, columns, used = _band("matrix_diag_part", x.shape, k, align)
    return x[..., rows, columns].masked_fill(Tensor(~used), padding_value)


def matrix_set_diag(x: Tensor, diagonal: Tensor, k: Any = 0, align: str = "RIGHT_LEFT") -> Tensor:
    """A copy whose `matrix_diag_part` is `diagonal`."""
    rows, columns, used = _band("matrix_set_diag", x.shape, k, align)
    shape = x.shape[:-2] + used.shape
    require("matrix_set_diag", diagonal.shape == shape, f"the shape {shape}", diagonal=diagonal)
    changed = x.copy()
    changed[..., rows[used], columns[used]] = diagonal[..., used]
    return changed


def matrix_diag(
    x: Tensor,
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices whose `matrix_diag_part` is `x`; square, unless an extent is given."""
    low, high = _limits(k)
    least = x.shape[-1] - min(high, 0), x.shape[-1] + max(low, 0)
    given = int(num_rows), int(num_cols)
    extents = [max(least)] * 2 if given == (-1, -1) else np.where(np.equal(given, -1), least, given)
    shape = *x.shape[: -1 if low == high else -2], *extents
    return matrix_set_diag(apply("Fill", x.dtype, shape, padding_value), x, k, align)
