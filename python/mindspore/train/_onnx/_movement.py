"""The primitives that show elements another way, or move them. No result is empty."""

import functools
import math
import operator
from collections.abc import Sequence

from mindspore.train._onnx._graph import Graph, Shape, Value

Dims = Sequence[int]

_FOLDS = {"add": "add", "multiply": "mul", "maximum": "max", "minimum": "min"}
_BEFORE_ALL = -(2**62)


def spliced(dims: Dims, axis: int, *entries: int) -> Shape:
    return *dims[:axis], *entries, *dims[axis + 1 :]


def transpose(x: Value, order: Dims) -> Value:
    return x.emit("Transpose", shape=[x.shape[axis] for axis in order], perm=order)


def cut(x: Value, start: Dims, shape: Dims, step: Dims) -> Value:
    steps = [each if count > 1 else 1 for each, count in zip(step, shape, strict=True)]
    ends = [first + each * count for first, each, count in zip(start, steps, shape, strict=True)]
    ends = [end if end >= 0 else _BEFORE_ALL for end in ends]
    return x.emit("Slice", [*start], ends, [*range(len(shape))], steps, shape=shape)


def along(x: Value, axis: int, start: int, count: int, step: int = 1) -> Value:
    rank = len(x.shape)
    shape = spliced(x.shape, axis, count)
    return cut(x, spliced([0] * rank, axis, start), shape, spliced([1] * rank, axis, step))


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    first, *others = (x for x in parts if x.size)
    shape = spliced(first.shape, axis, sum(x.shape[axis] for x in parts))
    return first.emit("Concat", *others, shape=shape, axis=axis)


def coordinates(graph: Graph, shape: Dims, axis: int) -> Value:
    """Each element's place along `axis`. The other axes have extent 1."""
    ends = [graph.constant(each) for each in (0, shape[axis], 1)]
    (places,) = graph.add("Range", ends, [("int64", (shape[axis],))])
    return places.reshape(spliced([1] * len(shape), axis, shape[axis]))


def iota(graph: Graph, shape: Dims, steps: Dims) -> Value:
    axes = [axis for axis, step in enumerate(steps) if step and shape[axis] > 1]
    terms = [coordinates(graph, shape, axis) * steps[axis] for axis in axes]
    return functools.reduce(operator.add, terms or [graph.constant(0)]).expand(shape)


def padded(x: Value, before: Dims, shape: Dims, fill: Value) -> Value:
    after = [whole - first - own for whole, first, own in zip(shape, before, x.shape, strict=True)]
    return x.carried().emit("Pad", [*before, *after], fill.carried(), shape=shape).cast(x.dtype)


def update_slice(x: Value, update: Value, start: Dims, step: Dims) -> Value:
    if not update.size:
        return x
    if not x.shape:
        return update
    if x.fill is not None and set(step) == {1}:
        return padded(update, start, x.shape, x.graph.constant(x.fill, x.dtype))
    strides = [math.prod(x.shape[axis + 1 :]) for axis in range(len(x.shape))]
    places = iota(x.graph, update.shape, [*map(operator.mul, strides, step)])
    places += sum(map(operator.mul, strides, start))
    flat = [each.reshape([each.size]) for each in (x, places, update)]
    return flat[0].emit("ScatterElements", *flat[1:]).reshape(x.shape)


def windows(x: Value, size: Dims, stride: Dims, dilation: Dims, shape: Dims) -> Value:
    first = len(x.shape) - len(size)
    for axis in reversed(range(len(size))):
        both = shape[first + axis], size[axis]
        places = iota(x.graph, both, (stride[axis], dilation[axis]))
        x = x.emit("Gather", places, shape=spliced(x.shape, first + axis, *both), axis=first + axis)
    axes = range(len(x.shape))
    return transpose(x, [*axes[:first], *axes[first::2], *axes[first + 1 :: 2]])


def gather(x: Value, indices: Value, axis: int) -> Value:
    listed = indices.shape[axis : axis + len(indices.shape) - len(x.shape) + 1]
    shape = spliced(x.shape, axis, *listed)
    if not x.size:
        return x.graph.full(0, x.dtype, shape)
    inside = indices.maximum(0).minimum(x.shape[axis] - 1)
    if indices.size == math.prod(listed):
        found = x.emit("Gather", inside.reshape(listed), shape=shape, axis=axis)
    else:
        each = inside.expand(shape).reshape(spliced(x.shape, axis, math.prod(listed)))
        found = x.emit("GatherElements", each, shape=each.shape, axis=axis).reshape(shape)
    return inside.equals(indices).where(found, 0)


def scatter(x: Value, indices: Value, updates: Value, axis: int, fold: str) -> Value:
    if not updates.size:
        return x
    extent = x.shape[axis]
    if not fold:  # Of equal indices, ONNX does not say which wins.
        none = x.graph.full(-1, "int64", spliced(indices.shape, axis, extent))
        turns = coordinates(x.graph, indices.shape, axis).expand(indices.shape)
        last = scatter(none, indices, turns, axis, "maximum")
        return (last < 0).where(x, gather(updates, last, axis))
    in_order = fold in ("maximum", "minimum")
    # One more entry takes what is out of range.
    table = padded(x, [0] * len(x.shape), spliced(x.shape, axis, extent + 1), x.like(0))
    places = (indices < 0).where(extent, indices.minimum(extent)).expand(updates.shape)
    folded = table.carried(in_order).emit(
        "ScatterElements", places, updates.carried(in_order), axis=axis, reduction=_FOLDS[fold]
    )
    return along(folded, axis, 0, extent).back_to(x.dtype, in_order)
