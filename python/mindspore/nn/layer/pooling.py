"""Layers that keep the greatest or the mean value of each window."""

from typing import Any

from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Extents, Layer
from mindspore.ops import operations as P  # noqa: N812

__all__ = ["AvgPool1d", "AvgPool2d", "MaxPool1d", "MaxPool2d"]


class _PoolNd(Layer):
    _shown = ("kernel_size", "stride", "pad_mode")

    def __init__(
        self, kernel_size: Extents, stride: Extents, pad_mode: str, data_format: str = "NCHW"
    ) -> None:
        super().__init__()
        check = self._check
        for name, value in ("kernel_size", kernel_size), ("stride", stride):
            check.that(name, value, not isinstance(value, tuple) or len(value) == 2, "two ints")
            check.counts(name, value, 2)
        self.kernel_size, self.stride = kernel_size, stride
        pad_mode = check.instance("pad_mode", pad_mode, str).upper()
        self.pad_mode = check.choice("pad_mode", pad_mode, "VALID", "SAME")
        self.format = check.choice("data_format", data_format, "NCHW", "NHWC")

    def _operator(self, kind: Any) -> Any:
        return kind(self.kernel_size, self.stride, self.pad_mode, self.format)

    def _as_row(self, pool: Any, x: Tensor) -> Any:
        """Pools (N, C, W) as an image of one row."""
        self._check.rank("x", x, 3)
        return pool(x[:, :, None]).squeeze(2)


class MaxPool2d(_PoolNd):
    """The greatest value in each window of (N, C, H, W)."""

    def __init__(
        self,
        kernel_size: Extents = 1,
        stride: Extents = 1,
        pad_mode: str = "valid",
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, data_format)
        self.max_pool = self._operator(P.MaxPool)

    def construct(self, x: Tensor) -> Any:
        return self.max_pool(x)


class AvgPool2d(_PoolNd):
    """The mean of each window of (N, C, H, W)."""

    def __init__(
        self,
        kernel_size: Extents = 1,
        stride: Extents = 1,
        pad_mode: str = "valid",
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, data_format)
        self.avg_pool = self._operator(P.AvgPool)

    def construct(self, x: Tensor) -> Any:
        return self.avg_pool(x)


class MaxPool1d(_PoolNd):
    """The greatest value in each window of (N, C, W)."""

    def __init__(self, kernel_size: int = 1, stride: int = 1, pad_mode: str = "valid") -> None:
        super().__init__((1, kernel_size), (1, stride), pad_mode)
        self.max_pool = self._operator(P.MaxPool)

    def construct(self, x: Tensor) -> Any:
        return self._as_row(self.max_pool, x)


class AvgPool1d(_PoolNd):
    """The mean of each window of (N, C, W)."""

    def __init__(self, kernel_size: int = 1, stride: int = 1, pad_mode: str = "valid") -> None:
        super().__init__((1, kernel_size), (1, stride), pad_mode)
        self.avg_pool = self._operator(P.AvgPool)

    def construct(self, x: Tensor) -> Any:
        return self._as_row(self.avg_pool, x)
