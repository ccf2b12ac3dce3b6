"""Transforms that change the values of an array's pixels."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from mindspore.dataset._random import generator
from mindspore.dataset._rows import Array, as_array
from mindspore.dataset.transforms._base import StackTransform, Transform
from mindspore.dataset.vision._image import (
    COLOUR_RANK,
    GREY_RANK,
    RGB,
    ImageCheck,
    ImageTransform,
    Span,
    with_channels_of,
)

_SMOOTHING = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]]) / 13


class Rescale(StackTransform):
    """`image * rescale + shift`, in float32."""

    def __init__(self, rescale: float, shift: float) -> None:
        self.rescale = ImageCheck(self).number("rescale", rescale)
        self.shift = ImageCheck(self).number("shift", shift)

    def _apply_stack(self, stack: Array) -> Array:
        result: Array = np.multiply(stack, self.rescale, dtype=np.float32)
        result += self.shift
        return result


class Normalize(StackTransform):
    """`(image - mean) / std` in float32, by channel, for (H, W, C) or (H, W)."""

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        check = ImageCheck(self)
        self.mean = [check.number("mean", each) for each in check.sequence("mean", mean)]
        self.std = [check.number("std", each, 0) for each in check.sequence("std", std, len(mean))]
        if not all(self.std):
            check.fail("std", std, "numbers above 0")

    def _apply_stack(self, stack: Array) -> Array:
        if stack.ndim - 1 == GREY_RANK:
            stack = stack[..., None]
        if stack.ndim - 1 != COLOUR_RANK or len(self.mean) not in (1, stack.shape[-1]):
            self._refuse(f"has shape {stack.shape[1:]}", f"(H, W, {len(self.mean)})")
        # As whole lines of pixels, so that NumPy's inner loop is long.
        mean, std = (np.full(stack.shape[2:], each, np.float32) for each in (self.mean, self.std))
        result: Array = np.subtract(stack, mean, dtype=np.float32)
        result /= std
        return result


class NormalizePad(Normalize):
    """`Normalize`, with one more channel of zeros."""

    def __init__(self, mean: Sequence[float], std: Sequence[float], dtype: str = "float32") -> None:
        super().__init__(mean, std)
        self.dtype = ImageCheck(self).choice("dtype", dtype, ("float32", "float16"))

    def _apply_stack(self, stack: Array) -> Array:
        result = super()._apply_stack(stack).astype(self.dtype, copy=False)
        return np.pad(result, [(0, 0), (0, 0), (0, 0), (0, 1)])


def _blend(base: Array, image: Array, factor: float) -> Array:
    """`base` at 0 and `image` at 1, saturating beyond."""
    return with_channels_of(image, cv2.addWeighted(image, factor, base, 1 - factor, 0))


def _brightness(image: Array, factor: float) -> Array:
    return _blend(np.zeros_like(image), image, factor)


def _contrast(image: Array, factor: float) -> Array:
    level = int(cv2.mean(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))[0] + 0.5)
    return _blend(np.full_like(image, level), image, factor)


def _saturation(image: Array, factor: float) -> Array:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return _blend(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), image, factor)


def _hue(image: Array, turn: float) -> Array:
    hsv: Array = cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL)
    hsv[..., 0] += int(turn * 255) % 256
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL)


class RandomColorAdjust(ImageTransform):
    """Changes each property by a factor from its span, in random order. Hue is in turns."""

    _adjustments: Sequence[Any] = (_brightness, _contrast, _saturation, _hue)

    def __init__(
        self,
        brightness: Span = (1, 1),
        contrast: Span = (1, 1),
        saturation: Span = (1, 1),
        hue: Span = (0, 0),
    ) -> None:
        spans = ImageCheck(self).colour_spans(brightness, contrast, saturation, hue)
        steps = zip(self._adjustments, spans, (1, 1, 1, 0), strict=True)
        self._steps = [(adjust, span) for adjust, span, idle in steps if span != (idle, idle)]

    def _adjusted(self, image: Any) -> Any:
        random = generator()
        for adjust, span in random.sample(self._steps, len(self._steps)):
            image = adjust(image, random.uniform(*span))
        return image

    def _apply_image(self, image: Array) -> Array:
        if image.shape[2:] != (RGB,):
            self._refuse(f"has shape {image.shape}", "(H, W, 3)")
        return np.asarray(self._adjusted(image))


class RandomSharpness(ImageTransform):
    """Blurs with a factor below 1, and sharpens with one above."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        self.degrees = ImageCheck(self).span("degrees", degrees)

    def _apply_image(self, image: Array) -> Array:
        smooth = image.copy()
        smooth[1:-1, 1:-1] = with_channels_of(image, cv2.filter2D(image, -1, _SMOOTHING))[
            1:-1, 1:-1
        ]
        return _blend(smooth, image, generator().uniform(*self.degrees))


class CutOut(ImageTransform):
    """Sets `num_patches` random squares to zero. They may reach over the edge."""

    def __init__(self, length: int, num_patches: int = 1) -> None:
        self.length = ImageCheck(self).integer("length", length, 1)
        self.num_patches = ImageCheck(self).integer("num_patches", num_patches, 1)

    def _apply_image(self, image: Array) -> Array:
        result, random = image.copy(), generator()
        for _ in range(self.num_patches):
            starts = (random.randrange(side) - self.length // 2 for side in image.shape[:2])
            result[tuple(slice(max(start, 0), start + self.length) for start in starts)] = 0
        return result


class MixUpBatch(Transform):
    """Blends a batch of images and one-hot labels with a shuffle of itself.

    The weight is drawn from Beta(alpha, alpha).
    """

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = ImageCheck(self).number("alpha", alpha, 0)
        if not alpha:
            ImageCheck(self).fail("alpha", alpha, "a number above 0")

    def __call__(self, *values: Any) -> tuple[Array, Array]:
        arrays = [as_array(value) for value in values]
        if [array.ndim for array in arrays] not in ([4, 2], [4, 3]):
            shapes = [array.shape for array in arrays]
            self._refuse(f"has shapes {shapes}", "a batch of images and one of one-hot labels")
        random, count = generator(), len(arrays[0])
        weight, partners = random.betavariate(self.alpha, self.alpha), list(range(count))
        random.shuffle(partners)
        images, labels = (weight * array + (1 - weight) * array[partners] for array in arrays)
        return images.astype(arrays[0].dtype), labels.astype(np.float32)
