"""TensorBoard's event files: each event is a protobuf message in a TFRecord."""

import io
import struct
import textwrap
import time
from collections.abc import Iterable
from typing import Any

import google_crc32c
import numpy as np
from google.protobuf import descriptor_pb2, message_factory, text_format
from numpy.typing import NDArray
from PIL import Image

_SCHEMA = """
name: "event.proto"
message_type {
  name: "Event"
  field { number: 1 name: "wall_time" type: TYPE_DOUBLE }
  field { number: 2 name: "step" type: TYPE_INT64 }
  field { number: 3 name: "file_version" type: TYPE_STRING }
  field { number: 5 name: "summary" type_name: "Summary" }
}
message_type {
  name: "Summary"
  field { number: 1 name: "value" label: LABEL_REPEATED type_name: "Value" }
}
message_type {
  name: "Value"
  field { number: 1 name: "tag" type: TYPE_STRING }
  field { number: 2 name: "simple_value" type: TYPE_FLOAT }
  field { number: 4 name: "image" type_name: "Image" }
  field { number: 5 name: "histo" type_name: "Histogram" }
  field { number: 8 name: "tensor" type_name: "Tensor" }
  field { number: 9 name: "metadata" type_name: "Metadata" }
}
message_type {
  name: "Image"
  field { number: 1 name: "height" type: TYPE_INT32 }
  field { number: 2 name: "width" type: TYPE_INT32 }
  field { number: 3 name: "colorspace" type: TYPE_INT32 }
  field { number: 4 name: "encoded" type: TYPE_BYTES }
}
message_type {
  name: "Histogram"
  field { number: 1 name: "min" type: TYPE_DOUBLE }
  field { number: 2 name: "max" type: TYPE_DOUBLE }
  field { number: 3 name: "num" type: TYPE_DOUBLE }
  field { number: 4 name: "sum" type: TYPE_DOUBLE }
  field { number: 5 name: "sum_squares" type: TYPE_DOUBLE }
  field { number: 6 name: "bucket_limit" label: LABEL_REPEATED type: TYPE_DOUBLE }
  field { number: 7 name: "bucket" label: LABEL_REPEATED type: TYPE_DOUBLE }
}
message_type {
  name: "Tensor"
  field { number: 1 name: "dtype" type: TYPE_INT32 }
  field { number: 2 name: "shape" type_name: "Shape" }
  field { number: 4 name: "content" type: TYPE_BYTES }
  field { number: 8 name: "strings" label: LABEL_REPEATED type: TYPE_BYTES }
}
message_type {
  name: "Shape"
  field { number: 2 name: "dim" label: LABEL_REPEATED type_name: "Dim" }
}
message_type { name: "Dim" field { number: 1 name: "size" type: TYPE_INT64 } }
message_type { name: "Metadata" field { number: 1 name: "plugin" type_name: "Plugin" } }
message_type { name: "Plugin" field { number: 1 name: "name" type: TYPE_STRING } }
"""
_Event: Any = message_factory.GetMessages(
    [text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto())]
)["Event"]

_DTYPE_CODES = {
    **{"float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "str": 7},
    **{"complex64": 8, "int64": 9, "bool": 10, "bfloat16": 14, "uint16": 17, "complex128": 18},
    **{"float16": 19, "uint32": 22, "uint64": 23},
}
_BUCKETS = 30
_IMAGES_PER_ROW = 8
_COLOUR_CHANNELS = (3, 4)

_Fields = dict[str, Any]


def _scalar(array: NDArray[Any]) -> _Fields:
    return {"simple_value": float(array.real.item())}


def _histogram(array: NDArray[Any]) -> _Fields:
    """Of the finite elements."""
    values = array.real.astype(np.float64)
    values = values[np.isfinite(values)]
    if values.size == 0:
        return {"histo": {"num": 0}}
    least, most = values.min(), values.max()
    edges = np.linspace(least / 2, most / 2, _BUCKETS + 1) * 2  # The span itself may overflow.
    counts, _ = np.histogram(values, edges)
    with np.errstate(over="ignore"):
        moments = {"num": values.size, "sum": values.sum(), "sum_squares": values @ values}
    return {
        "histo": {"min": least, "max": most, "bucket_limit": edges[1:], "bucket": counts, **moments}
    }


def _image(array: NDArray[Any]) -> _Fields:
    """The batch as one grid. Any values but bytes are stretched to fit, if they leave [0, 1]."""
    if array.size == 0:
        return {}
    if array.dtype != np.uint8:
        array = np.nan_to_num(array.real.astype(np.float64), posinf=0, neginf=0)
        least, most = min(array.min(), 0), max(array.max(), 1)
        array = np.rint((array - least) / (most - least) * 255).astype(np.uint8)
    if array.shape[1] not in _COLOUR_CHANNELS:
        array = array.reshape(-1, 1, *array.shape[2:]).repeat(3, 1)  # A grey tile for each channel.
    count, channels, height, width = array.shape
    columns = min(count, _IMAGES_PER_ROW)
    tiles = np.pad(array, [(0, -count % columns), (0, 0), (0, 0), (0, 0)])
    rows = tiles.reshape(-1, columns, channels, height, width).transpose(0, 3, 1, 4, 2)
    grid = Image.fromarray(rows.reshape(-1, columns * width, channels))
    grid.save(png := io.BytesIO(), "PNG")
    size = {"height": grid.height, "width": grid.width, "colorspace": channels}
    return {"image": size | {"encoded": png.getvalue()}}


def _tensor(array: NDArray[Any]) -> _Fields:
    shape = {"dim": [{"size": extent} for extent in array.shape]}
    dtype = _DTYPE_CODES[array.dtype.name]
    return {"tensor": {"dtype": dtype, "shape": shape, "content": array.tobytes()}}


def _text(text: str) -> _Fields:
    """TensorBoard reads Markdown, in which an indented block is shown as it is."""
    block = textwrap.indent(text, "    ").encode(errors="replace")
    tensor = {"dtype": _DTYPE_CODES["str"], "strings": [block]}
    return {"tensor": tensor, "metadata": {"plugin": {"name": "text"}}}


_ENCODERS: dict[str, Any] = {
    "scalar": _scalar,
    "histogram": _histogram,
    "image": _image,
    "tensor": _tensor,
    "text": _text,
}


def _masked_crc(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _record(**fields: Any) -> bytes:
    payload: bytes = _Event(wall_time=time.time(), **fields).SerializeToString()
    length = struct.pack("<Q", len(payload))
    return length + _masked_crc(length) + payload + _masked_crc(payload)


def header() -> bytes:
    return _record(file_version="brain.Event:2")


def summaries(step: int, entries: Iterable[tuple[str, str, Any]]) -> bytes:
    """Each entry is a kind, a tag, and an array or a text."""
    values = [{"tag": tag, **_ENCODERS[kind](value)} for kind, tag, value in entries]
    return _record(step=step, summary={"value": values})
