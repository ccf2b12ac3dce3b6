"""Operators whose results have a size that depends on the data.

Each reads that size as a Python int, which in a graph becomes a guard.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mindspore import context
from mindspore.common import dtype as mstype
from mindspore.common._checks import require, require_dtype, require_tensors, require_type
from mindspore.common._operators import apply, apply_all
from mindspore.common.tensor import Tensor
from mindspore.ops.operations._host import _HostPrimitive

__all__ = [
    "Coalesce",
    "DynamicStitch",
    "MaskedSelect",
    "NonZero",
    "Range",
    "Unique",
]


class Unique(_HostPrimitive):
    """The distinct elements of a vector, and the index of each element among those.

    They come as they first appear; or, as on MindSpore's GPU, in ascending order if the program has
    set `device_target` to "GPU".
    """

    def __call__(self, input_x: Tensor) -> tuple[Tensor, Tensor]:
        ascending = context._options.values["device_target"] == "GPU"
        distinct, indices, count = apply_all("Unique.padded", input_x, 0, ascending=ascending)
        return _first(distinct, int(count)), indices


class Coalesce(_HostPrimitive):
    """A sparse tensor with its columns of coordinates in order, and equal ones' values summed."""

    def __call__(
        self, x_indices: Tensor, x_values: Tensor, x_shape: Any
    ) -> tuple[Tensor, Tensor, Tensor]:
        indices, values, count = apply_all("Coalesce.padded", x_indices, x_values, x_shape)
        return _first(indices, int(count)), _first(values, int(count)), Tensor(x_shape)


def _first(padded: Tensor, count: int) -> Tensor:
    return apply("Tensor.__getitem__", padded, (..., slice(count)))


class NonZero(_HostPrimitive):
    """The int64 coordinates of the elements that are not zero: a row each, or a column each."""

    def __init__(self, transpose: bool = False) -> None:
        super().__init__(transpose=transpose)
        require_type(self.name, bool, "a bool", transpose=transpose)

    def __call__(self, x: Tensor) -> Tensor:
        count = int(apply("NonZero.count", x))
        return apply("NonZero.counted", x, count, transpose=self.transpose)


class MaskedSelect(_HostPrimitive):
    """A vector of the elements where `mask` is true. The two broadcast together."""

    def __call__(self, x: Tensor, mask: Tensor) -> Tensor:
        require_tensors(self.name, x=x)
        require_dtype(self.name, (mstype.bool_,), "Bool", mask=mask)
        pairs = zip(x.shape[::-1], mask.shape[::-1], strict=False)
        fits = all(a == b or 1 in (a, b) for a, b in pairs)
        require(self.name, fits, "shapes that broadcast together", x=x, mask=mask)
        shape = np.broadcast_shapes(x.shape, mask.shape)
        return apply("BroadcastTo", x, shape=shape)[apply("BroadcastTo", mask, shape=shape)]


class DynamicStitch(_HostPrimitive):
    """A tensor whose rows `indices[i]` are `data[i]`, up to the greatest index. The last wins."""

    def __call__(self, indices: Sequence[Tensor], data: Sequence[Tensor]) -> Tensor:
        require_type(self.name, tuple | list, "a tuple or list of Tensors", indices=indices)
        for each in indices:
            require_dtype(self.name, mstype.int_type, "a signed integer", indices=each)
        ends = [int(each.max()) + 1 for each in indices if each.size]
        return apply("DynamicStitch.counted", indices, data, max([0, *ends]))


class Range(_HostPrimitive):
    """The numbers from `start` to before `limit`, `delta` apart. There may be `maxlen` of them."""

    def __init__(self, maxlen: int = 1000000) -> None:
        super().__init__(maxlen=maxlen)
        require_type(self.name, int, "an int", maxlen=maxlen)
        require(self.name, maxlen > 0, "1 or more", maxlen=maxlen)

    def __call__(self, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
        count = int(apply("Range.count", start, limit, delta))
        if count < 0:
            raise RuntimeError(f"{self.name}: 'delta' never leads from 'start' to 'limit'.")
        if count > self.maxlen:
            raise RuntimeError(
                f"{self.name}: that gives {count} numbers; expected at most {self.maxlen}."
            )
        return apply("Range.counted", start, limit, delta, count)
