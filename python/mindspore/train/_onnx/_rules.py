"""Each primitive in ONNX's operators, under the name that the engine describes it by.

A rule takes the type of the first result, which is not empty, and the node's inputs and attributes.
It gives the results, or else None, and the primitive's definition is then used.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mindspore.train._onnx import _linalg, _movement
from mindspore.train._onnx._graph import Graph, Shape, Value
from mindspore.train._onnx._movement import Dims, along, concatenate
from mindspore.train._onnx._pointwise import OPERATIONS

Sliding = dict[str, list[int]]

_FOLDS = {"add": "Sum", "multiply": "Prod", "maximum": "Max", "minimum": "Min"}
_LARGEST_POOLING_RANK = 3
_PADDING_REGION = 0.001


class Result(NamedTuple):
    graph: Graph
    dtype: str
    shape: Shape


def _pointwise(y: Result, *inputs: Value, op: str) -> Value | None:
    if op == "cast":
        return inputs[0].cast(y.dtype)
    return OPERATIONS[op](*inputs).expand(y.shape) if op in OPERATIONS else None


def _reduce(y: Result, x: Value, op: str, axes: Dims) -> Value:
    in_order = op in ("maximum", "minimum")
    folded = x.carried(in_order).emit(f"Reduce{_FOLDS[op]}", [*axes], shape=y.shape)
    return folded.back_to(y.dtype, in_order)


def _arg_reduce(y: Result, x: Value, op: str, axis: int) -> list[Value]:
    index = x.carried(True).emit(f"Arg{_FOLDS[op]}", dtype="int64", shape=y.shape, axis=axis)
    return [x.emit("GatherElements", index, shape=y.shape, axis=axis), index.cast("int32")]


def _arg_sort(y: Result, x: Value, descends: bool) -> Value:
    """Runtimes give NaN no place in the order, so a second sort moves it past infinity."""

    def order_of(keys: Value) -> Value:
        keys = keys.carried(True)
        types = (keys.dtype, y.shape), ("int64", y.shape)
        return y.graph.add("TopK", [keys, [y.shape[-1]]], types, largest=descends)[1]

    if not x.is_float:
        return order_of(x).cast("int32")
    is_nan = x.apply("IsNaN")
    order = order_of(is_nan.where(0, x))
    moves = order_of(is_nan.emit("GatherElements", order, axis=-1))
    return order.emit("GatherElements", moves, axis=-1).cast("int32")


def _scan(y: Result, x: Value, *weights: Value, op: str, axis: int, reverse: bool) -> Value:
    """ONNX has only the sum. In the others, each round doubles how far back an entry sees."""
    if op == "add" and not weights:
        return x.carried().emit("CumSum", y.graph.constant(axis), reverse=reverse).cast(y.dtype)
    extent = y.shape[axis]

    def oriented(z: Value) -> Value:
        return along(z, axis, extent - 1, extent, -1) if reverse else z

    sequences, reach = [*map(oriented, (x, *weights))], 1
    while reach < extent:
        early, late = ([along(z, axis, i, extent - reach) for z in sequences] for i in (0, reach))
        if weights:
            tails = [late[0] + late[1] * early[0], late[1] * early[1]]
        else:
            tails = [OPERATIONS[op](early[0], late[0])]
        heads = (along(z, axis, 0, reach) for z in sequences)
        sequences = [concatenate(parts, axis) for parts in zip(heads, tails, strict=True)]
        reach *= 2
    return oriented(sequences[0])


def _softmax(y: Result, x: Value, axes: Dims, is_log: bool) -> Value | None:
    return x.apply("LogSoftmax" if is_log else "Softmax", axis=axes[0]) if len(axes) == 1 else None


def _matmul(y: Result, a: Value, b: Value) -> Value | None:
    return a.carried().emit("MatMul", b.carried(), shape=y.shape).cast(y.dtype) if a.size else None


def _convolved(
    op: str, y: Result, x: Value, weight: Value, sliding: Sliding, **attributes: Any
) -> Value | None:
    if not (x.is_float and x.dtype != "float64" and x.size and weight.size):
        return None
    attributes |= {"strides": sliding["stride"], "dilations": sliding["dilation"]}
    pads = sliding["before"] + sliding["after"]
    found = x.carried().emit(op, weight.carried(), shape=y.shape, pads=pads, **attributes)
    return found.cast(y.dtype)


def _convolution(y: Result, x: Value, weight: Value, sliding: Sliding, groups: int) -> Value | None:
    return _convolved("Conv", y, x, weight, sliding, group=groups)


def _overhang(image: Shape, places: Shape, sliding: Sliding) -> list[int]:
    """How far the last window reaches beyond the image. It may fall short."""
    parts = (sliding[name] for name in ("size", "stride", "dilation", "before"))
    return [
        (count - 1) * stride + (size - 1) * dilation + 1 - before - extent
        for extent, count, size, stride, dilation, before in zip(
            image[2:], places[2:], *parts, strict=True
        )
    ]


def _transposed_convolution(
    y: Result, weight: Value, x: Value, sliding: Sliding, groups: int
) -> Value | None:
    overhang = _overhang(y.shape, x.shape, sliding)
    sliding["after"] = [max(each, 0) for each in overhang]
    unreached = [max(-each, 0) for each in overhang]
    return _convolved(
        "ConvTranspose", y, x, weight, sliding, group=groups, output_padding=unreached
    )


def _max_pool(y: Result, x: Value, sliding: Sliding) -> list[Value] | None:
    """The points have a node of their own, since to find them slows a runtime down."""
    if not x.is_float or len(sliding["size"]) > _LARGEST_POOLING_RANK:
        return None
    x, after = x.carried(), [max(each, 0) for each in _overhang(x.shape, y.shape, sliding)]
    attributes: dict[str, Any] = {
        "kernel_shape": sliding["size"],
        "strides": sliding["stride"],
        "pads": sliding["before"] + after,
    }
    _, points = y.graph.add("MaxPool", [x], [(x.dtype, y.shape), ("int64", y.shape)], **attributes)
    best = x.emit("MaxPool", shape=y.shape, **attributes)
    return [best.cast(y.dtype), points.apply("Mod", math.prod(x.shape[2:])).cast("int32")]


def _suppress(y: Result, boxes: Value, threshold: Value) -> Value:
    (count,) = y.shape
    low, high = along(boxes, 0, 0, 2), along(boxes, 0, 2, 2)
    # ONNX would turn a box that is inside out the right way round.
    rows = _movement.transpose(concatenate([low, high.maximum(low)], 0), (1, 0))
    scores = (count - _movement.coordinates(y.graph, (1, 1, count), 2)).cast("float32")
    limit = threshold.maximum(0).minimum(1).reshape([1])
    # The number of these rows is not known, and no node needs it.
    kept = rows.reshape((1, count, 4)).emit(
        "NonMaxSuppression", scores, [count], limit, dtype="int64"
    )
    places = kept.emit("Gather", y.graph.constant(2), axis=1)
    return y.graph.full(False, "bool", y.shape).emit(
        "ScatterElements", places, places.equals(places)
    )


def _pool_regions(
    y: Result, images: Value, regions: Value, scale: float, samples: int, includes_end: bool
) -> Value | None:
    if samples <= 0 or not images.size:  # For an adaptive count, ONNX rounds up and not down.
        return None
    image, start, end = along(regions, 1, 0, 1), along(regions, 1, 1, 2), along(regions, 1, 3, 2)
    is_padding = abs(along(regions, 1, 1, 2, 2)) < _PADDING_REGION
    is_padding = along(is_padding, 1, 0, 1) & along(is_padding, 1, 1, 1)
    is_real = ~(image < 0) & (image < images.shape[0]) & ~is_padding
    start *= scale
    end = (end + 1) * scale if includes_end else (end * scale).maximum(start + 1)
    pooled = images.emit(
        "RoiAlign",
        concatenate([start, end], 1) + 0.5,  # Which it takes off again.
        is_real.where(image, 0).cast("int64").reshape(y.shape[:1]),
        shape=y.shape,
        output_height=y.shape[2],
        output_width=y.shape[3],
        sampling_ratio=samples,
    )
    return is_real.reshape((y.shape[0], 1, 1, 1)).where(pooled, 0)


RULES: dict[str, Callable[..., Value | list[Value] | None]] = {
    "number": lambda y, raw: y.graph.constant(np.frombuffer(raw, y.dtype)[0], y.dtype),
    "pointwise": _pointwise,
    "identity": lambda y, x, *_: x,
    "reshape": lambda y, x: x.reshape(y.shape),
    "transpose": lambda y, x, order: _movement.transpose(x, order),
    "broadcast": lambda y, x: x.expand(y.shape),
    "slice": lambda y, x, start, step: _movement.cut(x, start, y.shape, step),
    "windows": lambda y, x, sliding: _movement.windows(
        x, sliding["size"], sliding["stride"], sliding["dilation"], y.shape
    ),
    "iota": lambda y, steps: _movement.iota(y.graph, y.shape, steps),
    "concatenate": lambda y, *parts, axis: concatenate(parts, axis),
    "update_slice": lambda y, *inputs, **window: _movement.update_slice(*inputs, **window),
    "gather": lambda y, x, indices, axis: _movement.gather(x, indices, axis),
    "scatter": lambda y, *inputs, **how: _movement.scatter(*inputs, **how),
    "reduce": _reduce,
    "arg_reduce": _arg_reduce,
    "arg_sort": _arg_sort,
    "scan": _scan,
    "softmax": _softmax,
    "matmul": _matmul,
    "convolution": _convolution,
    "transposed_convolution": _transposed_convolution,
    "max_pool": _max_pool,
    "suppress": _suppress,
    "pool_regions": _pool_regions,
    "solve[general]": lambda y, a, b: _linalg.solve(a, b),
    "solve[lower]": lambda y, a, b: _linalg.solve(a.emit("Trilu", upper=0), b),
    "solve[upper]": lambda y, a, b: _linalg.solve(a.emit("Trilu", upper=1), b),
    "solve[swaps]": lambda y, rows, b: _linalg.swapped(rows, b),
    "determinant": lambda y, a: _linalg.determinant(a),
    "cholesky": lambda y, a: _linalg.cholesky(a),
}
