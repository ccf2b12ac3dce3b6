"""Layers that treat the last two axes as a matrix."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.ops import functional as F  # noqa: N812
from mindspore.ops import operations as P  # noqa: N812

__all__ = [
    "MatDet",
    "MatInverse",
    "MatMul",
    "MatrixDiag",
    "MatrixDiagPart",
    "MatrixSetDiag",
    "SparseTensorDenseMatmul",
    "SparseToDense",
    "Tril",
    "Triu",
]


def _on_diagonal(rows: int, columns: int) -> Any:
    return P.Eye()(rows, columns, mstype.bool_)


def _as_matrix(x: Tensor) -> Any:
    return F.tile(x, (len(x), 1)) if x.ndim == 1 else x


class Tril(Layer):
    """Has zeros above diagonal `k`. A vector counts as each row of a square matrix."""

    def construct(self, x: Tensor, k: int = 0) -> Any:
        return P.Tril(k)(_as_matrix(x))


class Triu(Layer):
    """Has zeros below diagonal `k`. A vector counts as each row of a square matrix."""

    def construct(self, x: Tensor, k: int = 0) -> Any:
        return P.Triu(k)(_as_matrix(x))


class MatrixDiag(Layer):
    """Makes each vector along the last axis the diagonal of a matrix."""

    def construct(self, input_x: Tensor) -> Any:
        size, zero = input_x.shape[-1], F.zeros((), input_x.dtype)
        return F.select(_on_diagonal(size, size), input_x[..., None], zero)


class MatrixDiagPart(Layer):
    """The main diagonal."""

    def construct(self, input_x: Tensor) -> Any:
        *batch, rows, columns = input_x.shape
        return input_x.reshape(*batch, rows * columns)[..., : columns * columns : columns + 1]


class MatrixSetDiag(Layer):
    """Replaces the main diagonal."""

    def construct(self, input_x: Tensor, diagonal: Tensor) -> Any:
        *batch, rows, columns = input_x.shape
        self._check.choice("diagonal.shape", diagonal.shape, (*batch, min(rows, columns)))
        spread = diagonal[..., None] if rows <= columns else diagonal[..., None, :]
        return F.select(_on_diagonal(rows, columns), spread, input_x)


class MatMul(Layer):
    """`ops.matmul`, with either matrix transposed first."""

    _shown = ("transpose_x1", "transpose_x2")

    def __init__(self, transpose_x1: bool = False, transpose_x2: bool = False) -> None:
        super().__init__()
        self.transpose_x1 = self._check.flag("transpose_x1", transpose_x1)
        self.transpose_x2 = self._check.flag("transpose_x2", transpose_x2)

    def construct(self, x1: Tensor, x2: Tensor) -> Any:
        operands = (x1, self.transpose_x1), (x2, self.transpose_x2)
        return ops.matmul(
            *(x.swapaxes(-1, -2) if flag and x.ndim > 1 else x for x, flag in operands)
        )


class MatInverse(Layer):
    """The inverse."""

    def construct(self, a: Tensor) -> Any:
        return P.MatrixInverse()(a)


class MatDet(Layer):
    """The determinant."""

    def construct(self, a: Tensor) -> Any:
        return P.MatrixDeterminant()(a)


class SparseToDense(Layer):
    """The dense tensor for a COOTensor."""

    def construct(self, sparse_tensor: Any) -> Any:
        return P.SparseToDense()(sparse_tensor.indices, sparse_tensor.values, sparse_tensor.shape)


class SparseTensorDenseMatmul(Layer):
    """A matrix that is given by its entries, times a dense one. Either may be transposed first."""

    def __init__(self, adjoint_st: bool = False, adjoint_dt: bool = False) -> None:
        super().__init__()
        self.sparse_dense_matmul = P.SparseTensorDenseMatmul(adjoint_st, adjoint_dt)

    def construct(
        self, indices: Tensor, values: Tensor, sparse_shape: tuple[int, int], dense: Tensor
    ) -> Any:
        return self.sparse_dense_matmul(indices, values, sparse_shape, dense)
