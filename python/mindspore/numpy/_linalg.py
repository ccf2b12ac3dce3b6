"""Products and norms."""

import functools
import math
from typing import Any

from mindspore import ops
from mindspore.common._checks import Axes, axes_of, integer, require
from mindspore.common._methods.products import contract
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _binary, _floats, _promoted, asarray
from mindspore.numpy.array_creations import eye
from mindspore.numpy.array_ops import moveaxis, stack

matmul = _binary(ops.matmul)


def dot(a: Any, b: Any) -> Tensor:
    a, b = _promoted(a, b)
    return contract("dot", a, b, [a.ndim - 1], [max(b.ndim - 2, 0)]) if a.ndim and b.ndim else a * b


def inner(a: Any, b: Any) -> Tensor:
    a, b = _promoted(a, b)
    return contract("inner", a, b, [a.ndim - 1], [b.ndim - 1]) if a.ndim and b.ndim else a * b


def outer(a: Any, b: Any) -> Tensor:
    return ops.outer(*(x.ravel() for x in _promoted(a, b)))


def kron(a: Any, b: Any) -> Tensor:
    return ops.kron(*_promoted(a, b))


def tensordot(a: Any, b: Any, axes: Any = 2) -> Tensor:
    a, b = _promoted(a, b)
    return ops.tensor_dot(a, b, axes)


def multi_dot(arrays: Any) -> Tensor:
    """The product of a chain of matrices, in the order that takes the fewest multiplications."""
    require("multi_dot", len(arrays) > 1, "two or more", arrays=arrays)
    chain = _promoted(*arrays)
    extents = [math.prod(x.shape[:-1]) for x in chain[:1]] + [len(x) for x in chain[1:]]
    extents.append(math.prod(chain[-1].shape[1:]))

    @functools.cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The cost of `chain[start:stop]`, and where to cut it."""
        outer_size = extents[start] * extents[stop]
        costs = (
            (cheapest(start, cut)[0] + cheapest(cut, stop)[0] + outer_size * extents[cut], cut)
            for cut in range(start + 1, stop)
        )
        return min(costs, default=(0, start))

    def product(start: int, stop: int) -> Tensor:
        cut = cheapest(start, stop)[1]
        return chain[start] if cut == start else dot(product(start, cut), product(cut, stop))

    return product(0, len(chain))


def matrix_power(a: Any, n: int) -> Tensor:
    a, n = asarray(a), integer("matrix_power", "n", n)
    require("matrix_power", a.ndim > 1 and a.shape[-1] == a.shape[-2], "square matrices", a=a)
    if n < 0:
        return matrix_power(ops.MatrixInverse()(_floats(a)), -n)
    if n <= 1:
        return a.copy() if n else eye(a.shape[-1], dtype=a.dtype).expand_as(a)
    even = matrix_power(a @ a, n // 2)
    return even @ a if n % 2 else even


def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Tensor:
    """A vector of two elements has a third that is zero; two such give only their third."""
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    a, b = _promoted(a, b)
    u, v = list(moveaxis(a, axisa, 0)), list(moveaxis(b, axisb, 0))
    require("cross", {len(u), len(v)} <= {2, 3}, "vectors of 2 or 3 elements", a=a, b=b)
    (x1, y1, z1, *_), (x2, y2, z2, *_) = [*u, 0], [*v, 0]
    if not (u[2:] or v[2:]):
        return asarray(x1 * y2 - y1 * x2)
    return stack([y1 * z2 - z1 * y2, z1 * x2 - x1 * z2, x1 * y2 - y1 * x2], axisc)


def _vector_norm(sizes: Tensor, order: float, axes: Axes) -> Tensor:
    if math.isinf(order):
        return sizes.max(axes, True) if order > 0 else sizes.min(axes, True)
    if order == 0:
        return (sizes != 0).sum(axes, sizes.dtype, True)
    if order == 2:  # noqa: PLR2004
        return ops.sqrt(ops.square(sizes).sum(axes, keepdims=True))
    return (sizes**order).sum(axes, keepdims=True) ** (1 / order)


def norm(x: Any, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Of vectors or of matrices, but for the norms that need singular values."""
    sizes = abs(_floats(x))
    axes = axes_of("norm", axis, sizes.ndim)
    fits = len(axes) in (1, 2) or (ord is None and axis is None)
    require("norm", fits, "one axis or two", x=sizes, axis=axis)
    if ord is None or (ord == "fro" and axes[1:]):
        result = _vector_norm(sizes, 2, axes)
    elif not axes[1:]:
        require("norm", not isinstance(ord, str), "a number, for vectors", ord=ord)
        result = _vector_norm(sizes, ord, axes)
    elif ord in (2, -2, "nuc"):
        raise NotImplementedError(f"norm: 'ord' {ord!r} of a matrix is not implemented.")
    else:
        require("norm", ord in (1, -1, math.inf, -math.inf), "a matrix norm", ord=ord)
        summed, compared = axes[::-1] if math.isinf(ord) else axes
        result = _vector_norm(sizes.sum(summed, keepdims=True), ord * math.inf, compared)
    return result if keepdims else result.squeeze(axes)
