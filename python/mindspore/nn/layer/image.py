"""Layers that resize, cut up and compare images of shape (N, C, H, W)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.ops import functional as F  # noqa: N812
from mindspore.ops import operations as P  # noqa: N812

__all__ = ["MSSSIM", "PSNR", "SSIM", "CentralCrop", "ImageGradients", "ResizeBilinear", "Unfold"]


class ResizeBilinear(Layer):
    """Interpolates to `size`, or to `scale_factor` times the height and the width."""

    def __init__(self, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.half_pixel_centers = half_pixel_centers

    def construct(
        self,
        x: Tensor,
        size: Sequence[int] | None = None,
        scale_factor: int | None = None,
        align_corners: bool = False,
    ) -> Any:
        check = self._check
        check.that("size", size, (size is None) != (scale_factor is None), "it or 'scale_factor'")
        if size is None:
            size = [extent * check.count("scale_factor", scale_factor) for extent in x.shape[2:]]
        check.that("size", size, isinstance(size, tuple | list) and len(size) == 2, "two ints")
        return P.ResizeBilinear(tuple(size), align_corners, self.half_pixel_centers)(x)


class Unfold(Layer):
    """Moves the values of each window into the channels. A setting is (1, rows, columns, 1)."""

    def __init__(
        self,
        ksizes: Sequence[int],
        strides: Sequence[int],
        rates: Sequence[int],
        padding: str = "valid",
    ) -> None:
        super().__init__()

        def channels_first(name: str, given: Sequence[int]) -> tuple[int, ...]:
            is_planar = len(given) == 4 and given[0] == given[3] == 1
            self._check.that(name, given, is_planar, "(1, rows, columns, 1)")
            return 1, 1, *self._check.counts(name, given[1:3], 2)

        ksizes, strides, rates = map(
            channels_first, ("ksizes", "strides", "rates"), (ksizes, strides, rates)
        )
        self.extract_image_patches = P.ExtractImagePatches(ksizes, strides, rates, padding)

    def construct(self, input_x: Tensor) -> Any:
        return self.extract_image_patches(input_x)


class CentralCrop(Layer):
    """Keeps the middle `central_fraction` of the height and of the width. N may be left out."""

    _shown = ("central_fraction",)

    def __init__(self, central_fraction: float) -> None:
        super().__init__()
        self._check.positive("central_fraction", central_fraction)
        self.central_fraction = self._check.proportion("central_fraction", central_fraction)

    def _middle(self, extent: int) -> slice:
        # Rounding to float32 keeps 10 * 0.8 from counting as more than 8.
        margin = int(extent - np.float32(extent * self.central_fraction)) // 2
        return slice(margin, extent - margin)

    def construct(self, image: Tensor) -> Any:
        self._check.rank("image", image, 3, 4)
        return image[..., self._middle(image.shape[-2]), self._middle(image.shape[-1])]


class ImageGradients(Layer):
    """The differences to the next row and to the next column; zeros where there is none."""

    def construct(self, images: Tensor) -> tuple[Tensor, Tensor]:
        self._check.rank("images", images, 4)
        down = images[:, :, 1:] - images[:, :, :-1], F.zeros_like(images[:, :, :1])
        across = images[..., 1:] - images[..., :-1], F.zeros_like(images[..., :1])
        return F.concat(down, 2), F.concat(across, 3)


class _Comparison(Layer):
    """Gives a float32 figure for each pair of images, whose values span a range of `max_val`."""

    _shown = ("max_val",)

    def __init__(self, max_val: float = 1.0) -> None:
        super().__init__()
        self.max_val = self._check.positive("max_val", max_val)

    def _scaled(self, img1: Tensor, img2: Tensor) -> tuple[Tensor, Tensor]:
        """Both, with a range of 1."""
        self._check.rank("img1", img1, 4)
        self._check.choice("img2.shape", img2.shape, img1.shape)
        if img1.dtype != img2.dtype:
            raise TypeError(self._check.message("img2.dtype", img2.dtype, repr(img1.dtype)))
        return img1.astype(mstype.float32) / self.max_val, img2.astype(
            mstype.float32
        ) / self.max_val


class PSNR(_Comparison):
    """The peak signal-to-noise ratio, in decibels."""

    def construct(self, img1: Tensor, img2: Tensor) -> Any:
        x, y = self._scaled(img1, img2)
        return F.log(F.square(x - y).mean((1, 2, 3))) * (-10 / math.log(10))


class SSIM(_Comparison):
    """The structural similarity (Wang et al., 2004), over Gaussian windows."""

    def __init__(
        self,
        max_val: float = 1.0,
        filter_size: int = 11,
        filter_sigma: float = 1.5,
        k1: float = 0.01,
        k2: float = 0.03,
    ) -> None:
        super().__init__(max_val)
        check = self._check
        self.filter_size = check.count("filter_size", filter_size)
        self.filter_sigma = check.positive("filter_sigma", filter_sigma)
        self.k1, self.k2 = check.number("k1", k1), check.number("k2", k2)
        bell = np.exp(
            -0.5 * ((np.arange(filter_size) - (filter_size - 1) // 2) / filter_sigma) ** 2
        )
        self._window = Tensor(np.outer(bell, bell)[None, None] / bell.sum() ** 2, mstype.float32)
        self._conv2d = P.Conv2D(1, filter_size)

    def _blurred(self, x: Tensor) -> Any:
        blurred = self._conv2d(x.reshape(-1, 1, *x.shape[2:]), self._window)
        return blurred.reshape(*x.shape[:2], -1)

    def _similarities(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """For each channel of each image: the SSIM, and its factor for contrast and structure."""
        fits = min(x.shape[2:]) >= self.filter_size
        self._check.that("img1.shape", x.shape, fits, f"sides of {self.filter_size} or more")
        mean_x, mean_y = self._blurred(x), self._blurred(y)
        product, squares = 2 * mean_x * mean_y, F.square(mean_x) + F.square(mean_y)
        luminance = (product + self.k1**2) / (squares + self.k1**2)
        covariance = self._blurred(2 * x * y) - product
        variances = self._blurred(F.square(x) + F.square(y)) - squares
        structure = (covariance + self.k2**2) / (variances + self.k2**2)
        return (luminance * structure).mean(2), structure.mean(2)

    def construct(self, img1: Tensor, img2: Tensor) -> Any:
        return self._similarities(*self._scaled(img1, img2))[0].mean(1)


class MSSSIM(SSIM):
    """The product of the similarities at scales that halve, each to one of `power_factors`."""

    def __init__(
        self,
        max_val: float = 1.0,
        power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
        filter_size: int = 11,
        filter_sigma: float = 1.5,
        k1: float = 0.01,
        k2: float = 0.03,
    ) -> None:
        super().__init__(max_val, filter_size, filter_sigma, k1, k2)
        if not isinstance(power_factors, tuple | list):
            raise TypeError(
                self._check.message("power_factors", power_factors, "a tuple or a list")
            )
        self.power_factors = [self._check.number("power_factors", each) for each in power_factors]
        self.avg_pool = P.AvgPool(2, 2)

    def construct(self, img1: Tensor, img2: Tensor) -> Any:
        x, y = self._scaled(img1, img2)
        *finer, coarsest = self.power_factors
        product: Any = 1.0
        for power in finer:
            product = product * F.maximum(self._similarities(x, y)[1], 0.0) ** power
            x, y = self.avg_pool(x), self.avg_pool(y)
        return (product * F.maximum(self._similarities(x, y)[0], 0.0) ** coarsest).mean(1)
