"""Tensors that store only some entries. Each is a few dense tensors and a shape."""

from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

from mindspore.common import dtype as mstype
from mindspore.common._checks import axis_of, require, require_dtype, require_tensors, require_type
from mindspore.common._operators import apply, apply_all
from mindspore.common.tensor import Tensor

__all__ = ["COOTensor", "CSRTensor", "RowTensor", "SparseTensor"]

_Self = TypeVar("_Self", bound="Sparse")
_Shape = tuple[int, ...]
_INDEX_TYPES = (mstype.int16, mstype.int32, mstype.int64)


class Sparse:
    """What they have in common. No gradient flows through the tensors that place the values."""

    # The names of those tensors, in the constructor's order.
    _PLACES: ClassVar[tuple[str, ...]] = ("indices",)
    indices: Tensor
    values: Tensor
    shape: _Shape

    def _take(self, *parts: Any) -> None:
        """From the constructor's arguments, after the checks that all kinds share."""
        *places, values, shape = parts
        subject = type(self).__name__
        named = dict(zip(self._PLACES, places, strict=True))
        require_dtype(subject, _INDEX_TYPES, "Int16, Int32 or Int64", **named)
        require_tensors(subject, values=values)
        require_type(subject, tuple, "a tuple of ints", shape=shape)
        for extent in shape:
            require_type(subject, int, "a tuple of ints", shape=extent)
        require(subject, min(shape, default=0) > 0, "extents of 1 or more", shape=shape)
        vars(self).update({name: apply("StopGradient", x) for name, x in named.items()})
        self.values, self.shape = values, shape

    def _adopt(self, other: Any, *parts: Any) -> None:
        subject = type(self).__name__
        if not isinstance(other, type(self)) or any(part is not None for part in parts):
            given = type(other).__name__
            raise TypeError(f"{subject}: got a {given} to copy; expected a {subject}, and no more.")
        vars(self).update(vars(other))

    @classmethod
    def _make(cls: type[_Self], parts: Iterable[Any]) -> _Self:
        """Undoes `to_tuple`, with no checks."""
        made = cls.__new__(cls)
        vars(made).update(zip((*cls._PLACES, "values", "shape"), parts, strict=True))
        return made

    def to_tuple(self) -> tuple[Any, ...]:
        """The constructor's arguments."""
        return *(getattr(self, name) for name in self._PLACES), self.values, self.shape

    def _with_values(self: _Self, values: Tensor) -> _Self:
        return self._make((*self.to_tuple()[:-2], values, self.shape))

    @property
    def dense_shape(self) -> _Shape:
        return self.shape

    @property
    def dtype(self) -> mstype.Type:
        return self.values.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        """How many values are stored."""
        return self.values.size

    @property
    def itemsize(self) -> int:
        return self.values.itemsize

    def to_dense(self) -> Tensor:
        raise NotImplementedError

    def copy(self: _Self) -> _Self:
        return self._with_values(self.values.copy())

    def astype(self: _Self, dtype: Any) -> _Self:
        return self._with_values(self.values.astype(dtype))

    def abs(self: _Self) -> _Self:
        return self._with_values(self.values.abs())

    def __neg__(self: _Self) -> _Self:
        return self._with_values(-self.values)

    def __repr__(self) -> str:
        parts = ", ".join(f"{name}={getattr(self, name)!r}" for name in (*self._PLACES, "values"))
        return f"{type(self).__name__}(shape={list(self.shape)}, dtype={self.dtype}, {parts})"


class RowTensor(Sparse):
    """A tensor of `dense_shape` whose rows `indices` are `values`. Repeated rows add up."""

    def __init__(self, indices: Tensor, values: Tensor, dense_shape: _Shape) -> None:
        self._take(indices, values, dense_shape)
        if indices.ndim != 1 or values.shape != indices.shape + dense_shape[1:]:
            raise TypeError(
                f"RowTensor: 'indices' has shape {indices.shape} and 'values' {values.shape}; "
                f"expected a row of the shape {dense_shape} for each index in a vector."
            )

    def to_dense(self) -> Tensor:
        return apply("UnsortedSegmentSum", self.values, self.indices, self.shape[0])


