"""Reads the rows of MindRecord files in order."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from mindspore.common._checks import Checker
from mindspore.mindrecord._errors import ParamTypeError, ParamValueError
from mindspore.mindrecord._shard import Shard, open_shards

FileName = str | os.PathLike[str]


def chosen_fields(check: Checker, name: str, given: Any, shard: Shard) -> list[str]:
    """The fields that the argument `name` asks for: by default all."""
    fields = list(shard.layout.schema.fields)
    if given is not None and not isinstance(given, list | tuple):
        check.fail(name, given, "a list", ParamTypeError)
    if unknown := [each for each in given or () if each not in fields]:
        check.fail(name, unknown, f"some of {fields}, the fields of {shard.path}", RuntimeError)
    return list(dict.fromkeys(given or fields))


class FileReader:
    """Reads the files in a list, or all that were written together with a single one."""

    def __init__(
        self,
        file_name: FileName | Sequence[FileName],
        num_consumer: int = 4,
        columns: Sequence[str] | None = None,
        operator: Any = None,
    ) -> None:
        check = Checker(self)
        paths = file_name if isinstance(file_name, list | tuple) else [file_name]
        if not paths or not all(each and isinstance(each, str | os.PathLike) for each in paths):
            check.fail("file_name", file_name, "a path or a list of paths", ParamValueError)
        if not isinstance(num_consumer, int) or num_consumer < 1:
            check.fail("num_consumer", num_consumer, "an int above 0", ParamValueError)
        self._shards = open_shards(file_name)
        names = chosen_fields(check, "columns", columns, self._shards[0])
        self._rows = (shard.read(row, names) for shard in self._shards for row in range(shard.rows))

    def get_next(self) -> Iterator[dict[str, Any]]:
        """The rows that have not been read yet."""
        return (row for row in self._rows)

    def schema(self) -> dict[str, Any]:
        return self._shards[0].layout.schema.content()

    def len(self) -> int:
        return sum(shard.rows for shard in self._shards)

    def close(self) -> None:
        self._rows.close()
