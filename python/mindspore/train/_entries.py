"""A checkpoint file as a sequence of entries, with an optional checksum at its end.

The file is one `Checkpoint` message, but protobuf handles none over 2 GiB. Messages that are laid
end to end read as one, so each entry goes through the library by itself.
"""

import os
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from google.protobuf.message import DecodeError

from mindspore import log
from mindspore.train.checkpoint_pb2 import Checkpoint, Value

MAP_TENSOR = "MapTensor"

_ENTRY_KEY = b"\x0a"  # Field 1, with a length.
_LARGEST_ENTRY = 2**31 - 1
_CRC_MARK = b"crc_num"
_CRC_BYTES = 10
_CIPHER_MARKS = (b"\xd8\x5e\x3a\x7f", b"\xd9\x5e\x3a\x7f")
_BLOCK = 1 << 20


class Entry(NamedTuple):
    """A tensor, or a piece of one. A piece has the `dims` of the whole."""

    name: str
    type_name: str
    dims: tuple[int, ...]
    content: bytes


def write(file: BinaryIO, entries: Iterable[Entry], with_crc: bool) -> None:
    crc = 0
    for encoded in map(_encode, entries):
        file.write(encoded)
        if with_crc:
            crc = zlib.crc32(encoded, crc)
        del encoded  # Before the next is made: it may be 512 MiB.
    if with_crc:
        file.write(_CRC_MARK + crc.to_bytes(_CRC_BYTES, "big"))


def read(file: BinaryIO, expects_crc: bool) -> Iterator[Entry]:
    """Raises a ValueError where the file stops being a checkpoint, or if its checksum is wrong."""
    size = os.fstat(file.fileno()).st_size
    while (start := file.tell()) < size:
        if file.read(1) != _ENTRY_KEY:
            _check_tail(file, start)
            return
        length = _read_varint(file)
        room = min(size - file.tell(), _LARGEST_ENTRY)
        if length > room:
            raise ValueError(
                f"the entry at byte {start} claims {length} bytes; expected {room} at most. "
                "The file is truncated, or is not a checkpoint."
            )
        yield _read_entry(file, length, start)
    if expects_crc:
        log.warning("%s has no checksum to check.", file.name)


def _encode(entry: Entry) -> bytes:
    message = Checkpoint()
    value = message.value.add(tag=entry.name)
    value.tensor.dims.extend(entry.dims)
    value.tensor.tensor_type = entry.type_name
    value.tensor.tensor_content = entry.content
    encoded: bytes = message.SerializeToString()
    return encoded


def _read_varint(file: BinaryIO) -> int:
    number = 0
    for shift in range(0, 64, 7):
        byte = file.read(1)
        if not byte:
            raise ValueError("the file ends within an entry's length; expected the entry.")
        number |= (byte[0] & 0x7F) << shift
        if not byte[0] & 0x80:
            break
    return number


def _read_entry(file: BinaryIO, length: int, start: int) -> Entry:
    malformed = f"the entry at byte {start} is malformed; expected a name and a tensor."
    try:
        value = Value.FromString(file.read(length))
    except (DecodeError, UnicodeDecodeError) as error:
        raise ValueError(malformed) from error
    if not (value.IsInitialized() and isinstance(value.tag, str)):  # It is bytes if not UTF-8.
        raise ValueError(malformed)
    if value.HasField("maptensor"):
        return Entry(value.tag, MAP_TENSOR, (), b"")
    if not value.HasField("tensor"):
        raise ValueError(malformed)
    tensor = value.tensor
    return Entry(value.tag, tensor.tensor_type, tuple(tensor.dims), tensor.tensor_content)


def _check_tail(file: BinaryIO, start: int) -> None:
    """Only the checksum of the entries may follow them."""
    file.seek(start)
    tail = file.read(len(_CRC_MARK) + _CRC_BYTES + 1)
    if start == 0 and tail.startswith(_CIPHER_MARKS):
        raise ValueError("the file is encrypted, which is not implemented; expected a plain one.")
    if tail[:-_CRC_BYTES] != _CRC_MARK:
        raise ValueError(
            f"byte {start} begins {tail[:8]!r}; expected an entry or a checksum. "
            "The file is damaged, or is not a checkpoint."
        )
    stated, actual = int.from_bytes(tail[-_CRC_BYTES:], "big"), 0
    file.seek(0)
    for offset in range(0, start, _BLOCK):
        actual = zlib.crc32(file.read(min(_BLOCK, start - offset)), actual)
    if actual != stated:
        raise ValueError(f"the CRC is {actual:#x}; expected {stated:#x}. The file is damaged.")
