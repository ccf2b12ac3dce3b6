"""One MindRecord file: a JSON header, pages of records, and beside it an index in SQLite."""

import contextlib
import dataclasses
import functools
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import msgpack  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from mindspore._reading import Reading
from mindspore.mindrecord._schema import Records, Schema

PREFIX = 8  # The bytes of the length that opens the header and each record.
HEADER_SIZES = range(16 << 10, (128 << 20) + 1)
PAGE_SIZES = range(32 << 10, (256 << 20) + 1)

_PLACES = [
    f"PAGE_{what}"
    for kind in ("RAW", "BLOB")
    for what in (f"ID_{kind}", f"OFFSET_{kind}", f"OFFSET_{kind}_END")
]
_PLACE = np.dtype([("start", np.int64), ("size", np.uint32)])
_SQL_TYPES = {"int": "INTEGER", "float": "NUMERIC", "string": "TEXT"}


def index_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.db")


def prefixed(record: bytes) -> bytes:
    return len(record).to_bytes(PREFIX, "little") + record


def _within(name: str, value: Any, allowed: range) -> int:
    if not isinstance(value, int) or value not in allowed:
        raise ValueError(f"its {name} is {value!r}; expected {allowed[0]} to {allowed[-1]}")
    return value


@dataclasses.dataclass(frozen=True)
class Layout:
    """What the headers of all the files that were written together share."""

    names: Sequence[str]
    schema: Schema
    description: str
    indexed: Sequence[str]
    header_size: int
    page_size: int

    @classmethod
    def parse(cls, header: Any) -> "Layout":
        if header["version"] not in ("2.0", "3.0"):
            raise ValueError(f"its version is {header['version']!r}; expected '2.0' or '3.0'")
        (entry,) = header["schema"]
        return cls(
            [Path(name).name for name in header["shard_addresses"]],
            Schema(entry["schema"], compressed=header["version"] == "3.0"),
            entry["desc"],
            [each["index_field"] for each in header["index_fields"] or []],
            _within("header size", header["header_size"], HEADER_SIZES),
            _within("page size", header["page_size"], PAGE_SIZES),
        )

    def header(self, number: int, pages: list[dict[str, Any]]) -> dict[str, Any]:
        blobs = [field.name for field in self.schema.blobs]
        return {
            "version": "3.0" if self.schema.compressed else "2.0",
            "header_size": self.header_size,
            "page_size": self.page_size,
            "compression_size": 0,
            "statistics": None,
            "schema": [
                {"desc": self.description, "blob_fields": blobs, "schema": self.schema.content()}
            ],
            "index_fields": [{"schema_id": 0, "index_field": name} for name in self.indexed],
            "shard_addresses": list(self.names),
            "shard_id": number,
            "page": [page | {"shard_id": number} for page in pages],
        }

    def start_of(self, page: Any) -> Any:
        return self.header_size + page * self.page_size