class COOTensor(Sparse):
    """A tensor with `values[i]` at the coordinates `indices[i]`. Repeated ones add up.

    In eager mode, a coordinate out of range raises. In a graph, its entry is skipped.
    """

    def __init__(
        self, indices: Any = None, values: Any = None, shape: Any = None, coo_tensor: Any = None
    ) -> None:
        if coo_tensor is not None:
            self._adopt(coo_tensor, indices, values, shape)
            return
        self._take(indices, values, shape)
        subject = type(self).__name__
        fits = values.ndim == 1 and indices.shape == (values.size, len(shape))
        expected = f"a row of {len(shape)} coordinates for each value in a vector"
        require(subject, fits, expected, indices=indices, values=values)
        if not indices._is_traced and ((indices < 0) | (indices >= Tensor(shape))).any():
            raise ValueError(f"{subject}: an index is out of range; expected all within {shape}.")

    def to_dense(self) -> Tensor:
        return apply("ScatterNd", self.indices, self.values, self.shape)

    def to_csr(self) -> "CSRTensor":
        """Within a row, the entries keep their order."""
        require("to_csr", self.ndim == 2, "a matrix", shape=self.shape)  # noqa: PLR2004
        rows, order = apply_all("Sort", self.indices[:, 0])
        indptr = apply("COO2CSR", rows, self.shape[0])
        return CSRTensor(indptr, self.indices[order, 1], self.values[order], self.shape)

    def coalesce(self) -> "COOTensor":
        """With the coordinates in order, and none twice."""
        *parts, count = apply_all("Coalesce.padded", self.indices.T, self.values, self.shape)
        return self._make((*(part.T[: int(count)] for part in parts), self.shape))


class SparseTensor(COOTensor):
    """The old name of COOTensor."""

    def __init__(
        self,
        indices: Tensor,
        values: Tensor,
        dense_shape: _Shape | None = None,
        shape: _Shape | None = None,
    ) -> None:
        super().__init__(indices, values, shape or dense_shape)


class CSRTensor(Sparse):
    """A matrix whose row i has the entries from `indptr[i]` to before `indptr[i + 1]`.

    Each has its column in `indices` and its value in `values`.
    """

    _PLACES = ("indptr", "indices")
    indptr: Tensor

    def __init__(
        self,
        indptr: Any = None,
        indices: Any = None,
        values: Any = None,
        shape: Any = None,
        csr_tensor: Any = None,
    ) -> None:
        if csr_tensor is not None:
            self._adopt(csr_tensor, indptr, indices, values, shape)
            return
        self._take(indptr, indices, values, shape)
        rows, *columns = shape
        require("CSRTensor", len(columns) == 1, "two extents", shape=shape)
        require("CSRTensor", indptr.shape == (rows + 1,), f"({rows + 1},)", indptr=indptr)
        fits = indices.shape == values.shape == (values.size,) and values.size <= rows * columns[0]
        expected = f"vectors of one length that fit the shape {shape}"
        require("CSRTensor", fits, expected, indices=indices, values=values)

    def _rows(self) -> Tensor:
        return apply("CSR2COO", self.indptr, self.size).astype(self.indices.dtype)

    def to_coo(self) -> COOTensor:
        indices = apply("Stack", (self._rows(), self.indices), axis=1)
        return COOTensor._make((indices, self.values, self.shape))

    def to_dense(self) -> Tensor:
        return self.to_coo().to_dense()

    def mm(self, dense_matrix: Tensor) -> Tensor:
        """The matrix product, which is dense."""
        return apply("SparseTensorDenseMatmul", *self.to_coo().to_tuple(), dense_matrix)

    def mv(self, dense_vector: Tensor) -> Tensor:
        """The product with a matrix of one column."""
        return self.mm(dense_vector)

    def sum(self, axis: int) -> Tensor:
        """The dense sums along `axis`, which stays with extent 1."""
        axis = axis_of("CSRReduceSum", axis, self.ndim)
        segments = self._rows() if axis else self.indices
        sums = apply("UnsortedSegmentSum", self.values, segments, self.shape[1 - axis])
        return sums.expand_dims(axis)

    def _beside(self, other: Any) -> Any:
        """A number, or the elements of a dense tensor at the entries."""
        if isinstance(other, int | float):
            return other
        return apply("CSRGather", self.indptr, self.indices, other, self.shape)

    def __mul__(self, other: Any) -> "CSRTensor":
        return self._with_values(self.values * self._beside(other))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "CSRTensor":
        return self._with_values(self.values / self._beside(other))
