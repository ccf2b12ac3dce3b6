"""Transforms that MindSpore wrote in Python."""

from typing import Any

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.transforms import _compose
from mindspore.dataset.transforms._base import StackTransform
from mindspore.dataset.transforms._compose import RandomApply, RandomChoice, RandomOrder
from mindspore.dataset.transforms.c_transforms import OneHot

__all__ = ["Compose", "OneHotOp", "RandomApply", "RandomChoice", "RandomOrder"]


class Compose(_compose.Compose):
    """Each transform in turn. The result is a tuple, even of one value."""

    def __call__(self, *values: Any) -> tuple[Any, ...]:
        return self._run(values)


class OneHotOp(StackTransform):
    """One-hot float64 vectors, with `smoothing_rate` of the weight spread over all classes."""

    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        self.num_classes = Check(self).integer("num_classes", num_classes, 1)
        self.smoothing_rate = Check(self).number("smoothing_rate", smoothing_rate, 0, 1)

    def _apply_stack(self, stack: Array) -> Array:
        hot = OneHot(self.num_classes)._encode(stack)
        return hot * (1 - self.smoothing_rate) + self.smoothing_rate / self.num_classes
