"""Functions that make tensors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as onp

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common._checks import axis_of, integer, require, require_type
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _finished, _floats, _method, _promoted, asarray
from mindspore.numpy.array_ops import broadcast_arrays, broadcast_to, where
from mindspore.numpy.dtypes import _dtype, _narrowed, bool_, float32, int32

copy = copy_ = _method(Tensor.copy)
diagonal = _method(Tensor.diagonal)
trace = _method(Tensor.trace)


def array(obj: Any, dtype: Any = None, copy: bool = True, ndmin: int = 0) -> Tensor:
    x = asarray(obj, dtype)
    return x.reshape((1,) * (ndmin - x.ndim) + x.shape) if copy or ndmin > x.ndim else x


def asfarray(a: Any, dtype: Any = float32) -> Tensor:
    return asarray(a, dtype if dtype is None or _dtype(dtype) in mstype.float_type else float32)


def _shape(shape: Any) -> tuple[int, ...]:
    extents = shape if isinstance(shape, tuple | list) else (shape,)
    return tuple(integer("mindspore.numpy", "shape", extent) for extent in extents)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    return broadcast_to(asarray(fill_value, dtype), _shape(shape))


def zeros(shape: Any, dtype: Any = float32) -> Tensor:
    return ops.zeros(_shape(shape), _dtype(dtype, float32))


def ones(shape: Any, dtype: Any = float32) -> Tensor:
    return ops.ones(_shape(shape), _dtype(dtype, float32))


def full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    a = asarray(a)
    return full(a.shape if shape in (None, (), []) else shape, fill_value, dtype or a.dtype)


def zeros_like(a: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    return full_like(a, 0, dtype, shape)


def ones_like(a: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    return full_like(a, 1, dtype, shape)


empty, empty_like = zeros, zeros_like


# Random numbers


def _drawn(name: str, operator: str) -> Callable[..., Tensor]:
    def function(*shape: Any, dtype: Any = float32) -> Tensor:
        """Random numbers of the shape `f(2, 3)` or `f((2, 3))`; one, if there is no shape."""
        require(name, _dtype(dtype) in mstype.float_type, "a float dtype", dtype=dtype)
        extents = _shape(shape[0] if len(shape) == 1 else shape or 1)
        return _finished(getattr(ops, operator)()(extents), dtype)

    return function


rand = _drawn("rand", "UniformReal")
randn = _drawn("randn", "StandardNormal")


def randint(
    minval: int, maxval: int | None = None, shape: Any = None, dtype: Any = int32
) -> Tensor:
    """Random integers in [minval, maxval), or in [0, minval)."""
    minval, maxval = (0, minval) if maxval is None else (minval, maxval)
    require_type("randint", int, "an int", minval=minval, maxval=maxval)
    require("randint", minval < maxval, "a range with members", minval=minval, maxval=maxval)
    require("randint", _dtype(dtype) in mstype.int_type, "a signed integer dtype", dtype=dtype)
    bounds = asarray(minval), asarray(maxval)
    return _finished(ops.UniformInt()(_shape(1 if shape is None else shape), *bounds), dtype)


# Constants


def _constant(data: Any, dtype: Any = None) -> Any:
    if isinstance(data, tuple | list):
        return type(data)(_constant(each, dtype) for each in data)
    return Tensor(data, _dtype(dtype) or _narrowed(_dtype(data.dtype)))


def _of_sizes(make: Callable[..., Any]) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        """NumPy's own result, as constant tensors."""
        return _constant(make(*args, **kwargs))

    return function


bartlett, blackman = _of_sizes(onp.bartlett), _of_sizes(onp.blackman)
hamming, hanning = _of_sizes(onp.hamming), _of_sizes(onp.hanning)
diag_indices = _of_sizes(onp.diag_indices)
tril_indices, tril_indices_from = _of_sizes(onp.tril_indices), _of_sizes(onp.tril_indices_from)
triu_indices, triu_indices_from = _of_sizes(onp.triu_indices), _of_sizes(onp.triu_indices_from)


def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    bounds = (0, start, step or 1) if stop is None else (start, stop, 1 if step is None else step)
    return _constant(onp.arange(*(onp.asarray(x).item() for x in bounds)), dtype)  # type: ignore[no-any-return]


