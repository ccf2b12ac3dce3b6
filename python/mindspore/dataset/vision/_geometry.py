"""Transforms that move the pixels of an array."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image

from mindspore.dataset._random import generator
from mindspore.dataset._rows import Array
from mindspore.dataset.vision._image import (
    RGB,
    ImageCheck,
    ImageTransform,
    Size,
    Span,
    with_channels_of,
)
from mindspore.dataset.vision.utils import Border, Inter

_OPENCV = {
    Inter.NEAREST: cv2.INTER_NEAREST,
    Inter.LINEAR: cv2.INTER_LINEAR,
    Inter.CUBIC: cv2.INTER_CUBIC,
    Inter.AREA: cv2.INTER_AREA,
}
_RESIZING = (*_OPENCV, Inter.PILCUBIC)


def _resized(image: Array, height: int, width: int, interpolation: Inter) -> Array:
    if interpolation == Inter.PILCUBIC:
        return np.array(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC))
    result = cv2.resize(image, (width, height), interpolation=_OPENCV[interpolation])
    return with_channels_of(image, result)


class Resize(ImageTransform):
    """To (height, width), or, keeping the proportions, so that the shorter side is `size`."""

    def __init__(self, size: Size, interpolation: Inter = Inter.LINEAR) -> None:
        self.size = ImageCheck(self).size_or_side(size)
        self.interpolation = ImageCheck(self).choice("interpolation", interpolation, _RESIZING)

    def _apply_image(self, image: Array) -> Array:
        if isinstance(self.size, tuple):
            return _resized(image, *self.size, self.interpolation)
        sides = image.shape[:2]
        height, width = (int(side * self.size / min(sides) + 0.5) for side in sides)
        return _resized(image, height, width, self.interpolation)


class Pad(ImageTransform):
    """`padding` is one width for all, (left and top, right and bottom), or those four in turn."""

    def __init__(
        self, padding: Size, fill_value: Size = 0, padding_mode: Border = Border.CONSTANT
    ) -> None:
        check = ImageCheck(self)
        given: Any = check.sequence("padding", padding, 2, 4) if np.ndim(padding) else [padding]
        widths = [check.integer("padding", width) for width in given]
        left, top, right, bottom = np.repeat(widths, 4 // len(widths)).tolist()
        self._widths = (top, bottom), (left, right)
        self.fill_value = check.colour(fill_value)
        self.padding_mode = check.instance("padding_mode", padding_mode, Border)

    def _padded(self, image: Array, rows: tuple[int, int], columns: tuple[int, int]) -> Array:
        if not any(rows + columns):
            return image
        if self.padding_mode != Border.CONSTANT:
            mode: Any = self.padding_mode.value
            return np.asarray(np.pad(image, [rows, columns, (0, 0)][: image.ndim], mode))
        height, width, *channels = image.shape
        fill = self.fill_value if channels == [RGB] else self.fill_value[0]
        result = np.full((height + sum(rows), width + sum(columns), *channels), fill, image.dtype)
        result[rows[0] : rows[0] + height, columns[0] : columns[0] + width] = image
        return result

    def _apply_image(self, image: Array) -> Array:
        return self._padded(image, *self._widths)


class Crop(ImageTransform):
    """The window of `size` whose top left corner is at `coordinates`, (y, x)."""

    def __init__(self, coordinates: Sequence[int], size: Size) -> None:
        check = ImageCheck(self)
        corner = check.sequence("coordinates", coordinates, 2)
        self.coordinates = [check.integer("coordinates", each) for each in corner]
        self.size = check.size(size)

    def _apply_image(self, image: Array) -> Array:
        top, left = self.coordinates
        bottom, right = top + self.size[0], left + self.size[1]
        if bottom > image.shape[0] or right > image.shape[1]:
            self._refuse(f"has shape {image.shape}", f"at least {(bottom, right)}")
        return image[top:bottom, left:right]


class CenterCrop(Pad):
    """The middle of the image, which is first padded with zeros if it is too small."""

    def __init__(self, size: Size) -> None:
        super().__init__(0)
        self.size = ImageCheck(self).size(size)

    def _apply_image(self, image: Array) -> Array:
        height, width = self.size
        lacking = max(height - image.shape[0], 0), max(width - image.shape[1], 0)
        image = self._padded(image, *((each - each // 2, each // 2) for each in lacking))
        top, left = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
        return image[top : top + height, left : left + width]


class RandomCrop(Pad):
    """A window of `size` anywhere in the padded image."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill_value: Size = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        super().__init__(padding or 0, fill_value, padding_mode)
        self.size = ImageCheck(self).size(size)
        self.pad_if_needed = ImageCheck(self).instance("pad_if_needed", pad_if_needed, bool)

    def _apply_image(self, image: Array) -> Array:
        image = super()._apply_image(image)
        height, width = self.size
        rows, columns = max(height - image.shape[0], 0), max(width - image.shape[1], 0)
        if (rows or columns) and not self.pad_if_needed:
            self._refuse(f"has shape {image.shape} after padding", f"at least {self.size}")
        image = self._padded(image, (rows, rows), (columns, columns))
        draw = generator().randint
        top, left = draw(0, image.shape[0] - height), draw(0, image.shape[1] - width)
        return image[top : top + height, left : left + width]


