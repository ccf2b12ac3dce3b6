"""Transforms of Pillow images, and of the (C, H, W) arrays that `ToTensor` makes of them."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance

from mindspore._unimplemented import unimplemented_names
from mindspore.common import dtype as mstype
from mindspore.dataset._random import generator
from mindspore.dataset._rows import Array
from mindspore.dataset.transforms._base import StackTransform, ValueTransform
from mindspore.dataset.transforms.c_transforms import TypeCast
from mindspore.dataset.vision import c_transforms
from mindspore.dataset.vision._image import COLOUR_RANK, GREY_RANK, RGB, ImageCheck, Size, source_of
from mindspore.dataset.vision.c_transforms import HWC2CHW
from mindspore.dataset.vision.utils import Border, Inter

__all__ = [
    "HWC2CHW",
    "Border",
    "CenterCrop",
    "Decode",
    "Grayscale",
    "Inter",
    "Normalize",
    "RandomColorAdjust",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomVerticalFlip",
    "Resize",
    "ToPIL",
    "ToTensor",
    "ToType",
]
_UNIMPLEMENTED = """
    AdjustGamma AutoContrast Cutout Equalize FiveCrop HsvToRgb Invert LinearTransformation MixUp
    NormalizePad Pad RandomAffine RandomColor RandomCrop RandomErasing RandomLighting
    RandomPerspective RandomRotation RandomSharpness RgbToBgr RgbToHsv TenCrop UniformAugment"""
__getattr__ = unimplemented_names(__name__, _UNIMPLEMENTED)

_FILTERS = {
    Inter.NEAREST: Image.Resampling.NEAREST,
    Inter.ANTIALIAS: Image.Resampling.LANCZOS,
    Inter.LINEAR: Image.Resampling.BILINEAR,
    Inter.CUBIC: Image.Resampling.BICUBIC,
}


class Decode(ValueTransform):
    """The bytes of an image file as an RGB image."""

    def _apply(self, value: Array) -> Image.Image:
        try:
            image: Image.Image = Image.open(io.BytesIO(value.tobytes()))
            if image.mode.startswith("I"):  # Pillow would clip these 16 bits, and not scale them.
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return image.convert("RGB")
        except Exception:  # Each of Pillow's formats has failures of its own.
            self._refuse(source_of(value), "the bytes of a whole image, such as a JPEG or a PNG")


class ToPIL(ValueTransform):
    """An array (H, W) or (H, W, C) as an image."""

    def _convert(self, value: Any) -> Any:
        return value

    def _apply(self, value: Any) -> Image.Image:
        return value if isinstance(value, Image.Image) else Image.fromarray(value)


class ToTensor(StackTransform):
    """An image, or an array (H, W, C), of 0 to 255 as an array (C, H, W) of 0 to 1."""

    def __init__(self, output_type: Any = np.float32) -> None:
        self.output_type = mstype._checked("ToTensor", output_type).numpy

    def _apply_stack(self, stack: Array) -> Array:
        if stack.ndim - 1 not in (GREY_RANK, COLOUR_RANK):
            self._refuse(f"has shape {stack.shape[1:]}", "(H, W, C) or (H, W)")
        planes = stack.reshape(*stack.shape[:3], -1).transpose(0, 3, 1, 2)
        return np.divide(planes, 255, order="C").astype(self.output_type)


class ToType(TypeCast):
    """Casts an array to `output_type`."""

    def __init__(self, output_type: Any) -> None:
        super().__init__(output_type)


class Normalize(c_transforms.Normalize):
    """`(image - mean) / std` by channel, for floats (C, H, W)."""

    def _apply_stack(self, stack: Array) -> Array:
        fits = stack.ndim - 1 == COLOUR_RANK and len(self.mean) in (1, stack.shape[1])
        if not fits or stack.dtype.kind != "f":
            expected = f"floats ({len(self.mean)}, H, W), as from ToTensor"
            self._refuse(f"is {stack.dtype} of shape {stack.shape[1:]}", expected)
        mean, std = np.array([self.mean, self.std], stack.dtype)[..., None, None]
        return np.asarray((stack - mean) / std)


class _PillowTransform(ValueTransform):
    def _convert(self, value: Any) -> Any:
        if not isinstance(value, Image.Image):
            raise TypeError(
                f"{type(self).__name__}: the input is of type {type(value).__name__}; expected a "
                "Pillow image, as from Decode or ToPIL."
            )
        return value


class Resize(_PillowTransform):
    """To (height, width), or, keeping the proportions, so that the shorter side is `size`."""

    def __init__(self, size: Size, interpolation: Inter = Inter.BILINEAR) -> None:
        self.size = ImageCheck(self).size_or_side(size)
        self.interpolation = ImageCheck(self).choice("interpolation", interpolation, _FILTERS)

    def _apply(self, image: Image.Image) -> Image.Image:
        if isinstance(self.size, tuple):
            height, width = self.size
        else:
            width, height = (side * self.size // min(image.size) for side in image.size)
        return image.resize((width, height), _FILTERS[self.interpolation])


class CenterCrop(_PillowTransform):
    """The middle of the image."""

    def __init__(self, size: Size) -> None:
        self.size = ImageCheck(self).size(size)

    def _apply(self, image: Image.Image) -> Image.Image:
        height, width = self.size
        top, left = round((image.height - height) / 2), round((image.width - width) / 2)
        return image.crop((left, top, left + width, top + height))


class RandomResizedCrop(_PillowTransform, c_transforms.RandomResizedCrop):
    """As for arrays, with Pillow's interpolation."""

    _interpolations = tuple(_FILTERS)

    def _apply(self, image: Any) -> Any:
        top, left, height, width = self._window(image.height, image.width)
        window = image.crop((left, top, left + width, top + height))
        return window.resize(self.size[::-1], _FILTERS[self.interpolation])


