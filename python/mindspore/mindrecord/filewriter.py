"""Writes MindRecord files, which get their names only once all of them are whole."""

import dataclasses
import enum
import fcntl
import itertools
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mindspore.common._checks import Checker
from mindspore.mindrecord import _errors, _shard
from mindspore.mindrecord._errors import ParamTypeError, ParamValueError
from mindspore.mindrecord._schema import Records, Schema
from mindspore.mindrecord._shard import PREFIX, Layout, Shard, index_of
from mindspore.mindrecord.filereader import FileName
from porcini._caller import warn

_SHARD_COUNTS = range(1, 1001)
_check = Checker("FileWriter")


class MSRStatus(enum.Enum):
    SUCCESS = 0
    FAILED = 1


SUCCESS, FAILED = MSRStatus


def _within(name: str, value: Any, allowed: range, kind: type[Exception]) -> int:
    if not isinstance(value, int) or value not in allowed:
        _check.fail(name, value, f"an int from {allowed[0]} to {allowed[-1]}", kind)
    return value


def _remove_from(process: int, folder: Path) -> None:
    if os.getpid() == process:
        shutil.rmtree(folder, ignore_errors=True)


class _Spool:
    """A hidden folder where rows wait, in a queue for each shard. Forked processes may add some."""

    def __init__(self, beside: Path) -> None:
        folder = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=beside))
        self._remover = weakref.finalize(self, _remove_from, os.getpid(), folder)
        self._folder, self.finished = folder, folder / "finished"
        self.finished.mkdir()

    def publish(self, paths: Sequence[Path]) -> None:
        """Moves the finished files here. If that is cut short, the rest stay in the folder."""
        self._remover.detach()
        # No mixture of old and new files has all its indexes. Scripts wait for the first one's.
        for path in paths:
            index_of(path).unlink(missing_ok=True)
        for path in [*paths[::-1], *map(index_of, paths[::-1])]:
            (self.finished / path.name).replace(path)
        shutil.rmtree(self._folder)

    def add(self, shard: int, rows: Iterable[Records]) -> None:
        data = memoryview(b"".join(_shard.prefixed(record) for row in rows for record in row))
        with (self._folder / str(shard)).open("ab", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            start = file.seek(0, os.SEEK_END)
            try:
                while data:
                    data = data[file.write(data) :]
            except BaseException:
                file.truncate(start)
                raise

    def rows(self, shard: int) -> Iterator[Records]:
        with (self._folder / str(shard)).open("a+b") as file:

            def record() -> bytes:
                prefix = file.read(PREFIX)
                data = file.read(size := int.from_bytes(prefix, "little"))
                if len(prefix) + len(data) < PREFIX + size:
                    raise RuntimeError("FileWriter: a process ended in the middle of its rows.")
                return data

            file.seek(0)
            while file.peek(1):
                yield record(), record()


class FileWriter:
    """Writes rows to `file_name`, or deals them out to `shard_num` files with numbered names."""

    def __init__(self, file_name: FileName, shard_num: int = 1, overwrite: bool = False) -> None:
        if not isinstance(file_name, str | os.PathLike) or not os.path.basename(file_name):
            _check.fail("file_name", file_name, "the path of a file", ParamValueError)
        if not isinstance(overwrite, bool):
            _check.fail("overwrite", overwrite, "a bool", ParamValueError)
        count = _within("shard_num", shard_num, _SHARD_COUNTS, ParamValueError)
        path, digits = Path(file_name).absolute(), len(str(count - 1))
        numbered = [f"{path.name}{number:0{digits}}" for number in range(count)]
        self._folder, self._overwrite = path.parent, overwrite
        self._names = numbered if count > 1 else [path.name]
        self._sizes = {"header_size": 16 << 20, "page_size": 32 << 20}
        self._layout: Layout | None = None
        self._spool: _Spool | None = None
        self._appends = self._committed = False
        self._turn = 0

    @classmethod
    def open_for_append(cls, file_name: FileName) -> "FileWriter":
        """A writer that adds rows to the files that were written together with this one."""
        first = _shard.open_shards(file_name)[0]
        writer, layout = cls(first.path, overwrite=True), first.layout
        writer._layout, writer._names, writer._appends = layout, list(layout.names), True
        writer._sizes = {name: getattr(layout, name) for name in writer._sizes}
        return writer

    def add_schema(self, content: Mapping[str, Any], desc: str | None = None) -> int:
        """`content` gives each field a `type`, and an array a `shape`. Returns the schema's id."""
        if self._layout is not None:
            raise RuntimeError("FileWriter: it has a schema already; expected only one.")
        try:
            schema = Schema(content)
        except ValueError as error:
            raise _errors.MRMInvalidSchemaError(f"FileWriter: {error}") from None
        self._layout = Layout(self._names, schema, str(desc or ""), schema.scalars, **self._sizes)
        return 0

    def _current(self) -> Layout:
        if self._layout is None:
            raise _errors.MRMGetMetaError(
                "FileWriter: it has no schema; expected add_schema first."
            )
        return dataclasses.replace(self._layout, **self._sizes)  # type: ignore[arg-type]

    def add_index(self, index_fields: Sequence[str]) -> MSRStatus:
        """Picks the fields to copy into the index. By default, all numbers and strings are."""
        if not index_fields or not isinstance(index_fields, list | tuple):
            _check.fail("index_fields", index_fields, "a list of names", ParamTypeError)
        layout = self._current()
        if not all(name in layout.schema.scalars for name in index_fields):
            expected = f"some of {layout.schema.scalars}"
            _check.fail("index_fields", index_fields, expected, _errors.MRMDefineIndexError)
        earlier = [] if layout.indexed is layout.schema.scalars else layout.indexed
        indexed = list(dict.fromkeys([*earlier, *index_fields]))
        self._layout = dataclasses.replace(layout, indexed=indexed)
        return SUCCESS

    def set_header_size(self, header_size: int) -> MSRStatus:
        """The room for the header, which lists every page: 16 MiB by default."""
        kind = _errors.MRMInvalidHeaderSizeError
        self._sizes["header_size"] = _within("header_size", header_size, _shard.HEADER_SIZES, kind)
        return SUCCESS

    def set_page_size(self, page_size: int) -> MSRStatus:
        """A row must fit in a page: 32 MiB by default."""
        kind = _errors.MRMInvalidPageSizeError
        self._sizes["page_size"] = _within("page_size", page_size, _shard.PAGE_SIZES, kind)
        return SUCCESS

    def _opened(self) -> _Spool:
        if self._committed and not self._appends:
            raise RuntimeError("FileWriter: it has been committed; expected open_for_append.")
        if self._spool is None:
            if not self._folder.is_dir():
                raise RuntimeError(f"FileWriter: there is no folder {self._folder}.")
            paths = [self._folder / name for name in self._names]
            for path in [*paths, *map(index_of, paths)]:
                if path.is_dir() or (path.exists() and not self._overwrite):
                    raise RuntimeError(
                        f"FileWriter: {path} exists; expected a new file, or overwrite=True."
                    )
            self._spool = _Spool(self._folder)
        return self._spool

    def open_and_set_header(self) -> MSRStatus:
        """After this, processes that are forked from this one may call `write_raw_data` too."""
        self._opened()
        return SUCCESS

    def write_raw_data(
        self, raw_data: Sequence[Mapping[str, Any]], parallel_writer: bool = False
    ) -> MSRStatus:
        """Adds rows. One that does not match the schema is left out, with a warning."""
        if not isinstance(raw_data, list | tuple) or not all(
            isinstance(x, Mapping) for x in raw_data
        ):
            _check.fail("raw_data", raw_data, "a list of dicts", ParamTypeError)
        layout, spool, rows = self._current(), self._opened(), []
        for number, row in enumerate(raw_data):
            try:
                rows.append(layout.schema.encode(row))
            except ValueError as error:
                warn(f"FileWriter: row {number} is left out of {self._names[0]}: {error}")
        if (size := PREFIX + max(map(len, itertools.chain(*rows)), default=0)) > layout.page_size:
            raise RuntimeError(
                f"FileWriter: a row has {size} bytes; expected {layout.page_size} at most. Call "
                "set_page_size."
            )
        # Each shard gets a run of rows, and they take turns at the longer runs.
        count, waiting = len(self._names), iter(rows)
        each, extra = divmod(len(rows), count)
        for shard in range(count):
            if length := each + ((shard - self._turn) % count < extra):
                spool.add(shard, itertools.islice(waiting, length))
        self._turn += extra
        return SUCCESS

    def commit(self) -> MSRStatus:
        """Writes the files and their indexes. Until then, older files of these names stay whole."""
        if self._committed and self._spool is None:
            return SUCCESS
        layout, spool = self._current(), self._opened()
        paths = [self._folder / name for name in self._names]
        for number, path in enumerate(paths):
            rows = spool.rows(number)
            if self._appends:
                old = Shard(path)
                rows = itertools.chain(map(old.records, range(old.rows)), rows)
            _shard.write_shard(spool.finished, layout, number, rows)
        spool.publish(paths)
        self._spool, self._committed = None, True
        return SUCCESS
