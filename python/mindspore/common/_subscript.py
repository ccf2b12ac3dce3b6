"""`x[index]` and `x[index] = value`. Lists and masks take the engine's forms here."""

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


def _for_engine(entry: Any) -> Any:
    """A mask with its count, and indices that Python holds with their bounds."""
    if _is_mask(entry):
        return entry, int(apply("NonZero.count", entry))
    if not isinstance(entry, list | tuple | range | np.ndarray | bool | np.bool_):
        return entry
    array = np.asarray(entry)
    if array.dtype == np.bool_:
        return _numpy.copied(array, mstype.bool_), np.count_nonzero(array)
    if array.size == 0:
        return _numpy.copied(array, mstype.int64)
    if array.dtype.kind not in "iu":
        raise IndexError(f"Tensor: an index has dtype {array.dtype}; expected integers or bools.")
    return _numpy.copied(array, mstype.int64), int(array.min()), int(array.max())


def _converted(entries: tuple[Any, ...]) -> tuple[Any, ...]:
    return entries if is_basic(entries) else tuple(map(_for_engine, entries))


def read(x: "Tensor", entries: tuple[Any, ...]) -> "Tensor":
    converted = _converted(entries)
    if converted is not entries and any(entry is False for entry in entries):
        raise IndexError("Tensor: an index is False; expected True, which adds an axis.")
    return apply("Tensor.__getitem__", x, converted)


def _write(x: "Tensor", entries: tuple[Any, ...], value: Any) -> None:
    if isinstance(value, list | tuple | np.ndarray):
        value = _numpy.copied(value, x.dtype)
    mask = entries[0] if len(entries) == 1 and _is_mask(entries[0]) else None
    if mask is not None and mask.shape == x.shape[: mask.ndim] and getattr(value, "size", 1) == 1:
        # One value under a mask needs no positions, so it can be traced.
        mask = mask.reshape(mask.shape + (1,) * (x.ndim - mask.ndim))
        entries, value = (), apply("Select", mask, apply("Cast", value, x.dtype), x)
    apply("Tensor.__setitem__", x, _converted(entries), value)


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
