"""Pooling to a given size."""

from collections.abc import Callable
from typing import Any, ClassVar

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer

__all__ = [
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
]


class _AdaptivePool(Layer):
    _shown = ("output_size",)
    _pool: ClassVar[Callable[..., Any]]

    def __init__(self, output_size: Any) -> None:
        super().__init__()
        self.output_size = output_size

    def construct(self, x: Tensor) -> Any:
        return type(self)._pool(x, self.output_size)


class _WithIndices(_AdaptivePool):
    def __init__(self, output_size: Any, return_indices: bool = False) -> None:
        super().__init__(output_size)
        self.return_indices = self._check.flag("return_indices", return_indices)

    def construct(self, x: Tensor) -> Any:
        return type(self)._pool(x, self.output_size, self.return_indices)


class AdaptiveAvgPool1d(_AdaptivePool):
    """Means over windows that bring the last axis to `output_size`."""

    _pool = ops.adaptive_avg_pool1d


class AdaptiveAvgPool2d(_AdaptivePool):
    """Means over windows that bring the last two axes to `output_size`."""

    _pool = ops.adaptive_avg_pool2d


class AdaptiveAvgPool3d(_AdaptivePool):
    """Means over windows that bring the last three axes to `output_size`."""

    _pool = ops.adaptive_avg_pool3d


class AdaptiveMaxPool1d(_AdaptivePool):
    """Maxima over windows that bring the last axis to `output_size`."""

    _pool = ops.adaptive_max_pool1d


class AdaptiveMaxPool2d(_WithIndices):
    """Maxima over windows that bring the last two axes to `output_size`."""

    _pool = ops.adaptive_max_pool2d


class AdaptiveMaxPool3d(_WithIndices):
    """Maxima over windows that bring the last three axes to `output_size`."""

    _pool = ops.adaptive_max_pool3d
