"""Named tensors and strings, to and from the entries of a checkpoint file."""

import itertools
import math
import reprlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.train import _atomic, _entries
from mindspore.train._entries import Entry
from porcini import _core

_PIECE_BYTES = 512 << 20
_LARGEST_RANK = 64
_SCALAR_DIMS = (0,)
_STRING = "str"
# An element of Int4 is a byte that packs two numbers.
_DTYPES = {str(dtype): dtype for dtype in mstype.all_types} | {"Int4": mstype.int8}


def save(path: Path, arrays: Iterable[tuple[str, NDArray[Any]]], with_crc: bool) -> None:
    """A string is given as an array of rank 0."""
    entries = (entry for name, array in arrays for entry in _split(name, array))
    with _atomic.replacing(path) as file:
        _entries.write(file, entries, with_crc)


def load(
    path: Path, is_wanted: Callable[[str], bool], expects_crc: bool
) -> dict[str, Parameter | str]:
    """Raises a ValueError for a file that is not a whole checkpoint."""
    with path.open("rb") as file:
        groups = itertools.groupby(_entries.read(file, expects_crc), lambda entry: entry.name)
        return {name: _join(list(pieces)) for name, pieces in groups if is_wanted(name)}


def _split(name: str, array: NDArray[Any]) -> Iterator[Entry]:
    type_name = _STRING if array.dtype.kind == "U" else str(mstype.pytype_to_dtype(array.dtype))
    count = max(1, math.ceil(array.nbytes / _PIECE_BYTES))
    for piece in np.array_split(array.reshape(-1), count):
        yield Entry(name, type_name, array.shape or _SCALAR_DIMS, piece.tobytes())


def _join(pieces: list[Entry]) -> Parameter | str:
    name, type_name, dims = pieces[0][:3]
    try:
        if any((piece.type_name, piece.dims) != (type_name, dims) for piece in pieces):
            raise ValueError("its pieces differ in type or shape; expected those of one tensor.")
        if type_name == _STRING:
            return b"".join(piece.content for piece in pieces).decode("utf-32-le").rstrip("\0")
        dtype = _dtype(type_name)
        shape = _shape(dims, dtype, sum(len(piece.content) for piece in pieces))
        return _drain(pieces, dtype, shape)
    except ValueError as error:
        raise ValueError(f"{name!r}: {error}") from None


def _dtype(type_name: str) -> mstype.Type:
    if type_name not in _DTYPES:
        raise ValueError(
            f"its type is {reprlib.repr(type_name)}, which is not implemented; expected one of "
            f"{', '.join(_DTYPES)}. 'filter_prefix' can leave it out."
        )
    return _DTYPES[type_name]


def _shape(dims: tuple[int, ...], dtype: mstype.Type, size: int) -> tuple[int, ...]:
    """The shape that `dims` stands for, which must account for all `size` bytes."""
    if len(dims) > _LARGEST_RANK or any(extent < 0 for extent in dims):
        raise ValueError(
            f"its shape is {reprlib.repr(dims)}; expected up to {_LARGEST_RANK} extents, "
            "none negative."
        )
    shape = () if dims == _SCALAR_DIMS and size else dims  # An empty vector has those dims too.
    expected = math.prod(shape) * dtype.numpy.itemsize
    if size != expected:
        raise ValueError(f"it has {size} bytes; expected {expected} for {dtype} of shape {shape}.")
    return shape


def _drain(pieces: list[Entry], dtype: mstype.Type, shape: tuple[int, ...]) -> Parameter:
    """A parameter on the host. Each piece is dropped once copied, so no tensor is held twice."""
    parameter = Parameter(0, name=pieces[0].name)
    parameter._rebind(_core.Tensor(dtype.code, shape))
    unwritten = parameter.asnumpy().reshape(-1).view(np.uint8)
    while pieces:
        content = np.frombuffer(pieces.pop(0).content, np.uint8)
        unwritten[: content.size] = content
        unwritten = unwritten[content.size :]
    return parameter
