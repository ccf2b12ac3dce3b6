"""Sources that stream rows from UTF-8 text files."""

import contextlib
import csv
import enum
import functools
import glob
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TextIO

import numpy as np

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array, Row, blaming
from mindspore.dataset.engine._epoch import Epoch, Rows, Stage
from mindspore.dataset.engine._stages import shuffled
from mindspore.dataset.engine.datasets import Dataset

_Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

# A global shuffle holds the rows of this many average files, and at least this many rows.
_SHUFFLED_FILES = 4
_SHUFFLED_ROWS = 10_000
_INT32 = range(-(2**31), 2**31)


class Shuffle(str, enum.Enum):
    """What a source of files shuffles: the files and their rows, or the files alone."""

    GLOBAL = "global"
    FILES = "files"
    INFILE = "infile"


def _paths(check: Check, files: Any) -> list[str]:
    """The files that these paths or patterns name, in sorted order."""
    paths = []
    for each in files if isinstance(files, list | tuple) else [files]:
        if not isinstance(each, str | os.PathLike):
            check.fail("dataset_files", each, "a path or a list of paths", TypeError)
        pattern = os.fspath(each)
        matches = [pattern] if os.path.isfile(pattern) else glob.glob(pattern, recursive=True)
        if not (found := list(filter(os.path.isfile, matches))):
            check.fail("dataset_files", pattern, "a file, or a pattern that matches some")
        paths += found
    if not paths:
        check.fail("dataset_files", files, "at least one file")
    return sorted(paths)


@contextlib.contextmanager
def _opened(path: str) -> Iterator[TextIO]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise ValueError(f"{path} has the byte {byte:#x}; expected text in UTF-8.") from None


class _FileRows(Stage):
    """The rows of all files. A shard is a run of them, and the last wraps round to equal size."""

    def __init__(
        self,
        check: Check,
        paths: list[str],
        columns: Sequence[str],
        read: Callable[[str], Iterator[Row]],
        num_samples: int | None,
        shuffle: bool | Shuffle,
        shards: tuple[int, int],
    ) -> None:
        super().__init__(columns=columns)
        self._name, self._paths, self._read, self._shards = check.subject, paths, read, shards
        self._limit = check.count("num_samples", num_samples)
        self._shuffle = check.choice(
            "shuffle", shuffle, [True, False, Shuffle.GLOBAL, Shuffle.FILES]
        )

    def _all(self, paths: Sequence[str]) -> Iterator[Row]:
        with blaming(self._name):
            for path in paths:
                yield from self._read(path)

    @functools.cached_property
    def _share(self) -> int:
        return -(-sum(1 for _ in self._all(self._paths)) // self._shards[0])

    def size(self) -> int:
        return len(range(self._share)[: self._limit])

    def rows(self, epoch: Epoch) -> Rows:
        count, shard = self._shards
        paths = list(self._paths)
        if self._shuffle:
            (epoch.shard_order() if count > 1 else epoch.order(1)).shuffle(paths)
        start, stop = 0, self._limit
        if count > 1:
            paths, start = paths * count, shard * self._share
            stop = start + self.size()
        rows = itertools.islice(epoch.until_stopped(self._all(paths)), start, stop)
        if self._shuffle in (True, Shuffle.GLOBAL):
            held = max(_SHUFFLED_FILES * self._share // len(self._paths), _SHUFFLED_ROWS)
            yield from shuffled(rows, held, epoch.order(0))
        else:
            yield from rows


def _text(field: str) -> Array:
    return np.array(field.encode())


def _lines(path: str) -> Iterator[Row]:
    with _opened(path) as file:
        yield from ((_text(line.removesuffix("\n")),) for line in file if line != "\n")


class TextFileDataset(Dataset):
    """A row with the column `text` for each line that is not empty."""

    def __init__(
        self,
        dataset_files: _Files,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        check = Check(self)
        check.unimplemented(cache=cache)
        paths, shards = _paths(check, dataset_files), check.shards(num_shards, shard_id)
        super().__init__(_FileRows(check, paths, ["text"], _lines, num_samples, shuffle, shards))


def _records(path: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """The place and the fields of each record that is not blank."""
    with _opened(path) as file:
        reader = csv.reader(file, delimiter=delimiter, strict=True)
        try:
            for fields in reader:
                if any(map(str.strip, fields)):
                    yield f"{path}:{reader.line_num}", fields
        except csv.Error as error:
            raise ValueError(f"{path}:{reader.line_num} is not valid CSV: {error}.") from None


def _field(place: str, name: str, text: str, default: int | float | str) -> Array:
    if isinstance(default, str):
        return _text(text or default)
    dtype = "int32" if isinstance(default, int) else "float32"
    try:
        number = type(default)(text or default)
        if isinstance(number, int) and number not in _INT32:
            raise OverflowError  # NumPy 1 would wrap round.
        return np.array(number, dtype)
    except (ValueError, OverflowError):
        raise ValueError(f"{place} has {text!r} in column {name!r}; expected {dtype}.") from None


class CSVDataset(Dataset):
    """A row for each record. Without `column_names`, each file starts with them.

    `column_defaults` gives each column its type (int32, float32 or text) and the value of an empty
    field. Without it, all are text.
    """

    def __init__(
        self,
        dataset_files: _Files,
        field_delim: str = ",",
        column_defaults: Sequence[int | float | str] | None = None,
        column_names: Sequence[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        check = Check(self)
        check.unimplemented(cache=cache)
        paths, shards = _paths(check, dataset_files), check.shards(num_shards, shard_id)
        if len(check.instance("field_delim", field_delim, str)) != 1 or field_delim in '"\r\n':
            check.fail("field_delim", field_delim, "one character, not a quote or a line end")
        if column_names:
            names = check.names("column_names", column_names)
        else:
            with blaming(check.subject):
                place, header = next(_records(paths[0], field_delim), (paths[0], []))
            names = check.names(f"the header in {place}", header)
        defaults = check.sequence("column_defaults", column_defaults or [""] * len(names))
        if len(defaults) != len(names) or not all(
            isinstance(x, int | float | str) for x in defaults
        ):
            found = f"the columns of {paths[0]} with the 'field_delim' {field_delim!r}"
            expected = f"an int, a float or a str for each of {names}, {found}"
            check.fail("column_defaults", defaults, expected)

        def read(path: str) -> Iterator[Row]:
            records = _records(path, field_delim)
            for place, header in itertools.islice(records, 0 if column_names else 1):
                if header != names:
                    raise ValueError(f"{place} has the header {header}; expected {names}.")
            for place, fields in records:
                if len(fields) != len(names):
                    raise ValueError(
                        f"{place} has {len(fields)} fields separated by {field_delim!r}; expected "
                        f"{len(names)}."
                    )
                yield tuple(map(functools.partial(_field, place), names, fields, defaults))

        super().__init__(_FileRows(check, paths, names, read, num_samples, shuffle, shards))
