"""Layers that lengthen the last axes. `padding` is (before, after) for each, the last first."""

from typing import Any, ClassVar

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.ops import functional as F  # noqa: N812
from mindspore.ops import operations as P  # noqa: N812

__all__ = [
    "ConstantPad1d",
    "ConstantPad2d",
    "ConstantPad3d",
    "ReflectionPad1d",
    "ReflectionPad2d",
    "ZeroPad2d",
]

_Padding = int | tuple[int, ...]


class _Pad(Layer):
    _shown = ("padding",)
    _axes: ClassVar[int]

    def __init__(self, padding: _Padding) -> None:
        super().__init__()
        given = padding if isinstance(padding, tuple) else (padding,) * 2 * self._axes
        is_paired = len(given) in range(2, 2 * self._axes + 1, 2)
        self._check.that("padding", padding, is_paired, f"pairs for up to {self._axes} axes")
        self.padding = tuple(self._check.integer("padding", each) for each in given)

    def _pairs(self, x: Tensor) -> list[tuple[int, int]]:
        """For every axis of x, in order."""
        pairs = list(zip(self.padding[::2], self.padding[1::2], strict=True))
        self._check.that("x.shape", x.shape, x.ndim >= len(pairs), f"rank {len(pairs)} or more")
        return [(0, 0)] * (x.ndim - len(pairs)) + pairs[::-1]


class _ConstantPad(_Pad):
    """A negative padding cuts."""

    def __init__(self, padding: _Padding, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def construct(self, x: Tensor) -> Any:
        pairs = self._pairs(x)
        x = x[
            tuple(slice(max(-before, 0), after if after < 0 else None) for before, after in pairs)
        ]
        pad = P.Pad(tuple((max(before, 0), max(after, 0)) for before, after in pairs))
        if self.value == 0:
            return pad(x)
        return F.select(pad(F.ones(x.shape, mstype.bool_)), pad(x), F.fill(x.dtype, (), self.value))


class ConstantPad1d(_ConstantPad):
    """Pads the last axis with `value`."""

    _axes = 1


class ConstantPad2d(_ConstantPad):
    """Pads the last two axes with `value`."""

    _axes = 2


class ConstantPad3d(_ConstantPad):
    """Pads the last three axes with `value`."""

    _axes = 3


class ZeroPad2d(ConstantPad2d):
    """Pads the last two axes with zeros."""

    def __init__(self, padding: _Padding) -> None:
        super().__init__(padding, 0)


class ReflectionPad1d(_Pad):
    """Pads the last axis with its mirror image, which does not repeat the edge."""

    _axes = 1

    def construct(self, x: Tensor) -> Any:
        return P.MirrorPad("REFLECT")(x, self._pairs(x))


class ReflectionPad2d(ReflectionPad1d):
    """Pads the last two axes with their mirror images."""

    _axes = 2
