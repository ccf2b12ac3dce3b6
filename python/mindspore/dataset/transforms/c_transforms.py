"""Transforms of arrays."""

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from mindspore._unimplemented import unimplemented_names
from mindspore.common import dtype as mstype
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array, as_array
from mindspore.dataset.transforms._base import StackTransform, Transform, ValueTransform, padded
from mindspore.dataset.transforms._compose import Compose, RandomApply, RandomChoice

__all__ = [
    "Compose",
    "Concatenate",
    "Duplicate",
    "Fill",
    "Mask",
    "OneHot",
    "PadEnd",
    "RandomApply",
    "RandomChoice",
    "Relational",
    "Slice",
    "TypeCast",
]
__getattr__ = unimplemented_names(__name__, "Plugin Unique")


class TypeCast(StackTransform):
    """Casts to `data_type`."""

    def __init__(self, data_type: Any) -> None:
        self.data_type = mstype._checked(type(self).__name__, data_type).numpy

    def _apply_stack(self, stack: Array) -> Array:
        return stack.astype(self.data_type)


class OneHot(StackTransform):
    """A label, or a vector of labels, as one-hot vectors of the same dtype."""

    def __init__(self, num_classes: int) -> None:
        self.num_classes = Check(self).integer("num_classes", num_classes, 1)

    def _encode(self, labels: Array) -> Array:
        if labels.dtype.kind not in "iu":
            self._refuse(f"is {labels.dtype}", "integers")
        if len(outside := labels[(labels < 0) | (labels >= self.num_classes)]):
            self._refuse(f"holds {outside[0]}", f"0 to {self.num_classes - 1}")
        return np.equal(labels[..., None], np.arange(self.num_classes)).astype(labels.dtype)

    def _apply_stack(self, stack: Array) -> Array:
        single = tuple(axis for axis in range(1, stack.ndim) if stack.shape[axis] == 1)
        return self._encode(stack.squeeze(single))


class Fill(ValueTransform):
    """Replaces every element."""

    def __init__(self, fill_value: Any) -> None:
        self.fill_value = as_array(fill_value)

    def _apply(self, value: Array) -> Array:
        return np.full(
            value.shape, self.fill_value, None if value.dtype.kind == "S" else value.dtype
        )


class Slice(ValueTransform):
    """For each axis an index, a list of them, a slice, or None or `...` for all. The rank stays."""

    def __init__(self, *slices: Any) -> None:
        self.slices = slices

    def _apply(self, value: Array) -> Array:
        if len(self.slices) > value.ndim:
            self._refuse(f"has shape {value.shape}", f"rank {len(self.slices)} or more")
        for axis, chosen in enumerate(self.slices):
            if chosen is not None and chosen is not Ellipsis and chosen is not True:
                value = value.take(np.atleast_1d(np.arange(value.shape[axis])[chosen]), axis)
        return value


class Relational(enum.IntEnum):
    EQ = 0
    NE = 1
    GT = 2
    GE = 3
    LT = 4
    LE = 5


class Mask(StackTransform):
    """Compares each element with `constant`."""

    def __init__(self, operator: Relational, constant: Any, dtype: Any = mstype.bool_) -> None:
        self.operator = Check(self).instance("operator", operator, Relational)
        self.constant = as_array(constant)
        self.dtype = mstype._checked("Mask", dtype).numpy

    def _apply_stack(self, stack: Array) -> Array:
        if (stack.dtype.kind == "S") != (self.constant.dtype.kind == "S"):
            self._refuse(f"is {stack.dtype}", f"something to compare with {self.constant}")
        constant = self.constant.astype(stack.dtype) if stack.dtype.kind == "f" else self.constant
        compare = getattr(stack, f"__{self.operator.name.lower()}__")
        return np.asarray(compare(constant), self.dtype)


class PadEnd(ValueTransform):
    """Cuts or pads each axis at its end. An extent of None leaves the axis as it is."""

    def __init__(self, pad_shape: Sequence[int | None], pad_value: Any = None) -> None:
        self.pad_shape = Check(self).sequence("pad_shape", pad_shape)
        self.pad_value = pad_value

    def _apply(self, value: Array) -> Array:
        if value.ndim != len(self.pad_shape):
            self._refuse(f"has shape {value.shape}", f"rank {len(self.pad_shape)}")
        pairs = zip(self.pad_shape, value.shape, strict=True)
        return padded(value, [own if new is None else new for new, own in pairs], self.pad_value)


class Concatenate(Transform):
    """Joins the vectors of all input columns into one, between `prepend` and `append`."""

    def __init__(
        self, axis: int = 0, prepend: Array | None = None, append: Array | None = None
    ) -> None:
        self.axis = Check(self).choice("axis", axis, (0, -1))
        self.prepend, self.append = prepend, append

    def __call__(self, *values: Any) -> Array:
        parts = [as_array(x) for x in (self.prepend, *values, self.append) if x is not None]
        if any(part.ndim != 1 for part in parts):
            self._refuse(f"has shapes {[part.shape for part in parts]}", "vectors")
        return np.concatenate(parts)


class Duplicate(Transform):
    """Makes two columns of one."""

    def __call__(self, *values: Any) -> tuple[Array, Array]:
        if len(values) != 1:
            self._refuse(f"has {len(values)} columns", "one")
        value = as_array(values[0])
        return value, value.copy()
