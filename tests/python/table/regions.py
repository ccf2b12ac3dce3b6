"""The operators of two-stage detectors."""

import numpy as np
from support import boxes

from mindspore import ops
from table.row import Data, between, exactly, in_float64, row, values

MEANS, STDS = (0.1, 0.0, -0.1, 0.2), (0.5, 0.25, 2.0, 1.0)
BOXES = Data(lambda dtype, seed: boxes(9, dtype, seed))


def centres_and_sizes(corners):
    return (corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2] + 1


def encode(anchors, truths):
    (centre, size), (new_centre, new_size) = map(centres_and_sizes, (anchors, truths))
    return (np.hstack([(new_centre - centre) / size, np.log(new_size / size)]) - MEANS) / STDS


def decode(anchors, deltas):
    (centre, size), deltas = centres_and_sizes(anchors), deltas * STDS + MEANS
    centre, size = centre + size * deltas[:, :2], size * np.exp(deltas[:, 2:]).clip(0.25, 4)
    return np.hstack([centre - (size - 1) / 2, centre + (size - 1) / 2]).clip(0, [300, 200] * 2)


def scored(count):
    """Crowded, with many equal scores."""

    def make(dtype, seed):
        low, size, score = np.random.default_rng(seed).integers(1, 40, (3, count, 2))
        return np.hstack([3 * low, 3 * low + size, score[:, :1]]).astype(dtype)

    return Data(make)


def suppress(rows):
    rows = rows[np.argsort(-rows[:, 4], kind="stable")]
    low, high = rows[:, :2].astype(float), rows[:, 2:4].astype(float)
    areas, kept = (high - low).prod(1), np.ones(len(rows), bool)
    for i in range(len(rows)):
        shared = (np.minimum(high, high[i]) - np.maximum(low, low[i])).clip(0).prod(1)
        kept[i] = not (shared / (areas + areas[i] - shared) > 0.25)[:i][kept[:i]].any()
    return rows, np.arange(len(rows), dtype=np.int32), kept


def best_indices(rows):
    ranked, _, kept = suppress(rows)
    return np.argsort(-rows[:, 4], kind="stable")[kept & (ranked[:, 4] > 9)][:20].astype(np.int32)


def bin_weights(low, high, bins, extent, samples, end_mode):
    """The matrix from an axis's pixels to its bins, at a scale of a half."""
    length = (high + end_mode - low) / 2
    size = (length if end_mode else max(length, 1)) / bins
    count = samples if samples > 0 else max(int(size), 1)
    places = low / 2 + (np.arange(bins * count) + 0.5) * size / count
    weights = np.array([np.interp(places, range(extent), pixel) for pixel in np.eye(extent)])
    return (weights * (places >= -1) * (places <= extent)).reshape(extent, bins, count).mean(2)


def pooling_matrix(rois, samples, end_mode):
    """(region, image, row, bin row, column, bin column)."""
    matrix = np.zeros((len(rois), 2, 7, 3, 8, 4))
    for own, (image, x0, y0, x1, y1) in zip(matrix, rois, strict=True):
        if 0 <= image < 2 and (x0 or x1):
            own[int(image)] = np.multiply.outer(
                bin_weights(y0, y1, 3, 7, samples, end_mode),
                bin_weights(x0, x1, 4, 8, samples, end_mode),
            )
    return matrix


def align(samples, end_mode, channels, **options):
    def oracle(x, rois):
        matrix = pooling_matrix(rois, samples, end_mode)[:, : len(x)]
        return np.einsum("rnhiwj,nchw->rcij", matrix, x, optimize=True)

    operator = ops.ROIAlign(3, 4, 0.5, samples, end_mode)
    return row(operator, in_float64(oracle), values(2, channels, 7, 8), ROIS, **ALIGNED | options)


ROIS = exactly(
    [
        [1, 1.25, 2.5, 11, 9.75],
        [0, -9, -30, 40, 45],  # Mostly outside.
        [1, 5, 5, 5.25, 5.5],  # Under a pixel.
        [0, 12, 9, 3, 2],  # Inside out.
        [0, 0, 0, 0, 0],  # Padding.
        [2, 1, 1, 5, 5],  # Of no image.
    ]
)
ALIGNED = {"gradient": (0,), "loose": ("nan",)}

ROWS = [
    row(ops.BoundingBoxEncode(MEANS, STDS), in_float64(encode), BOXES, BOXES),
    row(
        ops.BoundingBoxDecode((200, 300), MEANS, STDS, 0.25),
        in_float64(decode),
        *(BOXES, between(-1, 1, 9, 4)),
        order=1,
        dtypes=("float16", "float32"),
    ),
    row(
        ops.NMSWithMask(0.25),
        suppress,
        scored(900),
        dtypes=("float16", "float32"),
        gradient="the scores tie",
        loose=("nan",),
    ),
    row(
        ops.NonMaxSuppressionV3(),
        best_indices,
        scored(60),
        call=lambda operator, x: operator(x[:, [2, 1, 0, 3]], x[:, 4], 20, 0.25, 9.0),
        gradient="it gives indices",
        loose=("nan",),
    ),
    align(2, 1, 3, dtypes=("float16", "float32")),
    align(-1, 0, 147, order=1),
    row(
        ops.ROIAlignGrad((2, 147, 7, 8), 3, 4, 0.5),
        in_float64(
            lambda dy, rois: np.tensordot(
                dy, pooling_matrix(rois, 2, 1), [(0, 2, 3), (0, 3, 5)]
            ).swapaxes(0, 1)
        ),
        *(values(6, 147, 3, 4), ROIS),
        **ALIGNED,
    ),
]
