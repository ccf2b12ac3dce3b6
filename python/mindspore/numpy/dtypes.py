"""The dtypes and constants, and which dtype a mixture gives."""

import functools
import math
from typing import Any

import numpy as onp

from mindspore.common import dtype as mstype
from mindspore.common.dtype import (  # noqa: F401
    bool_,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from mindspore.common.tensor import Tensor

int_, uint, float_ = int32, uint32, float32
inf, nan, pi, PINF, NINF = math.inf, math.nan, math.pi, math.inf, -math.inf

numeric_types = ["bool_", "int_", "uint", "float_", "float16", "float32", "float64"]
numeric_types += ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]

_PYTHON: dict[Any, mstype.Type] = {bool: bool_, int: int_, float: float_, complex: mstype.complex64}
_SPELLINGS = {**_PYTHON, "int": int_, "uint": uint, "float": float_}
_INEXACT = mstype.float_type + mstype.complex_type


def _dtype(given: Any, default: Any = None) -> Any:
    if given is None:
        return default
    if given in _SPELLINGS:
        return _SPELLINGS[given]
    is_code = isinstance(given, str) and mstype._as_type(given) is None
    return mstype._checked("mindspore.numpy", onp.dtype(given) if is_code else given)


def promote_types(type1: Any, type2: Any) -> mstype.Type:
    """As in NumPy, but an integer never widens a float."""
    both = {_dtype(type1), _dtype(type2)}
    kept = both.intersection(_INEXACT) or both
    if len(kept) > 1:
        kept = {float32 if each is mstype.bfloat16 else each for each in kept}
    return mstype.pytype_to_dtype(onp.result_type(*(each.numpy for each in kept)))


def _dtype_of(x: Any) -> Any:
    if isinstance(x, Tensor | onp.ndarray | onp.generic):
        return _dtype(x.dtype)
    if isinstance(x, list | tuple | range):
        return _narrowed(result_type(*x)) if x else float_
    return _PYTHON.get(type(x)) or _dtype(x)


def _narrowed(dtype: mstype.Type) -> mstype.Type:
    return {int64: int32, float64: float32, mstype.complex128: mstype.complex64}.get(dtype, dtype)


def result_type(*arrays_and_dtypes: Any) -> mstype.Type:
    """`promote_types` of them all."""
    distinct: dict[mstype.Type, None] = dict.fromkeys(map(_dtype_of, arrays_and_dtypes))
    return functools.reduce(promote_types, distinct)
