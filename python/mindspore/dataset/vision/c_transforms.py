"""Transforms of images held as arrays, (H, W, C) in RGB order. They run on OpenCV and NumPy."""

import contextlib

import cv2
import numpy as np

from mindspore._unimplemented import unimplemented_names
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.transforms._base import StackTransform, ValueTransform
from mindspore.dataset.vision._colour import (
    CutOut,
    MixUpBatch,
    Normalize,
    NormalizePad,
    RandomColorAdjust,
    RandomSharpness,
    Rescale,
)
from mindspore.dataset.vision._geometry import (
    CenterCrop,
    Crop,
    Pad,
    RandomCrop,
    RandomHorizontalFlip,
    RandomResizedCrop,
    RandomRotation,
    RandomVerticalFlip,
    Resize,
)
from mindspore.dataset.vision._image import COLOUR_RANK, GREY_RANK, source_of
from mindspore.dataset.vision.utils import Border, Inter

__all__ = [
    "HWC2CHW",
    "Border",
    "CenterCrop",
    "Crop",
    "CutOut",
    "Decode",
    "Inter",
    "MixUpBatch",
    "Normalize",
    "NormalizePad",
    "Pad",
    "RandomColorAdjust",
    "RandomCrop",
    "RandomCropDecodeResize",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomSharpness",
    "RandomVerticalFlip",
    "Rescale",
    "Resize",
]
_UNIMPLEMENTED = """
    AdjustGamma AutoAugment AutoContrast BoundingBoxAugment ConvertColor CutMixBatch Equalize
    GaussianBlur HorizontalFlip Invert RandomAdjustSharpness RandomAffine RandomAutoContrast
    RandomColor RandomCropWithBBox RandomEqualize RandomHorizontalFlipWithBBox RandomInvert
    RandomLighting RandomPosterize RandomResize RandomResizeWithBBox RandomResizedCropWithBBox
    RandomSelectSubpolicy RandomSolarize RandomVerticalFlipWithBBox ResizeWithBBox RgbToBgr Rotate
    SlicePatches SoftDvppDecodeRandomCropResizeJpeg SoftDvppDecodeResizeJpeg UniformAugment
    VerticalFlip"""
__getattr__ = unimplemented_names(__name__, _UNIMPLEMENTED)


def _decoded(transform: ValueTransform, data: Array) -> Array:
    image = None
    if data.ndim == 1 and data.dtype in (np.uint8, np.int8) and data.size:
        with contextlib.suppress(cv2.error):
            image = cv2.imdecode(
                data.view(np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
            )
    if image is None:
        transform._refuse(source_of(data), "the bytes of a whole image, such as a JPEG or a PNG")
    return image


class Decode(ValueTransform):
    """The bytes of an image file as (H, W, 3) uint8."""

    def __init__(self, rgb: bool = True) -> None:
        Check(self).choice("rgb", rgb, [True])

    def _apply(self, value: Array) -> Array:
        return _decoded(self, value)


class RandomCropDecodeResize(RandomResizedCrop):
    """`Decode`, then `RandomResizedCrop`."""

    def _apply(self, value: Array) -> Array:
        return self._apply_image(_decoded(self, value))


class HWC2CHW(StackTransform):
    """Puts the channels first. An image (H, W) stays as it is."""

    def _apply_stack(self, stack: Array) -> Array:
        if stack.ndim - 1 not in (GREY_RANK, COLOUR_RANK):
            self._refuse(f"has shape {stack.shape[1:]}", "(H, W, C) or (H, W)")
        if stack.ndim - 1 == GREY_RANK:
            return stack
        return np.ascontiguousarray(stack.transpose(0, 3, 1, 2))
