"""Rows, which are tuples of arrays, and the conversions that lead to them."""

import contextlib
import reprlib
from collections.abc import Iterator, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from porcini._caller import raising_line

Array = NDArray[Any]
Row = tuple[Array, ...]
Column = Array | Sequence[Any]  # The values of several rows, stacked or apart.

HIDDEN = "_meta-"  # Iterators leave out the columns whose names start so.


class FileBytes(np.ndarray[Any, np.dtype[np.uint8]]):
    """The contents of a file. They keep its path, so that a decoder's error can name it."""

    path: str | None

    def __array_finalize__(self, obj: Any) -> None:
        self.path = getattr(obj, "path", None)

    @classmethod
    def read(cls, path: str) -> "FileBytes":
        contents = np.fromfile(path, np.uint8).view(cls)
        contents.path = path
        return contents

    @classmethod
    def of(cls, data: bytes, place: str) -> "FileBytes":
        """A file that is stored inside another."""
        contents = as_array(data).view(cls)
        contents.path = place
        return contents


def as_array(value: Any) -> Array:
    """A value as a column holds it: text in UTF-8, and `bytes` as uint8."""
    if type(value) is bytes:
        return np.frombuffer(bytearray(value), np.uint8)
    array: Array = np.asanyarray(value)
    if array.dtype.kind == "U":
        return np.array([each.encode() for each in array.flat], "S").reshape(array.shape)
    if array.dtype.kind == "O":
        raise TypeError(f"got {reprlib.repr(value)}; expected numbers, text or an array of them.")
    return array


def as_tuple(result: Any) -> tuple[Any, ...]:
    """What a function returned, as one value a column."""
    return result if isinstance(result, tuple) else (result,)


def check_width(values: Sized, columns: Sequence[str]) -> None:
    if len(values) != len(columns):
        raise ValueError(f"got {len(values)} values; expected one for each of {list(columns)}.")


def unstack(stack: Array) -> list[Array]:
    """Views along the first axis. Unlike iteration, it never gives NumPy scalars."""
    return list(stack) if stack.ndim > 1 else [stack[i, ...] for i in range(len(stack))]


def as_arrays(column: Column) -> list[Array]:
    return unstack(column) if isinstance(column, np.ndarray) else list(map(as_array, column))


@contextlib.contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Reports a failure as MindSpore's pipelines do, as a RuntimeError, with the user's line."""
    try:
        yield
    except Exception as error:
        line = raising_line(error)
        cause = f"{line} raised {type(error).__name__}: {error}" if line else error
        raise RuntimeError(f"{subject}: {cause}") from error
