"""The transforms of images as 1.8 joined them: each takes an array or a Pillow image."""

from typing import Any

import numpy as np
from PIL import Image

from mindspore._unimplemented import unimplemented_names
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.transforms._base import ValueTransform
from mindspore.dataset.vision import c_transforms, py_transforms
from mindspore.dataset.vision._image import COLOUR_RANK
from mindspore.dataset.vision.c_transforms import HWC2CHW as HWC2CHW
from mindspore.dataset.vision.c_transforms import Crop as Crop
from mindspore.dataset.vision.c_transforms import MixUpBatch as MixUpBatch
from mindspore.dataset.vision.c_transforms import RandomCropDecodeResize as RandomCropDecodeResize
from mindspore.dataset.vision.c_transforms import Rescale as Rescale
from mindspore.dataset.vision.py_transforms import Grayscale as Grayscale
from mindspore.dataset.vision.py_transforms import RandomGrayscale as RandomGrayscale
from mindspore.dataset.vision.py_transforms import ToPIL as ToPIL
from mindspore.dataset.vision.py_transforms import ToTensor as ToTensor
from mindspore.dataset.vision.py_transforms import ToType as ToType

__getattr__ = unimplemented_names(
    __name__,
    f"""{c_transforms._UNIMPLEMENTED} {py_transforms._UNIMPLEMENTED} AdjustBrightness AdjustContrast
    AdjustHue AdjustSaturation AdjustSharpness Affine Erase PadToSize Perspective Posterize
    RandAugment ResizedCrop Solarize TrivialAugmentWide""",
)


class _Either(ValueTransform):
    """Holds the transform of its name for arrays, and the one for Pillow images if there is one.

    Arguments that only one of them takes, such as an interpolation, are an error for the other's
    inputs alone.
    """

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or "That of `c_transforms`, or `py_transforms` for Pillow images."

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        name = type(self).__name__
        self._for_arrays, self._for_images = (
            _made(vars(module).get(name), args, kwargs) for module in (c_transforms, py_transforms)
        )
        if not (callable(self._for_arrays) or callable(self._for_images)):
            raise self._for_arrays

    def _convert(self, value: Any) -> Any:
        return value

    def _apply(self, value: Any) -> Any:
        is_image = isinstance(value, Image.Image)
        if is_image and self._for_images is None:
            return Image.fromarray(self._for_arrays(value))
        transform = self._for_images if is_image else self._for_arrays
        if isinstance(transform, Exception):
            raise transform
        return transform(value)


def _made(kind: type | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return kind and kind(*args, **kwargs)
    except (TypeError, ValueError) as error:
        return error


class CenterCrop(_Either): ...


class Pad(_Either): ...


class RandomColorAdjust(_Either): ...


class RandomCrop(_Either): ...


class RandomHorizontalFlip(_Either): ...


class RandomResizedCrop(_Either): ...


class RandomRotation(_Either): ...


class RandomSharpness(_Either): ...


class RandomVerticalFlip(_Either): ...


class Resize(_Either): ...


class Decode(ValueTransform):
    """The bytes of an image file as an array (H, W, 3), or with `to_pil` as a Pillow image."""

    def __init__(self, to_pil: bool = False) -> None:
        to_pil = Check(self).choice("to_pil", to_pil, (False, True))
        self._decode = py_transforms.Decode() if to_pil else c_transforms.Decode()

    def _convert(self, value: Any) -> Any:
        return np.frombuffer(value, np.uint8) if type(value) is bytes else super()._convert(value)

    def _apply(self, value: Array) -> Any:
        return self._decode._apply(value)


class ToNumpy(ValueTransform):
    """An image as an array."""

    def _apply(self, value: Array) -> Array:
        return value


def _channels_last(function: Any, is_hwc: bool, images: Array, axis: int) -> Array:
    """`function` of images whose channels, if they have any, may be on `axis` instead."""
    if is_hwc or images.ndim - axis != COLOUR_RANK:
        return np.asarray(function(images))
    return np.ascontiguousarray(np.moveaxis(function(np.moveaxis(images, axis, -1)), -1, axis))


class Normalize(c_transforms.Normalize):
    """`(image - mean) / std` by channel, for (H, W, C), or without `is_hwc` for (C, H, W)."""

    def __init__(self, mean: Any, std: Any, is_hwc: bool = True) -> None:
        super().__init__(mean, std)
        self.is_hwc = is_hwc

    def _apply_stack(self, stack: Array) -> Array:
        return _channels_last(super()._apply_stack, self.is_hwc, stack, 1)


class NormalizePad(c_transforms.NormalizePad):
    """`Normalize`, with one more channel of zeros."""

    def __init__(self, mean: Any, std: Any, dtype: str = "float32", is_hwc: bool = True) -> None:
        super().__init__(mean, std, dtype)
        self.is_hwc = is_hwc

    def _apply_stack(self, stack: Array) -> Array:
        return _channels_last(super()._apply_stack, self.is_hwc, stack, 1)


class CutOut(c_transforms.CutOut):
    """Sets `num_patches` random squares to zero, in (H, W, C) or without `is_hwc` in (C, H, W)."""

    def __init__(self, length: int, num_patches: int = 1, is_hwc: bool = True) -> None:
        super().__init__(length, num_patches)
        self.is_hwc = is_hwc

    def _apply_image(self, image: Array) -> Array:
        return _channels_last(super()._apply_image, self.is_hwc, image, 0)


def get_image_size(image: Any) -> list[int]:
    """[height, width]."""
    return list(np.shape(image)[:2])


def get_image_num_channels(image: Any) -> int:
    """Of an image (H, W, C), or 1 for one (H, W)."""
    return (*np.shape(image), 1)[2]
