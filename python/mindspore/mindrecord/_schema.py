"""The fields of a row, and the two records that store them: the raw one and the blob."""

import dataclasses
import numbers
import re
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import msgpack  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Records = tuple[bytes, bytes]

_NUMBERS = ("int32", "int64", "float32", "float64")
_PYTHON_TYPES: Mapping[str, tuple[type, Any]] = {  # What a value becomes, and what it may be.
    "int": (int, int | np.integer),
    "float": (float, int | float | np.integer | np.floating),
    "string": (str, str),
    "bytes": (bytes, bytes | bytearray),
}
_BOUNDS = {"int32": 1 << 31, "int64": 1 << 63}
_CODE_SHIFTS = np.array([6, 4, 2, 0], np.uint8)


def _used_bytes(codes: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(np.arange(8) < 1 << codes[:, None])


def _compressed(array: NDArray[Any]) -> bytes:
    """A count, two bits for the width of each integer, and the integers in those widths."""
    values = array.astype("<i8").ravel()
    codes = np.sum([values != values.astype(narrow) for narrow in ("i1", "i2", "i4")], axis=0)
    widths = (np.pad(codes, (0, -len(codes) % 4)).reshape(-1, 4) << _CODE_SHIFTS).sum(1, np.uint8)
    digits = values.view(np.uint8).reshape(-1, 8)[_used_bytes(codes)]
    return b"".join([len(values).to_bytes(4, "big"), widths.tobytes(), digits.tobytes()])


def _decompressed(data: memoryview) -> NDArray[Any]:
    count = int.from_bytes(data[:4], "big")
    widths = np.frombuffer(data, np.uint8, -(-count // 4), 4)
    stored = np.frombuffer(data, np.int8, offset=4 + len(widths))
    if len(stored) == count:
        return stored
    codes = (widths[:, None] >> _CODE_SHIFTS & 3).ravel()[:count]
    digits = np.zeros((count, 8), np.uint8)
    digits[_used_bytes(codes)] = stored
    spare = 64 - (8 << codes)
    return np.asarray(digits.view("<i8").ravel() << spare >> spare)


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    type: str
    shape: tuple[int, ...] | None

    @classmethod
    def parse(cls, name: Any, entry: Any) -> "Field":
        if not isinstance(name, str) or not re.fullmatch(r"\w+", name, re.ASCII):
            raise ValueError(f"a field is named {name!r}; expected letters, digits and '_'.")
        match entry:
            case {"type": kind} if len(entry) == 1 and kind in (*_NUMBERS, "string", "bytes"):
                return cls(name, kind, None)
            case {"type": kind, "shape": [*shape]} if (
                kind in _NUMBERS
                and all(isinstance(extent, numbers.Integral) for extent in shape)
                and [extent for extent in shape if extent < 1] in ([], [-1])
            ):
                return cls(name, kind, tuple(map(int, shape)))
        raise ValueError(
            f"the field {name!r} is {entry!r}; expected a 'type' of string, bytes, "
            f"{', '.join(_NUMBERS)}, and for an array a 'shape' with at most one -1."
        )

    @property
    def in_blob(self) -> bool:
        return self.type == "bytes" or self.shape is not None

    @property
    def kind(self) -> str:
        """The type without its width."""
        return self.type.rstrip("2346")

    def entry(self) -> dict[str, Any]:
        return {"type": self.type} | ({} if self.shape is None else {"shape": list(self.shape)})

    def checked(self, value: Any) -> Any:
        """The value as a reader gets it: a Python number, str, bytes or an array."""
        try:
            return self._scalar(value) if self.shape is None else self._array(value, self.shape)
        except (TypeError, ValueError, OverflowError):
            given_as = f"{value.dtype} {value.shape}" if hasattr(value, "dtype") else None
            raise ValueError(
                f"{self.name!r} is {given_as or reprlib.repr(value)}; expected {self.entry()}."
            ) from None

    def _scalar(self, value: Any) -> Any:
        made, accepted = _PYTHON_TYPES[self.kind]
        if not isinstance(value, accepted):
            raise TypeError
        if made is int and not -(bound := _BOUNDS[self.type]) <= int(value) < bound:
            raise OverflowError
        return made(value)

    def _array(self, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
        given = np.asarray(value).reshape(shape)
        with np.errstate(all="ignore"):
            array = given.astype(self.type)
        if given.dtype.kind not in "biuf":
            raise TypeError
        if self.kind == "int" and (array != np.trunc(given)).any():
            raise OverflowError
        return array


class Schema:
    """Fields in order of name. From version 3.0, the format compresses arrays of integers."""

    def __init__(self, content: Any, compressed: bool = True) -> None:
        if not isinstance(content, Mapping) or not content:
            raise ValueError(f"the schema is {reprlib.repr(content)}; expected a dict of fields.")
        self.fields = {name: Field.parse(name, content[name]) for name in sorted(content, key=str)}
        self.blobs = [field for field in self.fields.values() if field.in_blob]
        self.scalars = [name for name, field in self.fields.items() if not field.in_blob]
        self.compressed = compressed

    def content(self) -> dict[str, Any]:
        return {name: field.entry() for name, field in self.fields.items()}

    def encode(self, row: Mapping[str, Any]) -> Records:
        if missing := [name for name in self.fields if name not in row]:
            raise ValueError(f"it lacks {missing}; expected every field of the schema.")
        values = {name: field.checked(row[name]) for name, field in self.fields.items()}
        parts = [self._stored(field, values[field.name]) for field in self.blobs]
        if len(parts) > 1:
            parts = [len(part).to_bytes(8, "big") + part for part in parts]
        return msgpack.packb({name: values[name] for name in self.scalars}), b"".join(parts)

    def _stored(self, field: Field, value: Any) -> bytes:
        if field.kind == "int" and self.compressed:
            return _compressed(value)
        return bytes(value if field.shape is None else value.tobytes())

    def decode(self, raw: bytes, blob: bytes, names: Sequence[str]) -> dict[str, Any]:
        """A record from which no field is asked for may be left empty."""
        values = dict(msgpack.unpackb(raw) or {}) if raw else {}
        rest = memoryview(blob)
        for field in self.blobs if any(self.fields[name].in_blob for name in names) else ():
            size = len(rest)
            if len(self.blobs) > 1:
                size, rest = int.from_bytes(rest[:8], "big"), rest[8:]
            if size > len(rest):
                raise ValueError(
                    f"{field.name!r} claims {size} bytes; expected {len(rest)} at most"
                )
            if field.name in names:
                values[field.name] = self._loaded(field, rest[:size])
            rest = rest[size:]
        return {
            name: values[name]
            if (field := self.fields[name]).in_blob
            else field.checked(values[name])
            for name in names
        }

    def _loaded(self, field: Field, data: memoryview) -> Any:
        if field.shape is None:
            return bytes(data)
        packed = field.kind == "int" and self.compressed
        array = _decompressed(data) if packed else np.frombuffer(data, field.type)
        return array.astype(field.type).reshape(field.shape)
