"""The types and shapes of columns, for sources whose data does not state them."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mindspore._reading import Reading
from mindspore.common import dtype as mstype
from mindspore.dataset._checks import Check
from mindspore.dataset.engine._files import FileName

_TYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64
    string""".split()  # noqa: SIM905
_check = Check("Schema")


@dataclasses.dataclass(frozen=True)
class Column:
    """Without a shape it is a vector, or if `scalar` a lone value where there is just one."""

    type: str
    shape: Sequence[int] | None = None
    scalar: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("S" if self.type == "string" else self.type)


class Schema:
    """Columns, from a JSON file or added one at a time. `numRows` there limits the rows read."""

    def __init__(self, schema_file: FileName | None = None) -> None:
        self.columns: dict[str, Column] = {}
        self.num_rows = 0
        if schema_file:
            path = _check.file("schema_file", schema_file)
            with Reading(path):
                self.from_json(json.loads(path.read_bytes()))

    @classmethod
    def _of(cls, schema: "Schema | FileName") -> "Schema":
        return schema if isinstance(schema, Schema) else cls(schema)

    def add_column(self, name: str, de_type: Any, shape: Sequence[int] | None = None) -> None:
        """`de_type` is a dtype or its name. One extent may be -1."""
        if not isinstance(de_type, str):
            is_text = de_type is mstype.string
            de_type = (
                "string" if is_text else np.dtype(mstype._checked("Schema", de_type).numpy).name
            )
        if shape is not None:
            shape = [_check.integer("shape", each, -1) for each in _check.sequence("shape", shape)]
            if shape.count(-1) > 1:
                _check.fail("shape", shape, "at most one -1")
        column = Column(_check.choice("de_type", de_type, _TYPES), shape or None, shape == [])
        self.columns[_check.instance("name", name, str)] = column

    def parse_columns(self, columns: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        """Replaces them by a list of entries that have names, or by a dict, in order of name."""
        if isinstance(columns, Mapping):
            columns = [{**columns[name], "name": name} for name in sorted(columns)]
        self.columns = {}
        for entry in _check.sequence("columns", columns):
            if not {"name", "type"} <= _check.instance("a column", entry, dict).keys():
                _check.fail("a column", entry, "a 'name' and a 'type'")
            shape = entry.get("shape", [] if entry.get("rank") == 0 else None)
            self.add_column(entry["name"], entry["type"], shape)

    def from_json(self, json_obj: Mapping[str, Any]) -> None:
        if not _check.instance("json_obj", json_obj, dict).get("columns"):
            _check.fail("json_obj", json_obj, "some 'columns'")
        self.parse_columns(json_obj["columns"])
        self.num_rows = _check.count("numRows", json_obj.get("numRows")) or 0

    def to_json(self) -> str:
        columns = [
            {"name": name, "type": each.type, "rank": len(each.shape or [0][each.scalar :])}
            | ({"shape": each.shape} if each.shape else {})
            for name, each in self.columns.items()
        ]
        rows = {"numRows": self.num_rows} if self.num_rows else {}
        return json.dumps({"columns": columns, **rows}, indent=2)

    __str__ = to_json

    @staticmethod
    def get_num_rows(schema: "Schema | FileName") -> int:
        return Schema._of(schema).num_rows
