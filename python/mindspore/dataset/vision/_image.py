"""What image transforms share: the check of their input, and the forms of their arguments."""

import abc
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.transforms._base import ValueTransform

Size = int | Sequence[int]
Span = float | Sequence[float]

GREY_RANK = 2
COLOUR_RANK = 3
RGB = 3


class ImageTransform(ValueTransform):
    """Transforms an array (H, W) or (H, W, C)."""

    @abc.abstractmethod
    def _apply_image(self, image: Array, /) -> Array: ...

    def _apply(self, value: Array) -> Array:
        if value.ndim not in (GREY_RANK, COLOUR_RANK) or not value.size:
            self._refuse(f"has shape {value.shape}", "a decoded image, (H, W) or (H, W, C)")
        return self._apply_image(value)


def with_channels_of(image: Array, result: Array) -> Array:
    """Gives back the axis of a lone channel, which OpenCV drops."""
    return result.reshape(result.shape[:2] + image.shape[2:])


def source_of(data: Any) -> str:
    """Names encoded data in an error."""
    path = getattr(data, "path", None)
    return f"is the file {path}" if path else f"is {data.dtype} of shape {data.shape}"


class ImageCheck(Check):
    def size(self, value: Any) -> tuple[int, int]:
        """(height, width), from those or from the side of a square."""
        pair = self.sequence("size", value, 2) if np.ndim(value) else (value, value)
        return self.integer("size", pair[0], 1), self.integer("size", pair[1], 1)

    def size_or_side(self, value: Any) -> tuple[int, int] | int:
        if np.shape(value) == (1,):
            (value,) = value
        return self.size(value) if np.ndim(value) else self.integer("size", value, 1)

    def colour(self, value: Any) -> tuple[int, ...]:
        levels = self.sequence("fill_value", value, RGB) if np.ndim(value) else [value] * RGB
        return tuple(self.integer("fill_value", level, 0, 255) for level in levels)

    def span(
        self, name: str, value: Any, low: float = 0, high: float = math.inf
    ) -> tuple[float, float]:
        least, most = (self.number(name, x, low, high) for x in self.sequence(name, value, 2))
        if least > most:
            self.fail(name, value, "the smaller bound first")
        return least, most

    def span_around(
        self, name: str, value: Any, centre: float, low: float = 0, high: float = math.inf
    ) -> tuple[float, float]:
        """A span, which a lone number gives as the distance from `centre`."""
        if not np.ndim(value):
            reach = self.number(name, value, 0, high - centre)
            value = max(centre - reach, low), centre + reach
        return self.span(name, value, low, high)

    def colour_spans(self, *spans: Span) -> list[tuple[float, float]]:
        """Those of brightness, contrast, saturation and hue."""
        *factors, hue = spans
        named = zip(("brightness", "contrast", "saturation"), factors, strict=True)
        return [
            *(self.span_around(name, span, 1) for name, span in named),
            self.span_around("hue", hue, 0, -0.5, 0.5),
        ]
