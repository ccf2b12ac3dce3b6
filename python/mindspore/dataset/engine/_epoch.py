"""A pipeline's stages, and one pass through them."""

import abc
import contextlib
import dataclasses
import functools
import secrets
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from mindspore.dataset._rows import Row
from mindspore.dataset.core import config

_T = TypeVar("_T")
Rows = Generator[Row, None, None]


class Stage(abc.ABC):
    """A source of rows, or a step that makes rows from those of its inputs."""

    def __init__(self, *inputs: "Stage", columns: Sequence[str] | None = None) -> None:
        self.inputs = inputs
        self.columns: list[str] = list(inputs[0].columns if columns is None else columns)
        self.depth: int = max((each.depth + 1 for each in inputs), default=0)

    @abc.abstractmethod
    def rows(self, epoch: "Epoch") -> Rows:
        """Its rows. It gets those of an input from `epoch.read`."""

    def size(self) -> int:
        """The number of rows, or -1 if they never end. By default they are read and counted."""
        return self._counted

    @functools.cached_property
    def _counted(self) -> int:
        with Epoch.first().reading(self) as rows:
            return sum(1 for _ in rows)

    def lineage(self) -> Iterator["Stage"]:
        """This stage and each first input, down to a source."""
        yield self
        if self.inputs:
            yield from self.inputs[0].lineage()

    def positions(self, subject: str, names: Iterable[str]) -> list[int]:
        """Where these columns are in a row."""
        try:
            return [self.columns.index(name) for name in names]
        except ValueError:
            message = f"{subject}: the columns given are {names}; expected some of {self.columns}."
            raise RuntimeError(message) from None


class _StoppedError(BaseException):
    """Unwinds a pipeline that nobody reads any more."""


@dataclasses.dataclass(frozen=True)
class Epoch:
    """One pass through a pipeline. All that is random in it follows from its seeds."""

    order_seed: tuple[int, ...]
    shard_seed: tuple[int, ...]  # The same in every process, even if the program sets no seed.
    transform_seed: tuple[int, ...]
    number: int = 0
    stop: threading.Event = dataclasses.field(default_factory=threading.Event)
    _streams: weakref.WeakSet[Rows] = dataclasses.field(default_factory=weakref.WeakSet)

    @classmethod
    def first(cls, iterator: int = 0) -> "Epoch":
        """For a dataset's iterator with this serial number."""
        chosen = config._chosen_seed()
        seed = secrets.randbits(32) if chosen is None else chosen
        return cls((seed, 0), (config.get_seed(), 1, iterator), (seed, 2))

    def repetition(self, number: int) -> "Epoch":
        """The same pass, with other random numbers."""
        return dataclasses.replace(
            self,
            order_seed=(*self.order_seed, number),
            shard_seed=(*self.shard_seed, number),
            transform_seed=(*self.transform_seed, number),
            number=number,
        )

    def detached(self) -> "Epoch":
        """The same pass, to be stopped and closed on its own."""
        return Epoch(self.order_seed, self.shard_seed, self.transform_seed, self.number)

    def in_order_of(self, other: "Epoch") -> "Epoch":
        return dataclasses.replace(self, order_seed=other.order_seed, shard_seed=other.shard_seed)

    def order(self, salt: int) -> np.random.Generator:
        return np.random.default_rng((salt, *self.order_seed))

    def shard_order(self) -> np.random.Generator:
        return np.random.default_rng(self.shard_seed)

    def transform_seeds(self, salt: int) -> Iterator[int]:
        generator = np.random.default_rng((salt, *self.transform_seed))
        while True:
            yield int(generator.integers(2**32))

    def read(self, stage: Stage) -> Rows:
        rows = stage.rows(self)
        self._streams.add(rows)
        return rows

    def until_stopped(self, items: Iterable[_T]) -> Generator[_T, None, None]:
        """Sources go through this, so that a pipeline stops even while it fills a buffer."""
        for item in items:
            if self.stop.is_set():
                raise _StoppedError
            yield item

    @contextlib.contextmanager
    def reading(self, stage: Stage) -> Iterator[Rows]:
        """The rows of a whole pipeline. On leaving, every stage is closed and its workers end."""
        try:
            with contextlib.suppress(_StoppedError):
                yield self.read(stage)
        finally:
            for rows in list(self._streams):
                rows.close()
