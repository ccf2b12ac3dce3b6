"""Matrix products of any rank, and contractions, on `MatMul` and `BatchMatMul`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import require, require_tensors
from mindspore.common._operators import apply

if TYPE_CHECKING:
    from mindspore.common.tensor import Tensor


def matmul(x1: Tensor, x2: Tensor, dtype: Any = None) -> Tensor:
    """The product by NumPy's rules: leading axes broadcast, and a vector is a row or a column.

    Operands of different dtypes are multiplied in float32.
    """
    require_tensors("matmul", x1=x1, x2=x2)
    if x1.dtype is not x2.dtype:
        x1, x2 = x1.astype(mstype.float32), x2.astype(mstype.float32)
    fits = x1.ndim > 0 and x1.shape[-1:] == x2.shape[-2:][:1]
    require("matmul", fits, "as many columns in the first as rows in the second", x1=x1, x2=x2)
    if x1.ndim == x2.ndim == 2:  # noqa: PLR2004
        product = apply("MatMul", x1, x2)
    elif x2.shape[:-2] == ():
        product = contract("matmul", x1, x2, [x1.ndim - 1], [0])
    elif x1.ndim == 1:
        product = apply("BatchMatMul", x1.expand_dims(0), x2).squeeze(-2)
    else:
        product = apply("BatchMatMul", x1, x2)
    return product if dtype is None else product.astype(dtype)


def contract(
    subject: str, x1: Tensor, x2: Tensor, axes1: Sequence[int], axes2: Sequence[int], batch: int = 0
) -> Tensor:
    """Sums products over paired axes. The first `batch` axes are shared, and the others follow."""

    def as_matrices(x: Tensor, axes: Sequence[int]) -> tuple[Tensor, list[int]]:
        free = [axis for axis in range(batch, x.ndim) if axis not in axes]
        kept = [x.shape[axis] for axis in free]
        shape = *x.shape[:batch], math.prod(kept), math.prod(x.shape[axis] for axis in axes)
        return x.transpose([*range(batch), *free, *axes]).reshape(shape), kept

    paired = [x1.shape[axis] for axis in (*range(batch), *axes1)]
    fits = paired == [x2.shape[axis] for axis in (*range(batch), *axes2)]
    require(subject, fits, f"equal extents on the axes {axes1} and {axes2}", x1=x1, x2=x2)
    (left, rows), (right, columns) = as_matrices(x1, axes1), as_matrices(x2, axes2)
    product = apply("BatchMatMul" if batch else "MatMul", left, right, transpose_b=True)
    return product.reshape([*x1.shape[:batch], *rows, *columns])
