"""Operators between Python values and tensors. Python runs them, so no graph holds them."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import axis_of, require, require_dtype, require_tensors, require_type
from mindspore.common._operators import apply
from mindspore.common.sparse_tensor import Sparse
from mindspore.common.tensor import Tensor
from mindspore.ops.primitive import Primitive

__all__ = [
    "ConcatOffset",
    "ConfusionMatrix",
    "DType",
    "DynamicBroadcastGradientArgs",
    "DynamicShape",
    "ErrorOnDynamicShapeInput",
    "GpuConvertToDynamicShape",
    "InvertPermutation",
    "IsInstance",
    "IsSubClass",
    "Rank",
    "SameTypeShape",
    "ScalarCast",
    "ScalarToArray",
    "ScalarToTensor",
    "Shape",
    "Size",
    "TensorShape",
    "TupleToArray",
]

_TYPES = (mstype.Type, mstype.Kind, mstype.TensorType)


class _HostPrimitive(Primitive):
    def __init__(self, **attributes: Any) -> None:
        super().__init__(type(self).__name__)
        self.attrs.update(attributes)

    def _checked(self, value: Any, kind: Any, wording: str) -> Any:
        if not isinstance(value, kind):
            given = type(value).__name__
            raise TypeError(f"{self.name}: 'input_x' is of type {given}; expected {wording}.")
        return value

    def _tensor(self, value: Any) -> Tensor:
        return self._checked(value, (Tensor, Sparse), "a Tensor")  # type: ignore[no-any-return]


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


class TensorShape(_HostPrimitive):
    """A tensor's shape, as an int64 tensor."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return Tensor(self._tensor(input_x).shape, mstype.int64)


class DynamicShape(TensorShape):
    """The old name of TensorShape."""


class GpuConvertToDynamicShape(_HostPrimitive):
    """The tensor. A graph here is compiled for each shape, so none is unknown to it."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return self._tensor(input_x).copy()


class ErrorOnDynamicShapeInput(GpuConvertToDynamicShape):
    """The tensor, whose shape is always known."""


class SameTypeShape(_HostPrimitive):
    """`input_x`, unless its dtype or its shape differs from that of `input_y`."""

    def __call__(self, input_x: Tensor, input_y: Tensor) -> Tensor:
        require_tensors(self.name, input_x=input_x)
        require_dtype(self.name, (input_x.dtype,), str(input_x.dtype), input_y=input_y)
        same = input_x.shape == input_y.shape
        require(self.name, same, "one shape", input_x=input_x, input_y=input_y)
        return input_x.copy()


class IsSubClass(_HostPrimitive):
    """Whether `sub_type` is `type_`, or one of the types that it stands for."""

    def __call__(self, sub_type: Any, type_: Any) -> bool:
        require_type(self.name, _TYPES, "a type", sub_type=sub_type, type_=type_)
        return mstype.issubclass_(sub_type, type_)


class IsInstance(_HostPrimitive):
    """Whether a value has that type. An int is int64, and a float is float32."""

    def __call__(self, inst: Any, type_: Any) -> bool:
        require_type(self.name, _TYPES, "a type", type_=type_)
        own = mstype.float32 if type(inst) is float else mstype.get_py_obj_dtype(inst)
        return mstype.issubclass_(own, type_)


class ScalarCast(_HostPrimitive):
    """A number, or a tensor of one element, as the Python number that a dtype gives."""

    def __call__(self, input_x: Any, input_y: mstype.Type) -> Any:
        number = self._checked(input_x, int | float | Tensor, "a number")
        return mstype.dtype_to_pytype(mstype._checked(self.name, input_y))(number)


class InvertPermutation(_HostPrimitive):
    """The tuple whose entry `input_x[i]` is i."""

    def __call__(self, input_x: Sequence[int]) -> tuple[int, ...]:
        order = self._checked(input_x, tuple | list, "a tuple or list of ints")
        for entry in order:
            self._checked(entry, int, "a tuple or list of ints")
        places = list(range(len(order)))
        require(self.name, sorted(order) == places, "each of 0, 1, ... once", input_x=order)
        return tuple(sorted(places, key=order.__getitem__))


class DynamicBroadcastGradientArgs(_HostPrimitive):
    """For each of two shapes, the axes of their broadcast on which it has extent 1, or none."""

    def __call__(self, s0: Any, s1: Any) -> tuple[Tensor, Tensor]:
        require_type(self.name, Tensor | tuple | list, "a shape", s0=s0, s1=s1)
        backwards = ([int(extent) for extent in shape][::-1] for shape in (s0, s1))
        pairs = list(zip_longest(*backwards, fillvalue=1))[::-1]
        fits = all(a == b or 1 in (a, b) for a, b in pairs)
        require(self.name, fits, "shapes that broadcast together", s0=s0, s1=s1)
        first, second = ([i for i, pair in enumerate(pairs) if pair[side] == 1] for side in (0, 1))
        return Tensor(first, mstype.int64), Tensor(second, mstype.int64)


class ConcatOffset(_HostPrimitive):
    """For each of `N` tensors, the coordinates at which Concat along `axis` would start it."""

    def __init__(self, N: int = 2, axis: int = 0) -> None:  # noqa: N803
        super().__init__(N=N, axis=axis)

    def __call__(self, input_x: Sequence[Tensor]) -> tuple[tuple[int, ...], ...]:
        parts = self._checked(input_x, tuple | list, "a tuple or list of Tensors")
        offsets, start = [], 0
        for shape in (self._tensor(part).shape for part in parts):
            axis = axis_of(self.name, self.axis, len(shape))
            offsets.append(tuple(start if i == axis else 0 for i in range(len(shape))))
            start += shape[axis]
        return tuple(offsets)


class ConfusionMatrix(_HostPrimitive):
    """Entry (i, j) counts the samples with label i and prediction j, or sums their weights."""

    def __init__(self, num_classes: int, dtype: str = "int32") -> None:
        super().__init__(num_classes=num_classes, dtype=dtype)
        require_type(self.name, int, "an int", num_classes=num_classes)
        self._dtype = mstype._checked(self.name, dtype)

    def __call__(
        self, labels: Tensor, predictions: Tensor, weights: Tensor | None = None
    ) -> Tensor:
        settings = {"num_classes": self.num_classes, "dtype": self._dtype}
        return apply("ConfusionMatrix.counts", labels, predictions, weights, **settings)