def indices(dimensions: Any, dtype: Any = int32, sparse: Any = False) -> Any:
    return _constant(onp.indices(dimensions, sparse=sparse), dtype)


class _Grid:
    """The coordinates of the points that a subscript of slices spans."""

    def __init__(self, grid: Any) -> None:
        self._grid = grid

    def __getitem__(self, keys: Any) -> Any:
        return _constant(self._grid[keys])


mgrid, ogrid = _Grid(onp.mgrid), _Grid(onp.ogrid)


# Matrices


def _offsets(rows: int, columns: int | None) -> Tensor:
    """Which diagonal each element is on."""
    rows, columns = _shape((rows, rows if columns is None else columns))
    require("mindspore.numpy", min(rows, columns) >= 0, "0 or more", N=rows, M=columns)
    return arange(columns) - arange(rows).expand_dims(1)


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = float32) -> Tensor:  # noqa: N803
    return _finished(_offsets(N, M) == k, dtype or float32)


def identity(n: int, dtype: Any = float32) -> Tensor:
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = float32) -> Tensor:  # noqa: N803
    return _finished(_offsets(N, M) <= k, dtype or float32)


def _below(m: Tensor, k: int) -> Tensor:
    require("mindspore.numpy", m.ndim > 0, "rank 1 or more", m=m)
    return tri(m.shape[-2:][0], m.shape[-1], k, bool_)


def tril(m: Any, k: int = 0) -> Tensor:
    return where(_below(asarray(m), k), m, False)


def triu(m: Any, k: int = 0) -> Tensor:
    return where(_below(asarray(m), k - 1), False, m)


def diagflat(v: Any, k: int = 0) -> Tensor:
    v = asarray(v).ravel()
    return ops.matrix_diag(v, k) if v.size else zeros((abs(k), abs(k)), v.dtype)


def diag(v: Any, k: int = 0) -> Tensor:
    v = asarray(v)
    require("diag", v.ndim in (1, 2), "a vector or a matrix", v=v)
    return diagflat(v, k) if v.ndim == 1 else v.diagonal(k)


def vander(x: Any, N: int | None = None, increasing: bool = False) -> Tensor:  # noqa: N803
    x = asarray(x)
    require("vander", x.ndim == 1, "a vector", x=x)
    powers = arange(len(x) if N is None else integer("vander", "N", N), dtype=x.dtype)
    return asarray(x).expand_dims(1) ** (powers if increasing else powers[::-1])


# Grids and ranges


def ix_(*args: Any) -> tuple[Tensor, ...]:
    vectors = list(map(asarray, args))
    for x in vectors:
        require("ix_", x.ndim == 1, "vectors", args=x)
    return tuple(meshgrid(*vectors, sparse=True, indexing="ij"))


def meshgrid(*xi: Any, sparse: bool = False, indexing: str = "xy") -> list[Tensor]:
    require("meshgrid", indexing in ("xy", "ij"), "'xy' or 'ij'", indexing=indexing)
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    grids = [
        x.reshape([x.size if each == axis else 1 for each in range(len(xi))])
        for axis, x in zip(axes, map(asarray, xi), strict=True)
    ]
    return grids if sparse else broadcast_arrays(*grids)


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    require("linspace", integer("linspace", "num", num) >= 0, "0 or more", num=num)
    start, stop = broadcast_arrays(*map(_floats, _promoted(start, stop)))
    axis, steps = axis_of("linspace", axis, start.ndim + 1), num - endpoint
    counts = arange(num).reshape(num, *[1] * (start.ndim - axis))
    step = (stop - start) / (steps if steps > 0 else math.nan)
    first, last = start.expand_dims(axis), stop.expand_dims(axis)
    points = first + counts * ((last - first) / max(steps, 1))
    points = _finished(where(counts == max(steps, 1), last, points), dtype or float32)
    return (points, step) if retstep else points


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Tensor:
    return _finished(base ** linspace(start, stop, num, endpoint, axis=axis), dtype)


def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Tensor:
    start, stop = broadcast_arrays(_floats(start), _floats(stop))
    shares = linspace(start.fill(0), 1, num, endpoint, dtype=start.dtype, axis=axis)
    points = start.expand_dims(axis) * (stop / start).expand_dims(axis) ** shares
    return _finished(points, dtype or float32)
