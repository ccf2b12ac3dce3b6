"""What is timed: each piece of work, as Porcini and each of its peers would best write it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mindspore import ms_function, ops

try:
    import torchvision
except ImportError:  # A GPU machine need not have it.
    torchvision = None

Work = Callable[..., Any]

ANCHORS = 245_520
HEIGHT, WIDTH = 768, 1280


@dataclass
class Workload:
    name: str
    # The least ratio to the best peer that Porcini is to reach on a CPU.
    target: float
    inputs: Callable[[], list[NDArray[Any]]]
    porcini: Work
    # Takes `numpy` or `jax.numpy` first. None where only PyTorch's eager call is a fair peer: for
    # work that is all overhead, and for torchvision's kernels.
    arrays: Work | None
    torch: Work
    tolerance: float = 1e-6


def noise(shape: tuple[int, ...], dtype: str = "float32") -> NDArray[Any]:
    return (np.random.default_rng(shape).standard_normal(shape, np.float32) * 30).astype(dtype)


def boxes(count: int, dtype: str = "float32") -> NDArray[Any]:
    random = np.random.default_rng(count)
    corner = random.uniform(-50, (WIDTH, HEIGHT), (count, 2))
    return np.hstack([corner, corner + random.uniform(8, 400, (count, 2))]).astype(dtype)


def image() -> NDArray[Any]:
    return np.array([HEIGHT, WIDTH, 1], np.float32)


def overlaps(xp: Any, anchors: Any, truths: Any) -> Any:
    """By coordinate, not by corner, which is the faster form in every peer."""
    a = [anchors[None, :, i] for i in range(4)]
    g = [truths[:, None, i] for i in range(4)]
    width = (xp.minimum(a[2], g[2]) - xp.maximum(a[0], g[0]) + 1).clip(min=0)
    height = (xp.minimum(a[3], g[3]) - xp.maximum(a[1], g[1]) + 1).clip(min=0)
    shared = width * height
    areas = (a[2] - a[0] + 1) * (a[3] - a[1] + 1) + (g[2] - g[0] + 1) * (g[3] - g[1] + 1)
    return shared / (areas - shared + 1e-10)


def inside(box: Any, metas: Any) -> Any:
    fits = (box[:, 2] <= metas[1] * metas[2] - 1) & (box[:, 3] <= metas[0] * metas[2] - 1)
    return (box[:, 0] >= 0) & (box[:, 1] >= 0) & fits


def array_best(xp: Any, x: Any, axis: int) -> tuple[Any, Any]:
    index = x.argmax(axis, keepdims=True)
    return index.squeeze(axis), xp.take_along_axis(x, index, axis).squeeze(axis)


def torch_best(x: Any, axis: int) -> tuple[Any, Any]:
    value, index = torch.max(x, axis)
    return index, value


def iou(name: str, target: float, anchors: int, truths: int) -> Workload:
    return Workload(
        name,
        target,
        lambda: [boxes(anchors), boxes(truths)],
        ops.IOU(),
        overlaps,
        lambda a, g: overlaps(torch, a, g),
    )


def arg_max(target: float, shape: tuple[int, ...], axis: int, dtype: str = "float32") -> Workload:
    return Workload(
        f"ArgMaxWithValue {dtype} {shape}, axis {axis}",
        target,
        lambda: [noise(shape, dtype)],
        ops.ArgMaxWithValue(axis),
        lambda xp, x: array_best(xp, x, axis),
        lambda x: torch_best(x, axis),
    )


def concat(
    name: str, target: float, shapes: list[tuple[int, ...]], axis: int, dtype: str
) -> Workload:
    operator = ops.Concat(axis)
    return Workload(
        name,
        target,
        lambda: [noise(shape, dtype) for shape in shapes],
        lambda *parts: operator(parts),
        lambda xp, *parts: xp.concatenate(parts, axis),
        lambda *parts: torch.cat(parts, axis),
    )


def unstack(target: float, shape: tuple[int, ...], dtype: str = "float32") -> Workload:
    """Every result is dense."""
    return Workload(
        f"Unstack {dtype} {shape}, last axis",
        target,
        lambda: [noise(shape, dtype)],
        ops.Unstack(-1),
        lambda _, x: [x[..., i].copy() for i in range(shape[-1])],
        lambda x: [part.contiguous() for part in x.unbind(-1)],
    )


def check_valid(name: str, target: float, count: int, dtype: str) -> Workload:
    return Workload(
        name,
        target,
        lambda: [boxes(count, dtype), image().astype(dtype)],
        ops.CheckValid(),
        lambda _, box, metas: inside(box, metas),
        inside,
    )


def anchor_assignment() -> Workload:
    @ms_function
    def graph(anchors: Any, truths: Any, metas: Any) -> Any:
        matrix = ops.IOU()(anchors, truths)
        best = (*ops.ArgMaxWithValue(0)(matrix), *ops.ArgMaxWithValue(1)(matrix))
        return ops.CheckValid()(anchors, metas), *best

    def with_arrays(xp: Any, anchors: Any, truths: Any, metas: Any) -> Any:
        matrix = overlaps(xp, anchors, truths)
        return inside(anchors, metas), *array_best(xp, matrix, 0), *array_best(xp, matrix, 1)

    def with_torch(anchors: Any, truths: Any, metas: Any) -> Any:
        matrix = overlaps(torch, anchors, truths)
        return inside(anchors, metas), *torch_best(matrix, 0), *torch_best(matrix, 1)

    return Workload(
        "anchor assignment, as one graph",
        12,
        lambda: [boxes(ANCHORS), boxes(128), image()],
        graph,
        with_arrays,
        with_torch,
    )


def suppression(count: int) -> Workload:
    """The scores of the boxes that are kept."""
    operator = ops.NMSWithMask(0.7)

    def inputs() -> list[NDArray[Any]]:
        scores = np.random.default_rng(0).permutation(count).astype(np.float32)
        return [np.column_stack([boxes(count), scores])]

    def ours(rows: Any) -> Any:
        ranked, _, is_kept = operator(rows)
        return ops.masked_select(ranked[:, 4], is_kept)

    def theirs(rows: Any) -> Any:
        return rows[torchvision.ops.nms(rows[:, :4], rows[:, 4], 0.7), 4]

    return Workload(f"NMSWithMask, {count:,} boxes", 2, inputs, ours, None, theirs)


def alignment(stride: int) -> list[Workload]:
    """512 regions of two images' features, which are given channels-first."""
    shape = (2, 256, HEIGHT // stride, WIDTH // stride)
    forward = ops.ROIAlign(7, 7, 1 / stride, 2, roi_end_mode=0)
    backward = ops.GradOperation(sens_param=True)(forward)

    def inputs() -> list[NDArray[Any]]:
        return [
            noise(shape),
            np.column_stack([np.arange(512, dtype=np.float32) // 256, boxes(512)]),
        ]

    def theirs(x: Any, rois: Any) -> Any:
        return torchvision.ops.roi_align(x, rois, 7, 1 / stride, 2)

    def theirs_backward(x: Any, rois: Any, dy: Any) -> Any:
        return torch.autograd.grad(theirs(x.requires_grad_(), rois), x, dy)

    def with_gradient() -> list[NDArray[Any]]:
        return [*inputs(), noise((512, 256, 7, 7))]

    name = f"ROIAlign, 512 boxes of {shape}"
    return [
        Workload(name, 3, inputs, forward, None, theirs, 1e-3),
        Workload(f"{name}, and back", 3, with_gradient, backward, None, theirs_backward, 1e-3),
    ]


def beside_torchvision() -> list[Workload]:
    return [suppression(2_000), suppression(12_000), *alignment(16), *alignment(4)]


def add(a: Any, b: Any) -> Any:
    return a + b


def headline() -> list[Workload]:
    cube = (64, 512, 512)
    planes: list[tuple[int, ...]] = [(32, channels, 224, 224) for channels in (4, 8, 10, 5)]
    return [
        iou("IOU, 245,520 x 128", 6, ANCHORS, 128),
        *(arg_max(target, cube, axis) for axis, target in enumerate((5, 4, 2.5))),
        *(arg_max(target, cube, axis, "float16") for axis, target in enumerate((5, 4, 3))),
        concat("Concat (32, c, 224, 224), axis 1", 1.4, planes, 1, "float32"),
        unstack(1.4, (1024, 2048, 4)),
        check_valid("CheckValid, 245,520 boxes", 1.3, ANCHORS, "float32"),
        anchor_assignment(),
        *(beside_torchvision() if torchvision else []),
        Workload("eager a + b, 4 elements", 1.5, lambda: [noise((4,))] * 2, add, None, add),
    ]


def awkward() -> list[Workload]:
    """Odd sizes, other axes and other dtypes, which must not fall behind any peer."""
    odd = (61, 509, 523)
    return [
        iou("IOU, 245,519 x 127", 1, ANCHORS - 1, 127),
        iou("IOU, 127 x 245,519", 1, 127, ANCHORS - 1),
        *(arg_max(1, odd, axis) for axis in range(3)),
        arg_max(1, (4_000_001, 3), 0),
        arg_max(1, (4_000_001, 3), 1),
        arg_max(1, (500_001, 21), 1),
        arg_max(1, odd, 1, "float64"),
        arg_max(1, odd, 2, "int32"),
        arg_max(1, odd, 0, "int8"),
        concat(
            "Concat float16 (31, 7, 223, w), axis 3",
            1,
            [(31, 7, 223, w) for w in (225, 97)],
            3,
            "float16",
        ),
        concat(
            "Concat (2000001, w), w = 4 and 1, axis 1",
            1,
            [(2_000_001, w) for w in (4, 1)],
            1,
            "float32",
        ),
        unstack(1, (1023, 2047, 3)),
        unstack(1, (1023, 2047, 5), "float16"),
        check_valid("CheckValid int16, 245,519 boxes", 1, ANCHORS - 1, "int16"),
    ]
