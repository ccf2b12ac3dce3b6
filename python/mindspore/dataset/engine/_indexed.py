"""Sources whose rows can be read in any order, which a sampler chooses."""

import abc
import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array, Row, blaming
from mindspore.dataset.engine._epoch import Epoch, Rows, Stage
from mindspore.dataset.engine._workers import Workers
from mindspore.dataset.engine.datasets import Dataset
from mindspore.dataset.engine.samplers import (
    BuiltinSampler,
    DistributedSampler,
    Population,
    RandomSampler,
    SequentialSampler,
    choose_sampler,
)


class Table(abc.ABC):
    """Rows by index."""

    columns: Sequence[str]
    classes: Mapping[str, Any] = {}
    rows_at_once = 4  # A worker's share.

    @abc.abstractmethod
    def population(self) -> Population: ...

    @abc.abstractmethod
    def row(self, index: int) -> Row:
        """In memory of its own, since a transform may write to it."""


class ArrayTable(Table):
    """An array for each column, which `load` gives when they are first needed."""

    rows_at_once = 64

    def __init__(
        self, columns: Sequence[str], load: Callable[[], Sequence[Array]], labelled: bool = False
    ) -> None:
        self.columns = columns
        self._load = functools.cache(load)
        self._labelled = labelled

    def population(self) -> Population:
        arrays = self._load()
        return Population(len(arrays[0]), (lambda _: arrays[1]) if self._labelled else None)

    def row(self, index: int) -> Row:
        return tuple([array[index, ...].copy() for array in self._load()])


def _keys(indices: Array) -> list[Any]:
    return list(indices) if indices.ndim > 1 else indices.tolist()


class _Subset(Table):
    def __init__(self, whole: Table, indices: Array) -> None:
        self.columns, self.classes = whole.columns, whole.classes
        self.rows_at_once = whole.rows_at_once
        self._whole, self._indices, self._keys = whole, indices, _keys(indices)

    def population(self) -> Population:
        return self._whole.population().subset(self._indices)

    def row(self, index: int) -> Row:
        return self._whole.row(self._keys[index])


class Sampled(Stage):
    def __init__(self, name: str, table: Table, sampler: BuiltinSampler, workers: Workers) -> None:
        super().__init__(columns=table.columns)
        self.sampler, self.classes = sampler, table.classes
        self._name, self._table, self._workers = name, table, workers

    def indices(self, epoch: Epoch) -> Array:
        return self.sampler._indices(self._table.population(), epoch)

    def size(self) -> int:
        return self._size

    @functools.cached_property
    def _size(self) -> int:
        """Drawn once, since a user's sampler may count its epochs."""
        return len(self.indices(Epoch.first()))

    def with_sampler(self, sampler: BuiltinSampler) -> "Sampled":
        return Sampled(self._name, self._table, sampler, self._workers)

    def subset(self, indices: Array) -> "Sampled":
        """No sampler that it gets later can draw any other row."""
        table = _Subset(self._table, indices)
        return Sampled(self._name, table, SequentialSampler(), self._workers)

    def share(self, count: int, turn: int) -> "Sampled":
        """Every `count`th row, without reading the others."""
        sampler = DistributedSampler(count, turn, shuffle=False, offset=0)
        if not isinstance(self.sampler, RandomSampler) or self.sampler.num_samples:
            sampler.add_child(self.sampler)
        return self.with_sampler(sampler)

    def rows(self, epoch: Epoch) -> Rows:
        indices, step = self.indices(epoch), self._table.rows_at_once
        tasks = (_keys(indices[i : i + step]) for i in range(0, len(indices), step))
        seeds = epoch.transform_seeds(self.depth)
        yield from self._workers.rows(self._read, epoch.until_stopped(tasks), seeds)

    def _read(self, indices: list[int]) -> list[Row]:
        with blaming(self._name):
            return list(map(self._table.row, indices))


class MappableDataset(Dataset):
    """A source that takes a sampler."""

    def _sampled(self, subject: str) -> Sampled:
        if not isinstance(self._stage, Sampled):
            raise ValueError(f"{subject}: the source can only be iterated; expected __getitem__.")
        return self._stage

    def use_sampler(self, new_sampler: Any) -> None:
        """Replaces the sampler."""
        sampler = choose_sampler(Check("use_sampler"), new_sampler, None, None, None, None)
        self._stage = self._sampled("use_sampler").with_sampler(sampler)

    def add_sampler(self, new_sampler: BuiltinSampler) -> None:
        """Has `new_sampler` draw from the rows that the present sampler draws."""
        sampler = copy.copy(new_sampler)
        sampler.add_child(self._sampled("add_sampler").sampler)
        self.use_sampler(sampler)

    def _part(self, indices: Array, fixed: Epoch) -> Dataset:
        if not isinstance(self._stage, Sampled):
            return super()._part(indices, fixed)
        return MappableDataset(self._stage.subset(self._stage.indices(fixed)[indices]))
