"""Rows of arrays as rows of a MindRecord file."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mindspore.dataset._rows import Array, Row
from mindspore.mindrecord import FileWriter

_WIDENED = ("int32", "int64", "float32", "float64")


def _entry(name: str, value: Array) -> dict[str, Any]:
    if value.dtype.kind == "S" and not value.ndim:
        return {"type": "string"}
    if value.dtype == np.uint8 and value.ndim == 1:
        return {"type": "bytes"}
    kinds = _WIDENED[2:] if value.dtype.kind == "f" else _WIDENED[:2]
    if not (kind := next((each for each in kinds if np.can_cast(value.dtype, each)), None)):
        raise RuntimeError(
            f"save: column {name!r} is {value.dtype} of shape {value.shape}; expected one string, "
            "or numbers that fit int64 or float64."
        )
    return {"type": kind} | ({"shape": [-1, *value.shape[1:]]} if value.ndim else {})


def _value(entry: dict[str, Any], value: Array) -> Any:
    if entry["type"] == "bytes":
        return value.tobytes()
    if entry["type"] == "string":
        return value.item().decode()
    return value if value.ndim else value.item()


def save(writer: FileWriter, columns: Sequence[str], rows: Iterable[Row]) -> None:
    names = [re.sub(r"\W", "_", name, flags=re.ASCII) for name in columns]
    if len(set(names)) < len(names):
        raise RuntimeError(f"save: the columns become {names}; expected different names.")
    schema: list[dict[str, Any]] = []
    for row in rows:
        entries = list(map(_entry, names, row))
        if not schema:
            writer.add_schema(dict(zip(names, schema := entries, strict=True)))
        if entries != schema:
            raise RuntimeError(f"save: a row has the fields {entries}; expected {schema}.")
        writer.write_raw_data([dict(zip(names, map(_value, entries, row), strict=True))])
    if not schema:
        raise RuntimeError("save: the dataset is empty; expected rows.")
    writer.commit()
