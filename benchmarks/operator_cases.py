"""The 100 operators that MindSpore's model zoo uses most, in that order, and each one in PyTorch.

Left out are those that move no data, such as Reshape, the recurrent ones, and those that PyTorch
has only in torchvision.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F  # noqa: N812
import workloads

import mindspore as ms

WIDTH = 1024
# Sizes are multiples of one image.
IMAGE = (16, 64, 64)


@dataclass
class Case:
    name: str
    # Takes the arrays among `arguments`, as tensors.
    torch: Callable[..., Any]
    # Of the call. Arrays are tensors, also in a list.
    arguments: tuple[Any, ...]
    attributes: dict[str, Any]
    # How many of the leading float tensors have a gradient.
    gradients: int
    # What is done with each side's result.
    then: Callable[[Any], Any]


def case(
    name: str,
    peer: Callable[..., Any],
    *arguments: Any,
    gradients: int = 3,
    then: Callable[[Any], Any] = lambda y: y,
    **attributes: Any,
) -> Case:
    return Case(name, peer, arguments, attributes, gradients, then)


def is_finite(x: Any) -> Any:
    return x.isfinite().all().logical_not().float()[None]


def softmax_loss(logits: Any, labels: Any) -> Any:
    logs = logits.log_softmax(-1)
    return -(labels * logs).sum(-1), logs.exp() - labels


def reverse_sequence(x: Any, lengths: Any) -> Any:
    steps = torch.arange(x.shape[1])
    return x.gather(1, torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps))


def centres_and_sizes(boxes: Any) -> tuple[Any, Any]:
    return (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2] + 1


def encode(anchors: Any, truths: Any) -> Any:
    (centre, size), (true_centre, true_size) = map(centres_and_sizes, (anchors, truths))
    return torch.cat([(true_centre - centre) / size, (true_size / size).log()], 1)


def decode(anchors: Any, deltas: Any) -> Any:
    centre, size = centres_and_sizes(anchors)
    limit = -math.log(0.016)
    centre, half = (
        centre + size * deltas[:, :2],
        size * deltas[:, 2:].clamp(-limit, limit).exp() / 2,
    )
    return torch.cat([centre - half + 0.5, centre + half - 0.5], 1).clamp(0, WIDTH - 1)


def ctc_loss(x: Any, _places: Any, labels: Any, lengths: Any) -> Any:
    """MindSpore's operator always computes the gradient too."""
    logits, labels = x.detach().requires_grad_(), labels.view(len(lengths), -1)
    counts = torch.full_like(lengths, labels.shape[1])
    loss = F.ctc_loss(logits.log_softmax(-1), labels, lengths, counts, x.shape[2] - 1, "none")
    return loss.detach(), torch.autograd.grad(loss.sum(), logits)[0]


def adam(weight: Any, m: Any, v: Any, gradient: Any) -> Any:
    m.lerp_(gradient, 0.1)
    v.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
    return weight.mul_(1 - 0.01 * 0.1).addcdiv_(m, v.sqrt().add_(1e-6), value=-0.01), m, v