class RandomResizedCrop(ImageTransform):
    """A window with a share `scale` of the area and a `ratio` of width to height, resized.

    If none of `max_attempts` draws fits, it is the largest window in the middle that does.
    """

    _interpolations: Sequence[Inter] = _RESIZING

    def __init__(
        self,
        size: Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3.0 / 4.0, 4.0 / 3.0),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: int = 10,
    ) -> None:
        check = ImageCheck(self)
        self.size = check.size(size)
        self.scale, self.ratio = check.span("scale", scale), check.span("ratio", ratio)
        if not self.ratio[0]:
            check.fail("ratio", ratio, "bounds above 0")
        self.interpolation = check.choice("interpolation", interpolation, self._interpolations)
        self.max_attempts = check.integer("max_attempts", max_attempts, 1)

    def _window(self, rows: int, columns: int) -> tuple[int, int, int, int]:
        """Top, left, height and width."""
        random = generator()
        for _ in range(self.max_attempts):
            area = rows * columns * random.uniform(*self.scale)
            ratio = math.exp(random.uniform(*map(math.log, self.ratio)))
            height, width = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))
            if 0 < height <= rows and 0 < width <= columns:
                top, left = random.randint(0, rows - height), random.randint(0, columns - width)
                return top, left, height, width
        height = min(rows, max(round(columns / self.ratio[0]), 1))
        width = min(columns, max(round(rows * self.ratio[1]), 1))
        return (rows - height) // 2, (columns - width) // 2, height, width

    def _apply_image(self, image: Array) -> Array:
        top, left, height, width = self._window(*image.shape[:2])
        window = image[top : top + height, left : left + width]
        return _resized(window, *self.size, self.interpolation)


class _RandomFlip(ImageTransform):
    _axis: int

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = ImageCheck(self).number("prob", prob, 0, 1)

    def _flips(self) -> bool:
        return generator().random() < self.prob

    def _apply_image(self, image: Array) -> Array:
        if not self._flips():
            return image
        if image.dtype == np.uint8:
            return with_channels_of(image, cv2.flip(image, self._axis))
        return np.flip(image, self._axis).copy()


class RandomHorizontalFlip(_RandomFlip):
    """Swaps left and right, with probability `prob`."""

    _axis = 1


class RandomVerticalFlip(_RandomFlip):
    """Swaps top and bottom, with probability `prob`."""

    _axis = 0


class RandomRotation(ImageTransform):
    """Turns anticlockwise about `center`, (x, y). With `expand`, the result holds all of it."""

    def __init__(
        self,
        degrees: Span,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill_value: Size = 0,
    ) -> None:
        check = ImageCheck(self)
        self.degrees = check.span_around("degrees", degrees, 0, -math.inf)
        self.resample = check.choice("resample", resample, _OPENCV)
        self.expand = check.instance("expand", expand, bool)
        self.center = None if center is None else check.sequence("center", center, 2)
        self.fill_value = check.colour(fill_value)

    def _apply_image(self, image: Array) -> Array:
        size = np.array(image.shape[1::-1])
        middle = (size - 1) / 2
        angle = generator().uniform(*self.degrees)
        matrix: Array = cv2.getRotationMatrix2D(self.center or middle.tolist(), angle, 1)
        if self.expand:
            size = np.rint(abs(matrix[:, :2]) @ size).astype(int)
            matrix[:, 2] = (size - 1) / 2 - matrix[:, :2] @ middle
        result = cv2.warpAffine(
            image, matrix, size.tolist(), flags=_OPENCV[self.resample], borderValue=self.fill_value
        )
        return with_channels_of(image, result)
