"""Operators that take a CSRTensor. Each is one of its methods."""

from typing import Any

from mindspore.common._checks import require_type
from mindspore.common.sparse_tensor import CSRTensor
from mindspore.common.tensor import Tensor
from mindspore.ops.operations._host import _HostPrimitive

__all__ = ["CSRMV", "CSRDiv", "CSRMul", "CSRReduceSum"]


class _OfMatrix(_HostPrimitive):
    def _matrix(self, given: Any) -> CSRTensor:
        require_type(self.name, CSRTensor, "a CSRTensor", sparse_tensor=given)
        return given  # type: ignore[no-any-return]


class CSRReduceSum(_OfMatrix):
    """The dense sums along `axis`, which stays with extent 1."""

    def __call__(self, sparse_tensor: CSRTensor, axis: int) -> Tensor:
        return self._matrix(sparse_tensor).sum(axis)


class CSRMV(_OfMatrix):
    """The product with a dense matrix of one column."""

    def __call__(self, sparse_tensor: CSRTensor, dense_tensor: Tensor) -> Tensor:
        return self._matrix(sparse_tensor).mv(dense_tensor)


class CSRMul(_OfMatrix):
    """The values of `sparse_tensor * dense_tensor`."""

    def __call__(self, sparse_tensor: CSRTensor, dense_tensor: Tensor) -> Tensor:
        return (self._matrix(sparse_tensor) * dense_tensor).values


class CSRDiv(_OfMatrix):
    """The values of `sparse_tensor / dense_tensor`."""

    def __call__(self, sparse_tensor: CSRTensor, dense_tensor: Tensor) -> Tensor:
        return (self._matrix(sparse_tensor) / dense_tensor).values
