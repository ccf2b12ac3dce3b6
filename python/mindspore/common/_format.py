"""The `repr` of a tensor's elements."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_EDGE = 3
_LONGEST_VECTOR = 1000


def _shown(length: int, limit: int) -> list[int | None]:
    """The positions to print, with None for those left out."""
    if length <= limit:
        return list(range(length))
    return [*range(_EDGE), None, *range(length - _EDGE, length)]


def _element_format(array: NDArray[Any]) -> Callable[[Any], str]:
    if array.dtype == np.bool_:
        return lambda x: f"{x!s:>5}"
    if array.dtype.kind in "iu":
        width = max(len(str(array.min())), len(str(array.max())))
        return lambda x: f"{x:{width}d}"
    if array.dtype.kind == "c":
        return lambda x: f"{complex(x):.8e}"
    spec = "11.4e" if array.itemsize == np.float16().itemsize else "15.8e"
    return lambda x: format(float(x), spec)


def _nested(array: NDArray[Any], element: Callable[[Any], str], limit: int, depth: int) -> str:
    if array.ndim == 0:
        return element(array)
    parts = [
        "..." if i is None else _nested(array[i], element, limit, depth + 1)
        for i in _shown(len(array), limit)
    ]
    separator = ", " if array.ndim == 1 else ",\n" + " " * depth
    return f"[{separator.join(parts)}]".replace("...,", "...")


def format_elements(array: NDArray[Any]) -> str:
    """What follows `value=`."""
    if array.size == 0:
        return " []"
    if array.ndim == 0:
        number = array.item()
        return f" {number}" if isinstance(number, int) else f" {number:g}"
    if array.ndim == 1:
        return " " + _nested(array, _element_format(array), _LONGEST_VECTOR, 1)
    return "\n" + _nested(array, _element_format(array), 2 * _EDGE, 1)