class RandomHorizontalFlip(_PillowTransform, c_transforms.RandomHorizontalFlip):
    """Swaps left and right, with probability `prob`."""

    def _apply(self, image: Any) -> Any:
        return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if self._flips() else image


class RandomVerticalFlip(_PillowTransform, c_transforms.RandomVerticalFlip):
    """Swaps top and bottom, with probability `prob`."""

    def _apply(self, image: Any) -> Any:
        return image.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if self._flips() else image


def _enhancing(kind: Any) -> Callable[[Image.Image, float], Any]:
    return lambda image, factor: kind(image).enhance(factor)


def _hue(image: Image.Image, turn: float) -> Image.Image:
    if len(image.getbands()) < RGB:
        return image
    hue, *others = image.convert("HSV").split()
    turned = hue.point([(level + int(turn * 255)) % 256 for level in range(256)])
    return Image.merge("HSV", (turned, *others)).convert(image.mode)


class RandomColorAdjust(_PillowTransform, c_transforms.RandomColorAdjust):
    """As for arrays, with Pillow's arithmetic."""

    _adjustments = (
        *map(_enhancing, (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color)),
        _hue,
    )

    def _apply(self, image: Any) -> Any:
        return self._adjusted(image)


class Grayscale(_PillowTransform):
    """The image in grey, in one channel or in three equal ones."""

    def __init__(self, num_output_channels: int = 1) -> None:
        self.channels = ImageCheck(self).choice(
            "num_output_channels", num_output_channels, (1, RGB)
        )

    def _apply(self, image: Image.Image) -> Image.Image:
        return image.convert("L").convert("RGB" if self.channels == RGB else "L")


class RandomGrayscale(_PillowTransform):
    """Takes the colour out with probability `prob`, and keeps the number of channels."""

    def __init__(self, prob: float = 0.1) -> None:
        self.prob = ImageCheck(self).number("prob", prob, 0, 1)

    def _apply(self, image: Image.Image) -> Image.Image:
        return image.convert("L").convert(image.mode) if generator().random() < self.prob else image
