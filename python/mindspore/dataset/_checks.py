"""Checks of the arguments that datasets and transforms take."""

import math
import numbers
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from mindspore.common._checks import Checker

_T = TypeVar("_T")


class Check(Checker):
    def function(self, name: str, value: Any) -> Callable[..., Any]:
        if not callable(value):
            self.fail(name, value, "a callable", TypeError)
        return value  # type: ignore[no-any-return]

    def functions(self, name: str, value: Any) -> list[Callable[..., Any]]:
        given = value if isinstance(value, list | tuple) else [value]
        if not given:
            self.fail(name, value, "at least one callable")
        return [self.function(name, each) for each in given]

    def number(
        self, name: str, value: Any, low: float = -math.inf, high: float = math.inf
    ) -> float:
        if not isinstance(value, numbers.Real) or isinstance(value, bool):
            self.fail(name, value, "a number", TypeError)
        if not low <= float(value) <= high:
            self.fail(name, value, f"{low} or more" if high == math.inf else f"{low} to {high}")
        return float(value)

    def integer(self, name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
        if not isinstance(value, numbers.Integral) or isinstance(value, bool):
            self.fail(name, value, "an int", TypeError)
        self.number(name, value, low, high)
        return int(value)

    def count(self, name: str, value: Any) -> int | None:
        """A limit, or None where there is none, which is given as None or 0."""
        return None if value is None else min(self.integer(name, value), sys.maxsize) or None

    def workers(self, value: Any) -> int | None:
        return None if value is None else self.integer("num_parallel_workers", value, 1)

    def sequence(self, name: str, value: Any, *lengths: int) -> Sequence[Any]:
        if not isinstance(value, list | tuple):
            self.fail(name, value, "a list or tuple", TypeError)
        if lengths and len(value) not in lengths:
            self.fail(name, value, f"{' or '.join(map(str, lengths))} entries")
        return value

    def choice(self, name: str, value: _T, allowed: Iterable[Any]) -> _T:
        if value not in (choices := list(allowed)):
            self.fail(name, value, f"one of {choices}")
        return value

    def names(self, name: str, value: Any) -> list[str]:
        """One column name or several, as a list."""
        given = [value] if isinstance(value, str) else self.sequence(name, value)
        names = [self.instance(name, each, str) for each in given]
        if not names or len(set(names)) < len(names):
            self.fail(name, value, "one or more names, all different")
        return names

    def file(self, name: str, value: Any) -> Path:
        return self._path(name, value, os.path.isfile, "a file that exists")

    def folder(self, name: str, value: Any) -> Path:
        return self._path(name, value, os.path.isdir, "a folder that exists")

    def _path(self, name: str, value: Any, holds: Callable[[Any], bool], expected: str) -> Path:
        if not isinstance(value, str | os.PathLike):
            self.fail(name, value, "a path", TypeError)
        if not holds(value):
            self.fail(name, os.fspath(value), expected)
        return Path(value).absolute()

    def shards(self, num_shards: Any, shard_id: Any) -> tuple[int, int]:
        if (num_shards is None) != (shard_id is None):
            raise RuntimeError(f"{self.subject}: expected 'num_shards' and 'shard_id' together.")
        if num_shards is None:
            return 1, 0
        count = self.integer("num_shards", num_shards, 1)
        return count, self.integer("shard_id", shard_id, 0, count - 1)

    def unimplemented(self, **arguments: Any) -> None:
        """Refuses each of these arguments that is not None."""
        for name, value in arguments.items():
            if value is not None:
                raise NotImplementedError(f"{self.subject}: {name!r} is not implemented.")
