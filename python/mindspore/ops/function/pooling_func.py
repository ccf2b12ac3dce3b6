"""Pooling. Where no operator does it, it is done along one axis after another."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore.common._checks import require
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops.function._forwarding import function_of

avg_pool2d = function_of("AvgPool")
adaptive_avg_pool2d = function_of("AdaptiveAvgPool2D", "input_x")


def _output_extents(subject: str, x: Tensor, output_size: Any, rank: int) -> list[int]:
    """Of the last `rank` axes. None keeps the input's."""
    given = [output_size] * rank if isinstance(output_size, int) else output_size
    fits = len(given) == rank < x.ndim and all(each is None or each > 0 for each in given)
    require(subject, fits, f"channels, and {rank} positive extents", x=x, output_size=output_size)
    return [new or old for new, old in zip(given, x.shape[-rank:], strict=True)]


def _adaptive_means(subject: str, x: Tensor, output_size: Any, rank: int) -> Tensor:
    for axis, count in enumerate(_output_extents(subject, x, output_size, rank), x.ndim - rank):
        before, after = x.shape[:axis], x.shape[axis + 1 :]
        planes = x.reshape(math.prod(before), x.shape[axis], math.prod(after))
        x = adaptive_avg_pool2d(planes, (count, planes.shape[2])).reshape(*before, count, *after)
    return x


def adaptive_avg_pool1d(input_x: Tensor, output_size: int) -> Tensor:
    """Means over windows that bring the last axis to `output_size`."""
    return _adaptive_means("adaptive_avg_pool1d", input_x, output_size, 1)


def adaptive_avg_pool3d(input_x: Tensor, output_size: Any) -> Tensor:
    """Means over windows that bring the last three axes to `output_size`."""
    return _adaptive_means("adaptive_avg_pool3d", input_x, output_size, 3)


def _maxima(x: Tensor, windows: Sequence[NDArray[Any]], return_indices: bool) -> Any:
    """`windows` has, for each of the last axes, a row of indices for each entry of the result."""
    area = x.shape[-len(windows) :]
    places = Tensor(np.arange(math.prod(area)).reshape(area))
    for axis, rows in zip(reversed(range(x.ndim)), map(Tensor, reversed(windows)), strict=False):
        best, peaks = apply("ArgMaxWithValue", apply("Gather", x, rows, axis), axis=axis + 1)
        if return_indices:
            places = apply("Gather", places.expand_as(x), rows, axis)
            places = apply("GatherD", places, axis + 1, best.expand_dims(axis + 1)).squeeze(
                axis + 1
            )
        x = peaks
    return (x, places) if return_indices else x


def _adaptive_maxima(subject: str, x: Tensor, size: Any, rank: int, return_indices: bool) -> Any:
    windows = []
    for extent, count in zip(x.shape[-rank:], _output_extents(subject, x, size, rank), strict=True):
        entries = np.arange(count)[:, None]
        starts, stops = entries * extent // count, -(-(entries + 1) * extent // count)
        windows.append(np.minimum(starts + np.arange((stops - starts).max()), stops - 1))
    return _maxima(x, windows, return_indices)


def adaptive_max_pool1d(input_x: Tensor, output_size: int) -> Any:
    """Maxima over windows that bring the last axis to `output_size`."""
    return _adaptive_maxima("adaptive_max_pool1d", input_x, output_size, 1, False)


def adaptive_max_pool2d(input_x: Tensor, output_size: Any, return_indices: bool = False) -> Any:
    """The indices count through each plane."""
    return _adaptive_maxima("adaptive_max_pool2d", input_x, output_size, 2, return_indices)


def adaptive_max_pool3d(x: Tensor, output_size: Any, return_indices: bool = False) -> Any:
    """The indices count through each volume."""
    return _adaptive_maxima("adaptive_max_pool3d", x, output_size, 3, return_indices)


def max_pool3d(
    x: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window of the last three axes. The indices count through each volume."""
    settings = np.broadcast(x.shape[-3:], kernel_size, stride or kernel_size, padding, dilation)
    windows = []
    for extent, size, step, margin, gap in settings:
        room = extent + 2 * margin - gap * (size - 1) - 1
        fits = min(size, step, gap) > 0 and room >= 0 and 0 <= margin <= size // 2
        require(
            "max_pool3d", fits, "windows that fit", x=x, kernel_size=kernel_size, padding=padding
        )
        starts = (
            np.arange(0, min(room + (step if ceil_mode else 1), extent + margin), step) - margin
        )
        rows = starts[:, None] + gap * np.arange(size)
        inside = (rows >= 0) & (rows < extent)
        windows.append(np.where(inside, rows, np.where(inside, rows, 0).max(1, keepdims=True)))
    return _maxima(x, windows, return_indices)
