"""Sources that can only read each of their files from its start."""

import dataclasses
import enum
import functools
import glob
import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mindspore._reading import Reading
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Row, blaming
from mindspore.dataset.engine._epoch import Epoch, Rows, Stage
from mindspore.dataset.engine._stages import shuffled

FileName = str | os.PathLike[str]
Files = FileName | Sequence[FileName]

# A global shuffle holds the rows of this many average files, and at least this many rows.
_SHUFFLED_FILES = 4
_SHUFFLED_ROWS = 10_000


class Shuffle(str, enum.Enum):
    """What a source of files shuffles: the files and their rows, the files, or each file's rows."""

    GLOBAL = "global"
    FILES = "files"
    INFILE = "infile"


def matching(check: Check, files: Any) -> list[str]:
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


def lines(path: FileName) -> Iterator[str]:
    """Those of a text file, with their ends."""
    with Reading(path), open(path, encoding="utf-8-sig") as file:
        for line in file:
            if "\0" in line:  # As UTF-16 does, which may otherwise pass for UTF-8.
                raise ValueError("it has the byte 0x0; expected text in UTF-8")
            yield line


def json_lines(path: FileName) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place and the object of each line that is not blank."""
    for number, line in enumerate(lines(path), start=1):
        if line.strip():
            with Reading(place := f"{path}:{number}"):
                if not isinstance(entry := json.loads(line.strip()), dict):
                    raise ValueError(f"it has {line.strip()[:40]!r}; expected a JSON object")
            yield place, entry


@dataclasses.dataclass(frozen=True)
class Format:
    """How files become rows. Records that are only counted or skipped are never converted."""

    columns: Sequence[str]
    records: Callable[[str], Iterator[Any]]
    convert: Callable[[Any], Row]


class FileRows(Stage):
    """The rows of all files. A shard is a run of them, and the last wraps round to equal size."""

    def __init__(
        self,
        check: Check,
        paths: list[str],
        form: Format,
        num_samples: int | None,
        shuffle: bool | Shuffle | None,
        shards: tuple[int, int],
    ) -> None:
        super().__init__(columns=form.columns)
        self._name, self._paths, self._format, self._shards = check.subject, paths, form, shards
        self._limit = check.count("num_samples", num_samples)
        choices = [True, False, Shuffle.GLOBAL, Shuffle.FILES]
        self._shuffle = shuffle is None or check.choice("shuffle", shuffle, choices)

    @functools.cached_property
    def _counts(self) -> dict[str, int]:
        with blaming(self._name):
            return {path: sum(1 for _ in self._format.records(path)) for path in self._paths}

    @property
    def _share(self) -> int:
        return -(-sum(map(self._counts.__getitem__, self._paths)) // self._shards[0])

    def size(self) -> int:
        return len(range(self._share)[: self._limit])

    def _run(self, epoch: Epoch) -> Rows:
        count, shard = self._shards
        paths, start, length = list(self._paths), 0, self._limit
        if self._shuffle:
            (epoch.shard_order() if count > 1 else epoch.order(1)).shuffle(paths)
        if count > 1:
            paths, start, length = paths * count, shard * self._share, self.size()
            while start and start >= self._counts[paths[0]]:
                start -= self._counts[paths.pop(0)]
        records = epoch.until_stopped(
            itertools.chain.from_iterable(map(self._format.records, paths))
        )
        with blaming(self._name):
            wanted = itertools.islice(itertools.islice(records, start, None), length)
            yield from map(self._format.convert, wanted)

    def rows(self, epoch: Epoch) -> Rows:
        if self._shuffle in (True, Shuffle.GLOBAL):
            held = max(_SHUFFLED_FILES * self._share // len(self._paths), _SHUFFLED_ROWS)
            yield from shuffled(self._run(epoch), held, epoch.order(0))
        else:
            yield from self._run(epoch)
