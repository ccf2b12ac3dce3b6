"""Stages that choose, order and join rows without looking into them."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from mindspore.dataset._rows import Array, Row, blaming
from mindspore.dataset.engine._epoch import Epoch, Rows, Stage

_DRAWS_AT_ONCE = 1024


def shuffled(rows: Iterable[Row], buffer_size: int, generator: np.random.Generator) -> Rows:
    """Each row that arrives at the full buffer takes the place of a random one, which leaves."""
    # A row may be a view, which would keep its whole chunk in memory while it waits.
    copies = (tuple([value.copy() for value in row]) for row in rows)
    buffer = list(itertools.islice(copies, buffer_size))
    places = itertools.chain.from_iterable(
        generator.integers(buffer_size, size=_DRAWS_AT_ONCE).tolist() for _ in itertools.count()
    )
    for row, place in zip(copies, places, strict=False):
        yield buffer[place]
        buffer[place] = row
    generator.shuffle(buffer)
    while buffer:
        yield buffer.pop()


class OneToOne(Stage):
    """A stage with as many rows as its input."""

    def size(self) -> int:
        return self.inputs[0].size()


class Shuffle(OneToOne):
    def __init__(self, source: Stage, buffer_size: int) -> None:
        super().__init__(source)
        self._buffer_size = buffer_size

    def rows(self, epoch: Epoch) -> Rows:
        return shuffled(epoch.read(self.inputs[0]), self._buffer_size, epoch.order(self.depth))


class Project(OneToOne):
    """The columns at `positions`, under the names `columns`."""

    def __init__(self, source: Stage, positions: Sequence[int], columns: Sequence[str]) -> None:
        super().__init__(source, columns=columns)
        self._positions = positions

    def rows(self, epoch: Epoch) -> Rows:
        return (tuple(row[i] for i in self._positions) for row in epoch.read(self.inputs[0]))


class Repeat(Stage):
    """A `count` of -1 is for ever."""

    def __init__(self, source: Stage, count: int) -> None:
        super().__init__(source)
        self.count = count

    def size(self) -> int:
        return max(self.inputs[0].size() * self.count, -1) if self.count > 0 else -1

    def rows(self, epoch: Epoch) -> Rows:
        start = epoch.number * abs(self.count)
        for number in (
            itertools.count(start) if self.count < 0 else range(start, start + self.count)
        ):
            rows = epoch.repetition(number).read(self.inputs[0])
            if (first := next(rows, None)) is None:
                return
            yield first
            yield from rows


class Slice(Stage):
    def __init__(self, source: Stage, start: int, stop: int | None) -> None:
        super().__init__(source)
        self._start, self._stop = start, stop

    def size(self) -> int:
        available = self.inputs[0].size()
        if available < 0:
            return -1 if self._stop is None else self._stop - self._start
        return len(range(available)[self._start : self._stop])

    def rows(self, epoch: Epoch) -> Rows:
        yield from itertools.islice(epoch.read(self.inputs[0]), self._start, self._stop)


class Part(Stage):
    """The rows at `indices`, when they come in the order of the epoch `fixed`."""

    def __init__(self, source: Stage, indices: Array, fixed: Epoch) -> None:
        super().__init__(source)
        self._indices, self._fixed = indices, fixed

    def size(self) -> int:
        return len(self._indices)

    def rows(self, epoch: Epoch) -> Rows:
        rows = epoch.in_order_of(self._fixed).read(self.inputs[0])
        yield from itertools.compress(rows, np.bincount(self._indices))


class Filter(Stage):
    def __init__(self, source: Stage, predicate: Callable[..., Any], names: Sequence[str]) -> None:
        super().__init__(source)
        self._predicate, self._positions = predicate, source.positions("filter", names)

    def rows(self, epoch: Epoch) -> Rows:
        for row in epoch.read(self.inputs[0]):
            with blaming("filter"):
                keep = bool(self._predicate(*(row[i] for i in self._positions)))
            if keep:
                yield row


class Zip(Stage):
    def __init__(self, *inputs: Stage) -> None:
        columns = [name for each in inputs for name in each.columns]
        if len(set(columns)) < len(columns):
            raise RuntimeError(f"zip: the columns are {columns}; expected different names.")
        super().__init__(*inputs, columns=columns)

    def size(self) -> int:
        return min((size for each in self.inputs if (size := each.size()) >= 0), default=-1)

    def rows(self, epoch: Epoch) -> Rows:
        return (sum(parts, ()) for parts in zip(*map(epoch.read, self.inputs), strict=False))


class Concat(Stage):
    def __init__(self, *inputs: Stage) -> None:
        columns = [each.columns for each in inputs]
        if any(each != columns[0] for each in columns):
            raise RuntimeError(f"concat: the columns are {columns}; expected the same in each.")
        super().__init__(*inputs)

    def parts(self) -> Iterable[Stage]:
        for each in self.inputs:
            yield from each.parts() if isinstance(each, Concat) else [each]

    def size(self) -> int:
        sizes = [each.size() for each in self.inputs]
        return -1 if -1 in sizes else sum(sizes)

    def rows(self, epoch: Epoch) -> Rows:
        for each in self.inputs:
            yield from epoch.read(each)


class Share(Stage):
    """Every `count`th row of stages end to end, which run in the order that all shards agree on."""

    def __init__(self, whole: Concat, count: int, shard: int) -> None:
        super().__init__(whole)
        self._parts: list[tuple[Stage, slice]] = []
        for part in whole.parts():
            if share := getattr(part, "share", None):
                self._parts.append((share(count, shard), slice(None)))
            else:
                self._parts.append((part, slice(shard, None, count)))
            shard = (shard - part.size()) % count

    def size(self) -> int:
        return sum(len(range(part.size())[rows]) for part, rows in self._parts)

    def rows(self, epoch: Epoch) -> Rows:
        agreed = dataclasses.replace(epoch, order_seed=epoch.shard_seed)
        for part, rows in self._parts:
            yield from itertools.islice(agreed.read(part), rows.start, None, rows.step)
