"""TFRecord files: `Example` messages, each framed by its length and two checksums."""

import math
import os
import struct
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO, NamedTuple

import google_crc32c
import numpy as np
from google.protobuf import descriptor_pb2, message_factory, text_format

from mindspore._reading import Reading
from mindspore.dataset._rows import Array, FileBytes, Row
from mindspore.dataset.engine.schema import Column

_MESSAGES = """
name: "example.proto"
message_type {
  name: "Example"
  field { number: 1 name: "features" type: TYPE_MESSAGE type_name: ".Features" }
}
message_type {
  name: "Features"
  field { number: 1 name: "entries" label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".Entry" }
}
message_type {
  name: "Entry"
  field { number: 1 name: "name" type: TYPE_BYTES }
  field { number: 2 name: "feature" type: TYPE_MESSAGE type_name: ".Feature" }
}
message_type {
  name: "Feature"
  field { number: 1 name: "uint8" type: TYPE_MESSAGE type_name: ".Bytes" }
  field { number: 2 name: "float32" type: TYPE_MESSAGE type_name: ".Reals" }
  field { number: 3 name: "int64" type: TYPE_MESSAGE type_name: ".Ints" }
}
message_type { name: "Bytes" field { number: 1 name: "of" label: LABEL_REPEATED type: TYPE_BYTES } }
message_type { name: "Reals" field { number: 1 name: "of" label: LABEL_REPEATED type: TYPE_FLOAT } }
message_type { name: "Ints" field { number: 1 name: "of" label: LABEL_REPEATED type: TYPE_INT64 } }
"""
_Example: Any = message_factory.GetMessages(
    [text_format.Parse(_MESSAGES, descriptor_pb2.FileDescriptorProto())]
)["Example"]
_HEAD = struct.Struct("<8sI")
_TAIL = 4
_MOST_PADDING = 1 << 24
# The kinds of dtype that a list of each type may be read as.
_READABLE_AS = {"uint8": "Siu", "float32": "f", "int64": "biuf"}


class Record(NamedTuple):
    place: str
    file: BinaryIO
    start: int
    length: int


def _checksum(data: bytes) -> int:
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def records(path: str) -> Iterator[Record]:
    """Each can be read until the next is asked for."""
    with Reading(path) as reading, open(path, "rb") as file:
        size, start = os.fstat(file.fileno()).st_size, 0
        while start < size:
            reading.place = place = f"the record at byte {start} of {path}"
            file.seek(start)
            digits, checksum = _HEAD.unpack(file.read(_HEAD.size).ljust(_HEAD.size, b"\0"))
            if checksum != _checksum(digits):
                raise ValueError("its length fails the checksum; expected an uncompressed TFRecord")
            record = Record(place, file, start + _HEAD.size, int.from_bytes(digits, "little"))
            if (start := record.start + record.length + _TAIL) > size:
                raise ValueError(f"the file ends after {size} bytes; expected {start}")
            yield record


def _features(record: Record) -> dict[str, tuple[str, Any]]:
    """The type and the values of each."""
    record.file.seek(record.start)
    data = record.file.read(record.length)
    if int.from_bytes(record.file.read(_TAIL), "little") != _checksum(data):
        raise ValueError("its contents fail the checksum")
    features: dict[str, tuple[str, Any]] = {}
    for entry in _Example.FromString(data).features.entries:
        lists = [(field.name, values.of) for field, values in entry.feature.ListFields()]
        features[entry.name.decode()] = lists[-1] if lists else ("int64", [])
    return features


def columns_of(record: Record) -> dict[str, Column]:
    with Reading(record.place):
        return {name: Column(kind) for name, (kind, _) in sorted(_features(record).items())}


def _joined(strings: list[bytes], column: Column, place: str) -> Array:
    """Strings end to end as bytes, padded with spaces to one length: a row, or the longest."""
    width, shape = max(map(len, strings), default=0), column.shape or []
    if len(shape) > 1 and shape[0] == -1:
        if (length := math.prod(shape[1:])) > width + _MOST_PADDING:
            raise ValueError(f"its strings have {width} bytes at most; expected rows of {length}")
        width = max(width, length)
    return FileBytes.of(b"".join(each.ljust(width) for each in strings), place).view(column.dtype)


def _array(name: str, kind: str, values: Any, column: Column, place: str) -> Array:
    dtype, as_bytes = column.dtype, kind == "uint8" and column.type != "string"
    if values and (dtype.kind not in _READABLE_AS[kind] or (as_bytes and dtype.itemsize > 1)):
        raise ValueError(f"{name!r} holds {kind}; expected {column.type}")
    if as_bytes:
        array = _joined(list(values), column, place)
    else:
        array = np.array(values[:], dtype if dtype.kind == "S" else kind).astype(dtype, copy=False)
    try:
        return array.reshape(column.shape or (() if column.scalar and array.size == 1 else -1))
    except ValueError:
        raise ValueError(f"{name!r} has {array.size} values; expected {column.shape}") from None


def row(columns: Mapping[str, Column], record: Record) -> Row:
    with Reading(record.place):
        features = _features(record)
        return tuple(
            _array(name, *features[name], each, record.place) for name, each in columns.items()
        )
