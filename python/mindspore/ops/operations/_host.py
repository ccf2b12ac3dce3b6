"""Operators between Python values and tensors. They compute nothing, so no graph holds them."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.ops.primitive import Primitive

__all__ = ["DType", "Rank", "ScalarToArray", "ScalarToTensor", "Shape", "Size", "TupleToArray"]


class _HostPrimitive(Primitive):
    def __init__(self) -> None:
        super().__init__(type(self).__name__)

    def _checked(self, value: Any, kind: Any, wording: str) -> Any:
        if not isinstance(value, kind):
            given = type(value).__name__
            raise TypeError(f"{self.name}: 'input_x' is of type {given}; expected {wording}.")
        return value

    def _tensor(self, value: Any) -> Tensor:
        return self._checked(value, Tensor, "a Tensor")  # type: ignore[no-any-return]


class Shape(_HostPrimitive):
    """A tensor's shape, as a tuple."""

    def __call__(self, input_x: Tensor) -> tuple[int, ...]:
        return self._tensor(input_x).shape


class DType(_HostPrimitive):
    """A tensor's dtype."""

    def __call__(self, input_x: Tensor) -> mstype.Type:
        return self._tensor(input_x).dtype


class Rank(_HostPrimitive):
    """How many axes a tensor has."""

    def __call__(self, input_x: Tensor) -> int:
        return self._tensor(input_x).ndim


class Size(_HostPrimitive):
    """How many elements a tensor has."""

    def __call__(self, input_x: Tensor) -> int:
        return self._tensor(input_x).size


class ScalarToTensor(_HostPrimitive):
    """A number as a tensor of rank 0."""

    def __call__(self, input_x: float, dtype: mstype.Type = mstype.float32) -> Tensor:
        return Tensor(self._checked(input_x, int | float, "a number"), dtype)


class ScalarToArray(_HostPrimitive):
    """A number as a tensor of rank 0: int32 for an int, and float32 for a float."""

    def __call__(self, input_x: float) -> Tensor:
        return _in_32_bits(self._checked(input_x, int | float, "a number"))


class TupleToArray(_HostPrimitive):
    """A tuple as a tensor of rank 1: int32 for ints, and float32 for floats."""

    def __call__(self, input_x: tuple[float, ...]) -> Tensor:
        return _in_32_bits(self._checked(input_x, tuple | list | range, "a tuple of numbers"))


def _in_32_bits(data: Any) -> Tensor:
    tensor = Tensor(data)
    return tensor.astype(mstype.int32) if tensor.dtype is mstype.int64 else tensor
