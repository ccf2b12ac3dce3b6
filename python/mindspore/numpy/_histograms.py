"""Sorting values into bins, and counting them."""

import math
from typing import Any

from mindspore import ops
from mindspore.common._checks import integer, require
from mindspore.common.tensor import Tensor
from mindspore.numpy._calculus import diff
from mindspore.numpy._operands import _floats, _method, _promoted, asarray
from mindspore.numpy.array_creations import ix_, linspace
from mindspore.numpy.array_ops import where
from mindspore.numpy.dtypes import int32

searchsorted = _method(Tensor.searchsorted)


def digitize(x: Any, bins: Any, right: bool = False) -> Tensor:
    x, bins = _promoted(x, bins)
    require("digitize", bins.ndim == 1, "a vector", bins=bins)
    side = "left" if right else "right"
    if bins.size == 0:
        return bins.searchsorted(x, side)  # type: ignore[no-any-return]
    falling = len(bins) - bins[::-1].searchsorted(x, side)
    return where(bins[0] <= bins[-1], bins.searchsorted(x, side), falling)


def _totals(subject: str, bins: Tensor, weights: Any, count: int) -> Tensor:
    """Of the weights in each of `count` bins, as floats. Later bins are left out."""
    weights = bins.fill(1).astype(int32) if weights is None else asarray(weights)
    require(subject, weights.size == bins.size, f"{bins.size} of them", weights=weights)
    totals = ops.unsorted_segment_sum(weights.ravel(), bins.ravel().clip(0, count), count + 1)
    return _floats(totals[:count].copy())


def bincount(x: Any, weights: Any = None, minlength: int = 0, length: int | None = None) -> Tensor:
    """With `length`, the result's shape does not depend on the data. Negative values count as 0."""
    x = asarray(x, int32)
    require("bincount", x.ndim == 1, "a vector", x=x)
    if length is None:
        length = max(int(x.max()) + 1 if x.size else 0, minlength)
    return _totals("bincount", x, weights, length)


def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Tensor:
    subject = "histogram_bin_edges"
    if isinstance(bins, str):
        raise NotImplementedError(f"{subject}: 'bins' {bins!r} is not implemented; give a number.")
    if asarray(bins).ndim > 0:
        require(subject, asarray(bins).ndim == 1, "an int or a vector", bins=bins)
        return asarray(bins)
    require(subject, integer(subject, "bins", bins) > 0, "1 or more", bins=bins)
    require(subject, range is None or range[0] <= range[1], "the lower end first", range=range)
    a = _floats(a)
    ends = range if range is not None else (a.min(), a.max()) if a.size else (0, 1)
    low, high = (asarray(end, a.dtype) for end in ends)
    margin = where(low == high, 0.5, low.fill(0))
    return asarray(linspace(low - margin, high + margin, int(bins) + 1, dtype=a.dtype))


def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False
) -> tuple[Tensor, list[Tensor]]:
    """`sample` has a row for each point, or is a sequence with a vector for each coordinate."""
    if not isinstance(sample, list | tuple):
        sample = asarray(sample)
        sample = sample.reshape(len(sample), math.prod(sample.shape[1:])).T
    columns = [asarray(column).ravel() for column in sample]
    all_bins = [bins] * len(columns) if isinstance(bins, int) else bins
    ranges = [None] * len(columns) if range is None else range
    fits = len(all_bins) == len(ranges) == len(columns)
    require("histogramdd", fits, f"{len(columns)} entries in each", bins=bins, range=range)
    edges = list(map(histogram_bin_edges, columns, all_bins, ranges))
    flat, inside = asarray(0), asarray(True)
    for x, edge in zip(columns, edges, strict=True):
        flat = flat * (len(edge) - 1) + edge[1:-1].searchsorted(x, "right")
        inside &= (x >= edge[0]) & (x <= edge[-1])
    shape = [len(edge) - 1 for edge in edges]
    count = math.prod(shape)
    totals = _totals("histogram", where(inside, flat, count), weights, count).reshape(shape)
    if density:
        totals = totals / totals.sum() / math.prod(ix_(*map(diff, edges)))
    return totals, edges


def histogram(
    a: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False
) -> tuple[Tensor, Tensor]:
    totals, edges = histogramdd([a], [bins], [range], weights, density)
    return totals, edges[0]


def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False
) -> tuple[Tensor, ...]:
    is_pair = not isinstance(bins, int) and len(bins) == 2  # noqa: PLR2004
    totals, edges = histogramdd([x, y], bins if is_pair else [bins] * 2, range, weights, density)
    return totals, *edges
