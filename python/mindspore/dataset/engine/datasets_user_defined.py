"""Sources made of a program's own objects."""

import inspect
import itertools
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Row, as_array, blaming, check_width
from mindspore.dataset.engine._epoch import Epoch, Rows, Stage
from mindspore.dataset.engine._indexed import ArrayTable, MappableDataset, Sampled, Table
from mindspore.dataset.engine._workers import Workers
from mindspore.dataset.engine.datasets import Names
from mindspore.dataset.engine.samplers import Population, choose_sampler
from mindspore.dataset.engine.schema import Schema

_NAME = "GeneratorDataset"


class _Items(Table):
    """The items of a user's source as rows. Only `convert` is of use if it has no indices."""

    def __init__(self, source: Any, columns: list[str], types: Sequence[Any] | None) -> None:
        self.source, self.columns = source, columns
        self._types = types and [mstype._checked(_NAME, each).numpy for each in types]

    def population(self) -> Population:
        return Population(len(self.source), takes_lists=True)

    def row(self, index: int) -> Row:
        return self.convert(self.source[index])

    def convert(self, item: Any) -> Row:
        values = item if isinstance(item, tuple | list) else (item,)
        check_width(values, self.columns)
        row = tuple([as_array(value).copy() for value in values])  # A source may reuse its arrays.
        if self._types and (found := [value.dtype for value in row]) != self._types:
            raise TypeError(f"got a row of types {found}; expected {self._types}.")
        return row


class _Iterated(Stage):
    def __init__(self, items: _Items, limit: int | None) -> None:
        super().__init__(columns=items.columns)
        self._items, self._limit = items, limit

    def size(self) -> int:
        source = self._items.source
        if isinstance(source, Sized):
            return len(range(len(source))[: self._limit])
        return super().size()

    def rows(self, epoch: Epoch) -> Rows:
        source = self._items.source
        with blaming(_NAME):
            if inspect.isgenerator(source) and inspect.getgeneratorstate(source) != "GEN_CREATED":
                raise ValueError(
                    "the generator has been read; expected the function that makes it."
                )
            items = itertools.islice(source if _is_iterable(source) else source(), self._limit)
            yield from map(self._items.convert, epoch.until_stopped(items))


def _is_iterable(source: Any) -> bool:
    return isinstance(source, Iterable) or hasattr(source, "__getitem__")


class GeneratorDataset(MappableDataset):
    """Rows from an object with `__getitem__` and `__len__`, an iterable, or a generator function.

    Only the first kind can be shuffled, sampled, sharded or read by several workers.
    """

    def __init__(
        self,
        source: Any,
        column_names: Names | None = None,
        column_types: Sequence[Any] | None = None,
        schema: Any = None,
        num_samples: int | None = None,
        num_parallel_workers: int = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int = 6,
    ) -> None:
        check = Check(self)
        if schema is not None:
            column_names, column_types = list(Schema._of(schema).columns), None
        self.source = source = list(source) if isinstance(source, zip) else source
        self.column_names = check.names("column_names", column_names or [])
        items = _Items(source, self.column_names, column_types)
        workers = Workers.for_users_code(
            check.workers(num_parallel_workers), python_multiprocessing
        )
        if hasattr(source, "__getitem__") and isinstance(source, Sized):
            chosen = choose_sampler(check, sampler, num_samples, shuffle, num_shards, shard_id)
            super().__init__(Sampled(check.subject, items, chosen, workers))
            return
        if not (_is_iterable(source) or callable(source)):
            check.fail("source", source, "a sequence, an iterable or a function", TypeError)
        if sampler is not None or check.shards(num_shards, shard_id) != (1, 0):
            check.fail("source", source, "__getitem__ and __len__, to be sampled or sharded")
        super().__init__(_Iterated(items, check.count("num_samples", num_samples)))


class NumpySlicesDataset(MappableDataset):
    """Slices along the first axis of an array, or of each in a tuple or a dict of columns."""

    def __init__(
        self,
        data: Any,
        column_names: Names | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        check = Check(self)
        if not isinstance(data, Mapping):
            parts = data if isinstance(data, tuple) else (data,)
            data = {f"column_{i}": part for i, part in enumerate(parts)}
        arrays = [as_array(_typed(part)) for part in data.values()]
        lengths = {array.shape[:1] for array in arrays}
        if len(lengths) != 1 or lengths & {(), (0,)}:
            shapes = [array.shape for array in arrays]
            raise ValueError(
                f"{check.subject}: the columns have shapes {shapes}; expected one length above 0."
            )
        names = check.names("column_names", column_names or list(map(str, data)))
        check.sequence("column_names", names, len(arrays))
        chosen = choose_sampler(check, sampler, num_samples, shuffle, num_shards, shard_id)
        table = ArrayTable(names, lambda: arrays)
        super().__init__(Sampled(check.subject, table, chosen, Workers()))


def _typed(column: Any) -> Any:
    """An array, even of a column that holds Python objects, as pandas does for text."""
    array = np.asarray(column)
    return array.tolist() if array.dtype.kind == "O" else array


class PaddedDataset(GeneratorDataset):
    """The rows given as dicts, in order, to be appended to another dataset."""

    def __init__(self, padded_samples: Sequence[Mapping[str, Any]]) -> None:
        check = Check(self)
        samples = check.sequence("padded_samples", padded_samples)
        if not samples:
            check.fail("padded_samples", samples, "at least one row")
        names = list(check.instance("padded_samples", samples[0], dict))
        super().__init__([[each[name] for name in names] for each in samples], names, shuffle=False)
