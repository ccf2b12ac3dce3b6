"""The methods that releases after 1.7 added: each is a function of `mindspore.ops`."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from porcini import _core


class _Function:
    """The function of the method's name, or of `name`. `ops` loads later, so it is found late."""

    def __init__(self, name: str | None = None) -> None:
        self._name = name

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = self._name or name

    @functools.cached_property
    def _function(self) -> Any:
        return getattr(importlib.import_module("mindspore.ops"), str(self._name))

    def __get__(self, x: object, owner: type | None = None) -> Callable[..., Any]:
        return self._function if x is None else functools.partial(self._function, x)


class Forwarded(_core.Tensor):
    acos = _Function()
    acosh = _Function()
    add = _Function()
    addcdiv = _Function()
    addcmul = _Function()
    addmv = _Function()
    addr = _Function()
    amax = _Function()
    amin = _Function()
    approximate_equal = _Function()
    argmax_with_value = _Function("max")
    argmin_with_value = _Function("min")
    asin = _Function()
    asinh = _Function()
    atan = _Function()
    atan2 = _Function()
    atanh = _Function()
    bernoulli = _Function()
    bitwise_and = _Function()
    bitwise_or = _Function()
    bitwise_xor = _Function()
    bmm = _Function()
    ceil = _Function()
    cos = _Function()
    cosh = _Function()
    cummax = _Function()
    cummin = _Function()
    diag = _Function()
    erf = _Function()
    erfc = _Function()
    exp = _Function()
    fills = _Function()
    gather = _Function()
    gather_elements = _Function()
    gather_nd = _Function()
    ger = _Function()
    hardshrink = _Function()
    index_fill = _Function()
    inplace_update = _Function()
    inv = _Function()
    invert = _Function()
    isclose = _Function()
    isfinite = _Function()
    lerp = _Function()
    log = _Function()
    log1p = _Function()
    log_matrix_determinant = _Function()
    logit = _Function()
    masked_select = _Function()
    matrix_determinant = _Function()
    maximum = _Function()
    median = _Function()
    minimum = _Function()
    nonzero = _Function()
    norm = _Function()
    pow = _Function()
    prod = _Function()
    random_categorical = _Function()
    renorm = _Function()
    reverse_sequence = _Function()
    round = _Function()
    scatter_add = _Function("tensor_scatter_add")
    scatter_div = _Function("tensor_scatter_div")
    scatter_max = _Function("tensor_scatter_max")
    scatter_min = _Function("tensor_scatter_min")
    scatter_mul = _Function("tensor_scatter_mul")
    scatter_sub = _Function("tensor_scatter_sub")
    sigmoid = _Function()
    sin = _Function()
    soft_shrink = _Function()
    split = _Function()
    sqrt = _Function()
    square = _Function()
    sub = _Function()
    tan = _Function()
    tanh = _Function()
    to_coo = _Function("dense_to_sparse_coo")
    to_csr = _Function("dense_to_sparse_csr")
    top_k = _Function()
    unique_consecutive = _Function()
    unique_with_pad = _Function()
    unsorted_segment_max = _Function()
    unsorted_segment_min = _Function()
    unsorted_segment_prod = _Function()
    xdivy = _Function()
    xlogy = _Function()