class Shard:
    """Reads rows by number. It keeps no file open, so threads and forked processes may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with Reading(path), path.open("rb") as file:
            self._size = os.fstat(file.fileno()).st_size
            length = int.from_bytes(file.read(PREFIX), "little")
            if not 0 < length <= min(self._size - PREFIX, HEADER_SIZES[-1]):
                raise ValueError(
                    f"it has {self._size} bytes, and claims a header of {length}; expected a "
                    "MindRecord file"
                )
            header = json.loads(file.read(length))
            self.layout = Layout.parse(header)
            self.rows = self._counted(header["page"] or [])
        with self._index() as index:
            (name,) = index.execute("SELECT NAME FROM SHARD_NAME").fetchone()
            if name != path.name:
                raise ValueError(
                    f"it was written for {name!r}; expected files that keep their names"
                )

    def _counted(self, pages: list[dict[str, Any]]) -> int:
        ends = (self.layout.start_of(page["page_id"]) + page["page_size"] for page in pages)
        if (end := max(ends, default=0)) > self._size:
            raise ValueError(f"it ends after {self._size} bytes; expected {end}")
        rows = sum(page["end_row_id"] - page["start_row_id"] for page in pages)
        return _within("number of rows", rows, range(self._size // PREFIX))

    @contextlib.contextmanager
    def _index(self) -> Iterator[sqlite3.Connection]:
        path = index_of(self.path)
        with Reading(f"the index {path}"):
            path.stat()
            uri = f"{path.as_uri()}?mode=ro&immutable=1"
            with contextlib.closing(sqlite3.connect(uri, uri=True)) as index:
                # A view would be a program of the file's own, which might never end.
                listed = set(index.execute("SELECT type, name FROM sqlite_master"))
                if not {("table", "SHARD_NAME"), ("table", "INDEXES")} <= listed:
                    raise ValueError("expected the tables SHARD_NAME and INDEXES")
                yield index

    @functools.cached_property
    def _places(self) -> NDArray[Any]:
        """For each row, where its raw record and its blob are."""
        with self._index() as index:
            query = f"SELECT {', '.join(_PLACES)} FROM INDEXES ORDER BY ROW_ID LIMIT ?"
            cells = index.execute(query, [self.rows + 1])
            found: NDArray[Any] = np.fromiter(cells, np.dtype((np.int64, 6)))
            if len(found) != self.rows:
                raise ValueError(f"it does not list the {self.rows} rows of its file")
            page, start, end = found.reshape(-1, 2, 3).transpose(2, 0, 1)
            places = np.empty(page.shape, _PLACE)
            places["start"], places["size"] = self.layout.start_of(page) + start, end - start
            if (places["start"] > self._size - places["size"].astype(np.int64)).any():
                raise ValueError("it points past the end of its file")
        return places

    def records(self, row: int, wanted: tuple[bool, bool] = (True, True)) -> Records:
        places = self._places[row].tolist()
        with Reading(f"row {row} of {self.path}"), self.path.open("rb", buffering=0) as file:
            raw, blob = (
                self._record(file, *place) if needed else b""
                for place, needed in zip(places, wanted, strict=True)
            )
        return raw, blob

    def _record(self, file: BinaryIO, start: int, size: int) -> bytes:
        claimed = int.from_bytes(os.pread(file.fileno(), PREFIX, start), "little")
        if claimed != size - PREFIX:
            raise ValueError(
                f"it claims {claimed} bytes; expected {size - PREFIX}, as in the index"
            )
        if len(record := os.pread(file.fileno(), claimed, start + PREFIX)) < claimed:
            raise ValueError("the file ends inside it")
        return record

    def read(self, row: int, names: Sequence[str]) -> dict[str, Any]:
        schema = self.layout.schema
        in_blob = [schema.fields[name].in_blob for name in names]
        records = self.records(row, (not all(in_blob), any(in_blob)))
        with Reading(f"row {row} of {self.path}"):
            return schema.decode(*records, names)


def _located(file: Any) -> Path:
    """A link stands for its target, unless it has an index of its own."""
    path = Path(file).absolute()
    return path if index_of(path).exists() else Path(os.path.realpath(path))


def open_shards(files: Any) -> list[Shard]:
    """The files in a list, or all that were written together with a single one."""
    if isinstance(files, list | tuple):
        shards = [Shard(_located(each)) for each in files]
    else:
        given = Shard(_located(files))
        if given.path.name not in (names := given.layout.names):
            raise RuntimeError(f"{given.path} lists the files {names}; expected itself among them.")
        shards = [Shard(given.path.with_name(name)) for name in dict.fromkeys(names) if name]
    expected = shards[0].layout.schema.content()
    for shard in shards:
        if (found := shard.layout.schema.content()) != expected:
            raise RuntimeError(
                f"{shard.path} has the schema {found}; expected {expected}, as in {shards[0].path}."
            )
    return shards


class _Pages:
    """Lays rows out in groups. A group has a page of blobs, and a part of a page of raw records."""

    def __init__(self, file: BinaryIO, layout: Layout) -> None:
        self.entries: list[dict[str, Any]] = []
        self._file, self._layout = file, layout
        self._raw: dict[str, Any] = {}
        self._rows = self._groups = 0

    def _new(self, kind: str, number: int) -> dict[str, Any]:
        page = dict.fromkeys(("page_size", "start_row_id", "end_row_id"), 0)
        named = {"page_id": len(self.entries), "page_type": kind, "page_type_id": number}
        self.entries.append(page | named | {"row_group_ids": []})
        return self.entries[-1]

    def _append(self, page: dict[str, Any], record: bytes) -> tuple[int, int, int]:
        start = page["page_size"]
        os.pwrite(self._file.fileno(), record, self._layout.start_of(page["page_id"]) + start)
        page["page_size"] += len(record)
        return page["page_id"], start, page["page_size"]

    def add(self, group: list[Records]) -> Iterator[tuple[int, ...]]:
        """Writes a group's prefixed records, and yields the start of each row's index entry."""
        blobs = self._new("BLOB_DATA", self._groups)
        blobs.update(start_row_id=self._rows, end_row_id=self._rows + len(group))
        needed = sum(len(raw) for raw, _ in group)
        if not self._raw or self._raw["page_size"] + needed > self._layout.page_size:
            self._raw = self._new("RAW_DATA", self._raw.get("page_type_id", -1) + 1)
        self._raw["row_group_ids"].append({"id": self._groups, "offset": self._raw["page_size"]})
        for raw, blob in group:
            yield (
                self._rows,
                self._groups,
                *self._append(self._raw, raw),
                *self._append(blobs, blob),
            )
            self._rows += 1
        self._groups += 1


def _groups(rows: Iterable[Records], page_size: int) -> Iterator[list[Records]]:
    group: list[Records] = []
    raw_bytes = blob_bytes = 0
    for records in rows:
        raw, blob = map(prefixed, records)
        if max(raw_bytes + len(raw), blob_bytes + len(blob)) > page_size:
            yield group
            group, raw_bytes, blob_bytes = [], 0, 0
        group.append((raw, blob))
        raw_bytes, blob_bytes = raw_bytes + len(raw), blob_bytes + len(blob)
    if group:
        yield group


def _create_index(index: sqlite3.Connection, name: str, layout: Layout) -> str:
    """Returns the statement that adds a row."""
    places = [*_PLACES[:3], "ROW_GROUP_ID", *_PLACES[3:]]
    columns, key = [f"{each} INT NOT NULL" for each in ("ROW_ID", *places)], ["ROW_ID"]
    for k, field in enumerate(layout.schema.fields[each] for each in layout.indexed):
        columns += [f"INC_{k} INT DEFAULT 0", f'"{field.name}_0" {_SQL_TYPES[field.kind]}']
        key.append(f"INC_{k}")
    index.execute("CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL)")
    index.execute("INSERT INTO SHARD_NAME VALUES(?)", [name])
    index.execute(f"CREATE TABLE INDEXES({', '.join(columns)}, PRIMARY KEY({', '.join(key)}))")
    given = ["ROW_ID", "ROW_GROUP_ID", *_PLACES, *(f'"{each}_0"' for each in layout.indexed)]
    return f"INSERT INTO INDEXES({', '.join(given)}) VALUES({', '.join('?' * len(given))})"


def write_shard(folder: Path, layout: Layout, number: int, rows: Iterable[Records]) -> None:
    path = folder / layout.names[number]
    with path.open("wb") as file, contextlib.closing(sqlite3.connect(index_of(path))) as index:
        insert, pages = _create_index(index, path.name, layout), _Pages(file, layout)
        for group in _groups(rows, layout.page_size):
            scalars = (msgpack.unpackb(raw[PREFIX:]) for raw, _ in group)
            entries = zip(pages.add(group), scalars, strict=True)
            index.executemany(insert, ((*at, *map(row.get, layout.indexed)) for at, row in entries))
        header = prefixed(
            json.dumps(layout.header(number, pages.entries), separators=(",", ":")).encode()
        )
        if len(header) > layout.header_size:
            raise RuntimeError(
                f"FileWriter: the header of {path.name} needs {len(header)} bytes; expected "
                f"{layout.header_size} at most. Call set_header_size or set_page_size."
            )
        file.write(header)
        file.flush()
        os.fsync(file.fileno())
        index.commit()