def depth_to_space(x: Any) -> Any:
    n, c, h, w = x.shape
    return x.view(n, 2, 2, c // 4, h, w).permute(0, 3, 4, 1, 5, 2).reshape(n, c // 4, 2 * h, 2 * w)


def cases(size: int) -> list[Case]:
    """The largest tensor of each has about `size` elements."""
    size = max(1, size // math.prod(IMAGE)) * math.prod(IMAGE)
    random, rows = np.random.default_rng(0), size // WIDTH
    shape = rows, WIDTH
    x, y = random.standard_normal((2, *shape), np.float32)
    p = random.random(shape, np.float32) + np.float32(0.5)
    unit, mask, other_mask = p - np.float32(0.5), x > 0, y > 0
    odds = unit / unit.sum(1, keepdims=True)
    half, images, long = x[: rows // 2], x.reshape(-1, *IMAGE), x.reshape(16, -1)
    small = x[: rows // 4].reshape(-1, 16, 32, 32)
    batches = [each.reshape(-1, 128, 128) for each in (x, y)]
    picks, labels = (random.integers(0, n, rows, np.int32) for n in (rows, WIDTH))
    order = random.permutation(rows).astype(np.int32)[:, None]
    repeats = random.integers(0, size // 16, size, np.int32)
    boxes = workloads.boxes(size // 4)
    truths, deltas = boxes[::-1].copy(), x.reshape(-1, 4)
    speech, spoken = x.reshape(64, -1, 64), size // 4096
    text = (
        np.argwhere(np.ones((spoken, 8))),
        random.integers(0, 63, spoken * 8, np.int32),
        np.full(spoken, 64, np.int32),
    )
    on, off = ms.Tensor(1, ms.float32), ms.Tensor(0, ms.float32)
    window = {"kernel_size": 2, "strides": 2}
    none = {"gradients": 0}
    # fmt: off
    return [
        case("Cast", torch.Tensor.half, x, ms.float16),
        case("Concat", lambda *xs: torch.cat(xs, 1), [half, half], axis=1),
        case("ReduceMean", lambda x: x.mean((2, 3)), images, (2, 3)),
        case("ReduceSum", lambda x: x.sum(0), x, 0),
        # Both only change strides, until the elements are needed in order.
        case("Transpose", lambda x: x.permute(0, 2, 3, 1), images, (0, 2, 3, 1),
             then=lambda y: y.reshape(-1)),
        case("OneHot", lambda i: torch.zeros(shape).scatter_(1, i[:, None], 1),
             labels, WIDTH, on, off),
        case("Mul", torch.mul, x, y),
        case("Add", torch.add, x, y),
        case("Fill", lambda: torch.full(shape, 2.5), ms.float32, shape, 2.5),
        case("Tile", lambda x: x.repeat(1, 2), half, (1, 2)),
        case("ReLU", torch.relu, x),
        case("Select", torch.where, mask, x, y),
        case("MatMul", torch.mm, x, y.reshape(-1)[: 64 * WIDTH].reshape(WIDTH, 64)),
        case("Equal", torch.eq, x, y, **none),
        case("Sigmoid", torch.sigmoid, x),
        case("Reciprocal", torch.reciprocal, p),
        case("Gather", lambda x, i: x.index_select(0, i), x, picks, 0),
        case("Minimum", torch.minimum, x, y),
        case("Greater", torch.gt, x, y, **none),
        case("ZerosLike", torch.zeros_like, x, **none),
        case("RealDiv", torch.div, x, p),
        case("Split", lambda x: x.chunk(4, 1), x, axis=1, output_num=4),
        case("Log", torch.log, p),
        case("LessEqual", torch.le, x, y, **none),
        case("Softmax", lambda x: x.softmax(-1), x),
        case("Sub", torch.sub, x, y),
        case("Maximum", torch.maximum, x, y),
        case("BatchMatMul", torch.bmm, *batches),
        case("Argmax", lambda x: x.argmax(-1), x, **none),
        case("Pow", torch.pow, p, x),
        case("SigmoidCrossEntropyWithLogits",
             lambda x, t: F.binary_cross_entropy_with_logits(x, t, reduction="none"), x, unit,
             gradients=1),
        case("Square", torch.square, x),
        case("Sqrt", torch.sqrt, p),
        case("NotEqual", torch.ne, x, y, **none),
        case("GatherNd", lambda x, i: x.index_select(0, i[:, 0]), x, picks[:, None]),
        case("FloatStatus", is_finite, x, **none),
        case("Exp", torch.exp, x),
        case("ArgMaxWithValue", lambda x: x.max(1)[::-1], x, axis=1, then=lambda y: y[1]),
        case("TopK", lambda x: x.topk(16), x, 16, sorted=True, then=lambda y: y[0]),
        case("AddN", lambda x, y, z: (x + y).add_(z), [x, y, p]),
        case("Less", torch.lt, x, y, **none),
        case("GreaterEqual", torch.ge, x, y, **none),
        case("BiasAdd", lambda x, b: x + b[:, None, None], images, y[0, :16]),
        case("LogSoftmax", lambda x: x.log_softmax(-1), x),
        case("ResizeBilinear", lambda x: F.interpolate(x, 64, mode="bilinear", align_corners=True),
             small, size=(64, 64), align_corners=True),
        case("Tanh", torch.tanh, x),
        case("StridedSlice", lambda x: x[:, 1::2], x, (0, 1), shape, (1, 2)),
        case("Neg", torch.neg, x),
        case("ResizeNearestNeighbor", lambda x: F.interpolate(x, 64), small, size=(64, 64)),
        case("OnesLike", torch.ones_like, x, **none),
        case("ReverseV2", lambda x: x.flip(1), x, axis=(1,)),
        case("ReduceMax", lambda x: x.amax(1), x, 1),
        case("Slice", lambda x: x[:, 100:900], x, (0, 100), (rows, 800)),
        case("LogicalOr", torch.logical_or, mask, other_mask),
        case("LogicalAnd", torch.logical_and, mask, other_mask),
        case("SoftmaxCrossEntropyWithLogits", softmax_loss, x, odds, gradients=1,
             then=lambda y: y[0]),
        case("BroadcastTo", lambda x: x.expand(shape), x[:1], shape=shape),
        case("LogicalNot", torch.logical_not, mask),
        case("Stack", lambda *xs: torch.stack(xs, 1), [half, half], axis=1),
        case("Floor", torch.floor, x, **none),
        case("SmoothL1Loss", lambda x, y: F.smooth_l1_loss(x, y, reduction="none"), x, y),
        case("Zeros", lambda: torch.zeros(shape), shape, ms.float32),
        case("Div", torch.div, x, p),
        case("Abs", torch.abs, x),
        case("IOU", lambda a, g: workloads.overlaps(torch, a, g), boxes[: size // 128], boxes[:128],
             **none),
        case("L2Loss", lambda x: x.square().sum() / 2, x),
        case("CheckValid", workloads.inside, boxes, workloads.image(), **none),
        case("ScatterNd", lambda i, x: torch.zeros(shape).index_add_(0, i[:, 0], x),
             picks[:, None], x, shape),
        case("ReverseSequence", reverse_sequence, x, labels + 1, seq_dim=1),
        case("Ones", lambda: torch.ones(shape), shape, ms.float32),
        case("Pad", lambda x: F.pad(x, (1, 1, 1, 1)), images,
             paddings=((0, 0), (0, 0), (1, 1), (1, 1))),
        case("BoundingBoxEncode", encode, boxes, truths, **none),
        case("Round", torch.round, x, **none),
        case("BoundingBoxDecode", decode, boxes, deltas, max_shape=(WIDTH, WIDTH), **none),
        case("CTCLoss", ctc_loss, speech, *text, **none),
        case("ScatterNdUpdate", lambda x, i, y: x.index_copy_(0, i[:, 0], y), x, order, y, **none),
        case("Dropout", lambda x: F.dropout(x, 0.1), x, keep_prob=0.9,
             then=lambda y: y[0] if isinstance(y, tuple) else y),
        case("Assign", torch.Tensor.copy_, x, y, **none),
        case("CumSum", lambda x: x.cumsum(1), x, 1),
        case("MaxPool", lambda x: F.max_pool2d(x, 2), images, **window),
        case("ScatterAdd", lambda x, i, y: x.index_add_(0, i, y), x, picks, y, **none),
        case("AdamWeightDecay", adam, x, y, p, 0.01, 0.9, 0.999, 1e-6, 0.1, unit, **none),
        case("Softplus", F.softplus, x),
        # MindSpore keeps the order of first appearance, where PyTorch sorts.
        case("Unique", lambda x: x.unique(return_inverse=True), repeats, then=lambda y: len(y[0])),
        case("FloorDiv", torch.floor_divide, x, p, **none),
        case("L2Normalize", lambda x: F.normalize(x, dim=1), x, axis=1),
        case("AssignAdd", torch.Tensor.add_, x, y, **none),
        case("ReduceMin", lambda x: x.amin(0), x, 0),
        case("DepthToSpace", depth_to_space, images, block_size=2),
        case("ArgMinWithValue", lambda x: x.min(0)[::-1], x, axis=0, then=lambda y: y[1]),
        case("Mod", torch.fmod, x, p),
        case("ACos", torch.acos, unit * np.float32(0.9)),
        case("Cos", torch.cos, x),
        case("Sort", lambda x: x.sort(stable=True), long, then=lambda y: y[0]),
        case("Unstack", lambda x: x.unbind(1), images, axis=1),
        case("AvgPool", lambda x: F.avg_pool2d(x, 2), images, **window),
        case("DivNoNan", lambda x, y: torch.where(y == 0, 0, x / y), x, p),
        case("Erf", torch.erf, x),
        case("SparseSoftmaxCrossEntropyWithLogits", F.cross_entropy, x, labels),
        case("LRN", lambda x: F.local_response_norm(x, 5, 5.0, 0.5), images, depth_radius=2),
    ]
    # fmt: on
