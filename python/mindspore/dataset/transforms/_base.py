"""What a transform is, and how one is applied to a chunk of rows."""

import abc
import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from mindspore.dataset import _random
from mindspore.dataset._rows import Array, Column, as_array, as_tuple, unstack

_layout = operator.attrgetter("shape", "dtype")


class Transform(abc.ABC):
    """A built-in function of a row's values. It keeps no state, so threads may share it."""

    built_in = True

    @abc.abstractmethod
    def __call__(self, *values: Any) -> Any: ...

    def _refuse(self, given: str, expected: str) -> NoReturn:
        raise RuntimeError(f"{type(self).__name__}: the input {given}; expected {expected}.")


class ValueTransform(Transform):
    """Transforms one value. Given several, it makes the same random choices for each."""

    def _convert(self, value: Any) -> Any:
        return as_array(value)

    @abc.abstractmethod
    def _apply(self, value: Any, /) -> Any: ...

    def __call__(self, *values: Any) -> Any:
        if len(values) == 1:
            return self._apply(self._convert(values[0]))
        seed, results = _random.generator().getrandbits(64), []
        for value in values:
            with _random.seeded(seed):
                results.append(self(value))
        return tuple(results)


class StackTransform(ValueTransform):
    """Transforms many rows in one call, if they can be stacked along a new first axis."""

    @abc.abstractmethod
    def _apply_stack(self, stack: Array, /) -> Array: ...

    def _apply(self, value: Array) -> Array:
        return self._apply_stack(value[None])[0, ...]


def is_built_in(operation: Callable[..., Any]) -> bool:
    return isinstance(operation, Transform) and operation.built_in


def _stacked(column: Column) -> Array | None:
    """The column as one array, if its values are arrays of one shape and dtype."""
    if isinstance(column, np.ndarray):
        return column
    if set(map(type, column)) != {np.ndarray} or len(set(map(_layout, column))) > 1:
        return None
    return as_array(np.array(column) if len(column) > 1 else column[0][None])


def apply_to_chunk(operation: Callable[..., Any], columns: Sequence[Column]) -> list[Column]:
    """In one call where that is possible, and otherwise row by row."""
    if isinstance(operation, StackTransform) and len(columns) == 1:
        stack = _stacked(columns[0])
        if stack is not None:
            return [operation._apply_stack(stack)]
    values = (unstack(each) if isinstance(each, np.ndarray) else each for each in columns)
    results = [as_tuple(operation(*row)) for row in zip(*values, strict=True)]
    if len(counts := set(map(len, results))) > 1:
        raise ValueError(f"got rows of {sorted(counts)} values; expected the same number in each.")
    return list(zip(*results, strict=True))


def padded(value: Array, shape: Sequence[int], fill: Any) -> Array:
    """Each axis cut or padded at its end. A `fill` of None is zero, or empty text."""
    if len(shape) != value.ndim:
        raise RuntimeError(f"the shape to pad to is {list(shape)}; expected rank {value.ndim}.")
    filler = np.zeros((), value.dtype) if fill is None else as_array(fill)
    dtype = np.promote_types(value.dtype, filler.dtype) if value.dtype.kind == "S" else value.dtype
    result = np.full(shape, filler, dtype)
    common = tuple(map(slice, map(min, shape, value.shape)))
    result[common] = value[common]
    return result
