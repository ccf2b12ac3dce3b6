"""`x[index]` and `x[index] = value`. Lists and masks become the engine's integer tensors here."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mindspore.common import _numpy
from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from porcini import _core

if TYPE_CHECKING:
    from mindspore.common.tensor import Tensor

_BASIC = (int, slice, type(None), type(...))


def entries_of(index: Any) -> tuple[Any, ...]:
    return index if isinstance(index, tuple) else (index,)


def is_basic(entries: tuple[Any, ...]) -> bool:
    """Whether they select a block, as NumPy's views do."""
    return all(type(entry) in _BASIC or isinstance(entry, np.integer) for entry in entries)


def _is_mask(entry: Any) -> bool:
    return isinstance(entry, _core.Tensor) and entry.dtype is mstype.bool_


def _as_array(entry: Any) -> Any:
    """A NumPy array for a mask or a sequence; anything else as it is."""
    if not (
        _is_mask(entry) or isinstance(entry, list | tuple | range | np.ndarray | bool | np.bool_)
    ):
        return entry
    array = np.asarray(entry)
    if array.size > 0 and array.dtype.kind not in "biu":
        raise IndexError(f"Tensor: an index has dtype {array.dtype}; expected integers or bools.")
    return array


def _is_array_mask(entry: Any) -> bool:
    return isinstance(entry, np.ndarray) and entry.dtype == np.bool_


def _axes_named(entry: Any) -> int:
    if entry is None or entry is ...:
        return 0
    return int(entry.ndim) if _is_array_mask(entry) else 1


def _known(indices: Any) -> Any:
    """The engine's form for indices whose range it can check."""
    tensor = _numpy.copied(indices, mstype.int64)
    return (tensor, int(indices.min()), int(indices.max())) if indices.size > 0 else tensor


def _for_engine(shape: tuple[int, ...], given: tuple[Any, ...]) -> tuple[Any, ...]:
    if is_basic(given):
        return given
    entries = [_as_array(entry) for entry in given]
    unnamed = len(shape) - sum(map(_axes_named, entries))
    result: list[Any] = []
    axis = 0
    for entry in entries:
        if not _is_array_mask(entry):
            result.append(_known(entry) if isinstance(entry, np.ndarray) else entry)
        elif entry.ndim == 0:
            if not entry:
                raise IndexError("Tensor: an index is False; expected True, which adds an axis.")
            result.append(None)
        elif entry.shape == shape[axis : axis + entry.ndim]:
            result += map(_known, entry.nonzero())
        else:
            raise IndexError(
                f"Tensor: a mask has shape {entry.shape}; expected the extents from axis {axis} "
                f"of the shape {shape}."
            )
        axis += unnamed if entry is ... else _axes_named(entry)
    return tuple(result)


def read(x: "Tensor", entries: tuple[Any, ...]) -> "Tensor":
    return apply("Tensor.__getitem__", x, _for_engine(x.shape, entries))


def _write(x: "Tensor", entries: tuple[Any, ...], value: Any) -> None:
    if isinstance(value, list | tuple | np.ndarray):
        value = _numpy.copied(value, x.dtype)
    mask = entries[0] if len(entries) == 1 and _is_mask(entries[0]) else None
    if mask is not None and mask.shape == x.shape[: mask.ndim] and getattr(value, "size", 1) == 1:
        # One value under a mask needs no positions, so it can be traced.
        mask = mask.reshape(mask.shape + (1,) * (x.ndim - mask.ndim))
        entries, value = (), apply("Select", mask, apply("Cast", value, x.dtype), x)
    apply("Tensor.__setitem__", x, _for_engine(x.shape, entries), value)


def write_through(x: "Tensor", entries: tuple[Any, ...], value: Any) -> None:
    """Writes `x`, and the same elements of each tensor that it is a block of.

    Those may have changed since the block was read, so their other elements are left alone.
    """
    _write(x, entries, value)
    written: Any = True
    while x._source is not None:
        mask = apply("Zeros", x.shape, mstype.bool_)
        _write(mask, entries, written)
        whole, entries = x._source
        _write(whole, entries, apply("Select", mask, x, read(whole, entries)))
        x, written = whole, mask
