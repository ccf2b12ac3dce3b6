"""Operators that resize, sample and recolour images."""

import colorsys

import numpy as np

from mindspore import ops
from table.row import F, between, exactly, in_float64, in_torch, pullback, row, values

IMAGES = values(2, 3, 4, 5)
SHAPED = {"loose": ("nan",)}


def bilinear(size, aligned=False):
    return lambda x: F.interpolate(x, size, mode="bilinear", align_corners=aligned)


def along_lines(x, axis, places):
    """Linear interpolation, which repeats the ends."""
    return np.apply_along_axis(lambda line: np.interp(places, range(len(line)), line), axis, x)


def from_the_corner(x):
    return along_lines(along_lines(x, 2, np.arange(7) * 4 / 7), 3, np.arange(3) * 5 / 3)


def nearest(size, mode="nearest"):
    return lambda x: F.interpolate(x, size, mode=mode)


def crops(places_of, outside=0.0):
    """`places_of(low, high, extent, count)` are the points along one axis."""

    def crop(image, box):
        for axis, count in enumerate((4, 3)):
            low, high, extent = box[axis], box[axis + 2], image.shape[axis]
            image = along_lines(image, axis, places_of(low, high, extent, count))
            shares = np.linspace(low, high, count)
            np.moveaxis(image, axis, 0)[(shares < 0) | (shares > 1)] = outside
        return image

    return in_float64(lambda x, boxes, owners: np.array(list(map(crop, x[owners], boxes))))


def edge_to_edge(low, high, extent, count):
    return np.linspace(low, high, count) * (extent - 1)


def cropping(operator, oracle):
    arguments = values(2, 6, 7, 5), exactly(BOXES), np.int32([1, 0, 1]), (4, 3)
    return row(operator, oracle, *arguments, loose=("nan", "empty", "one", "odd"))


BOXES = [[0.13, 0.21, 0.77, 0.91], [0.93, -0.2, 0.11, 0.63], [0.31, 0.42, 1.3, 0.45]]


def sampling(kind, rank, *modes):
    oracle = in_torch(lambda x, grid: F.grid_sample(x, grid, *modes))
    x, grid = values(4, 5, *(3, 6, 7)[:rank]), between(-1.6, 1.6, 4, *[2] * rank, rank)
    return row(kind(*modes), oracle, x, grid, order=1, **SHAPED)


ROWS = [
    row(ops.ResizeBilinear((7, 3)), in_float64(from_the_corner), IMAGES, **SHAPED),
    row(
        ops.ResizeBilinear((3, 9), align_corners=True),
        in_torch(bilinear((3, 9), True)),
        IMAGES,
        dtypes=("float16", "float32"),
        **SHAPED,
    ),
    row(ops.ResizeBilinearV2(False, True), in_torch(bilinear((9, 2))), IMAGES, (9, 2), **SHAPED),
    row(
        ops.ResizeBilinearGrad(half_pixel_centers=True),
        in_torch(pullback(bilinear((9, 2)))),
        *(values(3, 6, 9, 2), values(3, 6, 4, 5)),
        **SHAPED,
    ),
    row(ops.ResizeNearestNeighbor((7, 3)), in_torch(nearest((7, 3))), IMAGES),
    row(
        ops.ResizeNearestNeighbor((7, 3), half_pixel_centers=True),
        in_torch(nearest((7, 3), "nearest-exact")),
        IMAGES,
    ),
    row(
        ops.ResizeNearestNeighbor((3, 2), align_corners=True),
        lambda x: x[:, :, [0, 2, 3]][..., [0, 4]],
        IMAGES,
        dtypes=("uint8", "float32"),
    ),
    row(
        ops.ResizeNearestNeighborGrad(),
        in_torch(lambda dy: pullback(nearest((4, 5)))(dy, dy.new_zeros(*dy.shape[:2], 3, 7))),
        *(IMAGES, (3, 7)),
    ),
    cropping(ops.CropAndResize(extrapolation_value=0.5), crops(edge_to_edge, 0.5)),
    cropping(ops.CropAndResize("nearest"), crops(lambda *x: edge_to_edge(*x).round())),
    sampling(ops.GridSampler2D, 2, "bilinear", "reflection", False),
    sampling(ops.GridSampler2D, 2, "nearest", "border", True),
    sampling(ops.GridSampler3D, 3, "bilinear", "zeros", False),
    row(
        ops.HSVToRGB(),
        in_float64(lambda x: np.apply_along_axis(lambda hsv: colorsys.hsv_to_rgb(*hsv), 3, x)),
        between(0, 1, 2, 4, 5, 3),
        **SHAPED,
    ),
    row(
        ops.DataFormatDimMap(),
        lambda x: np.int32([0, 2, 3, 1])[x % 4],
        exactly(range(-4, 4)),
        dtypes=("int32",),
    ),
]
