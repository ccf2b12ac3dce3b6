"""The stage that stacks rows into batches."""

import bisect
import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array, Row, as_array, as_tuple, blaming, check_width
from mindspore.dataset.engine._epoch import Epoch, Rows, Stage
from mindspore.dataset.engine._mapping import Rewrite
from mindspore.dataset.engine._workers import Workers
from mindspore.dataset.transforms._base import padded

# A column's shape, where None is the batch's largest extent, and the value to pad it with.
Padding = tuple[Sequence[int | None] | None, Any]


@dataclasses.dataclass(frozen=True)
class BatchInfo:
    """What `batch_size` and `per_batch_map` functions are told. Both numbers count from 0."""

    _batch: int
    _epoch: int

    def get_batch_num(self) -> int:
        return self._batch

    def get_epoch_num(self) -> int:
        return self._epoch


def _padded_alike(values: Sequence[Array], padding: Padding) -> list[Array]:
    shape, fill = padding
    largest = [max(extents) for extents in zip(*(each.shape for each in values), strict=False)]
    if shape is not None:
        largest[: len(shape)] = (
            most if extent is None else extent
            for extent, most in itertools.zip_longest(shape, largest[: len(shape)], fillvalue=0)
        )
    return [padded(each, largest, fill) for each in values]


def _stack(name: str, values: Sequence[Array], padding: Padding | None) -> Array:
    if padding:
        values = _padded_alike(values, padding)
    if len(shapes := {each.shape for each in values}) > 1:
        raise ValueError(
            f"column {name!r} has rows of shapes {sorted(shapes)}; expected one shape, or "
            "'pad_info'."
        )
    return np.array(values)


@dataclasses.dataclass(eq=False)
class Batch(Stage):
    source: Stage
    batch_size: int | Callable[[BatchInfo], int]
    drop_remainder: bool
    per_batch: tuple[Callable[..., Any], Rewrite] | None
    paddings: Mapping[str, Padding]
    workers: Workers

    def __post_init__(self) -> None:
        super().__init__(self.source, columns=self.per_batch[1].columns if self.per_batch else None)
        self.positions("batch", list(self.paddings))

    def size(self) -> int:
        if callable(self.batch_size):
            return super().size()
        if (rows := self.source.size()) < 0:
            return -1
        whole, remainder = divmod(rows, self.batch_size)
        return whole + (remainder > 0 and not self.drop_remainder)

    def rows(self, epoch: Epoch) -> Rows:
        seeds = epoch.transform_seeds(self.depth)
        yield from self.workers.rows(self._collate, self._groups(epoch), seeds)

    def _groups(self, epoch: Epoch) -> Iterator[tuple[list[Row], BatchInfo]]:
        rows = epoch.read(self.source)
        for number in itertools.count():
            info = BatchInfo(number, epoch.number)
            size = self.batch_size
            if callable(size):
                with blaming("batch"):
                    size = Check("the function").integer("batch_size", size(info), 1)
            group = list(itertools.islice(rows, size))
            if not group or (self.drop_remainder and len(group) < size):
                return
            yield group, info

    def _collate(self, task: tuple[list[Row], BatchInfo]) -> list[Row]:
        group, info = task
        columns = [list(column) for column in zip(*group, strict=True)]
        with blaming("batch"):
            if self.per_batch:
                function, rewrite = self.per_batch
                results = as_tuple(function(*rewrite.arguments(columns), info))
                check_width(results, rewrite.outputs)
                columns = rewrite.merge(columns, [list(map(as_array, each)) for each in results])
            return [tuple(map(_stack, self.columns, columns, map(self.paddings.get, self.columns)))]


@dataclasses.dataclass(eq=False)
class Buckets(Stage):
    """Sorts rows by length into buckets, and pads and stacks a bucket's rows when it is full."""

    source: Stage
    length: Callable[[Row], int]
    boundaries: Sequence[int]
    sizes: Sequence[int]
    paddings: Mapping[str, Padding]
    pad_to_boundary: bool
    drop_remainder: bool

    def __post_init__(self) -> None:
        super().__init__(self.source)
        self.positions("bucket_batch_by_length", list(self.paddings))

    def rows(self, epoch: Epoch) -> Rows:
        buckets: list[list[Row]] = [[] for _ in self.sizes]
        for row in epoch.read(self.source):
            with blaming("bucket_batch_by_length"):
                number = bisect.bisect_right(self.boundaries, int(self.length(row)))
            buckets[number].append(row)
            if len(buckets[number]) == self.sizes[number]:
                yield self._collate(number, buckets[number])
                buckets[number] = []
        if not self.drop_remainder:
            yield from (self._collate(number, rows) for number, rows in enumerate(buckets) if rows)

    def _collate(self, number: int, group: list[Row]) -> Row:
        with blaming("bucket_batch_by_length"):
            paddings = [self._padding(number, name) for name in self.columns]
            return tuple(map(_stack, self.columns, zip(*group, strict=True), paddings))

    def _padding(self, number: int, name: str) -> Padding:
        shape, fill = self.paddings.get(name, (None, None))
        if not self.pad_to_boundary or shape is None or None not in shape:
            return shape, fill
        if number == len(self.boundaries):
            raise ValueError(
                f"a row has a length of {self.boundaries[-1]} or more; expected less, to pad it to "
                "a boundary."
            )
        return [self.boundaries[number] - 1 if each is None else each for each in shape], fill
