"""From what the functions are given to tensors."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as onp

from mindspore.common._checks import require_type
from mindspore.common._methods.pointwise import inexact
from mindspore.common._operators import apply
from mindspore.common.dtype import Type
from mindspore.common.tensor import Tensor
from mindspore.numpy.dtypes import _INEXACT, _PYTHON, _dtype, _dtype_of, bool_, result_type

_ARRAY_LIKE = (Tensor, onp.ndarray, onp.generic, list, tuple, range, *_PYTHON)


def _holds_tensor(a: Any) -> bool:
    return isinstance(a, Tensor) or (isinstance(a, list | tuple) and any(map(_holds_tensor, a)))


def asarray(a: Any, dtype: Any = None) -> Tensor:
    """A tensor as it is, or one made of a number, an array, or nested sequences of any of those."""
    if isinstance(a, Tensor):
        return _finished(a, dtype)
    require_type("asarray", _ARRAY_LIKE, "a Tensor, an array, a number or a sequence", a=a)
    dtype = _dtype(dtype) or _dtype_of(a)
    if _holds_tensor(a):
        return apply("Stack", [asarray(each, dtype) for each in a])
    return Tensor(onp.asarray(a), dtype)


def _finished(x: Tensor, dtype: Any) -> Tensor:
    return x if dtype is None else x.astype(_dtype(dtype), copy=False)


def _floats(a: Any) -> Tensor:
    return inexact(asarray(a))


def _kind(dtype: Type) -> int:
    return (dtype is not bool_) + (dtype in _INEXACT) + (dtype.numpy.kind == "c")


def _promoted(*operands: Any) -> list[Tensor]:
    """In one dtype. A Python number counts only if it is of a higher kind than all the others."""
    arrays = [x if type(x) in _PYTHON else asarray(x) for x in operands]
    kind = max((_kind(x.dtype) for x in arrays if isinstance(x, Tensor)), default=-1)
    dtype = result_type(*(x for x in arrays if isinstance(x, Tensor) or _kind(_dtype_of(x)) > kind))
    return [asarray(x, dtype) for x in arrays]


def _method(method: Callable[..., Any]) -> Callable[..., Tensor]:
    """A method of `Tensor`, for anything that `asarray` takes."""

    def function(a: Any, *args: Any, **kwargs: Any) -> Any:
        if "dtype" in kwargs:
            kwargs["dtype"] = _dtype(kwargs["dtype"])
        return method(asarray(a), *args, **kwargs)

    this, *others = inspect.signature(method).parameters.values()
    signature = inspect.Signature([this.replace(name="a", annotation=Any), *others])
    vars(function)["__signature__"], function.__doc__ = signature, method.__doc__
    return function


def _unary(
    compute: Callable[[Tensor], Tensor], convert: Callable[[Any], Tensor] = asarray
) -> Callable[..., Tensor]:
    def function(x: Any, dtype: Any = None) -> Tensor:
        """Of each element. The result is cast to `dtype`."""
        return _finished(compute(convert(x)), dtype)

    return function


def _binary(
    compute: Callable[[Tensor, Tensor], Tensor], convert: Callable[[Any], Tensor] = asarray
) -> Callable[..., Tensor]:
    def function(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
        """Of each pair of elements, after broadcasting. The result is cast to `dtype`."""
        return _finished(compute(*map(convert, _promoted(x1, x2))), dtype)

    return function
