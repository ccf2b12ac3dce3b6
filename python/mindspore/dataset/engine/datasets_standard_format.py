"""Sources that read files of records."""

import bisect
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array, FileBytes, Row, as_array, blaming
from mindspore.dataset.engine._epoch import Epoch
from mindspore.dataset.engine._files import FileName, FileRows, Files, Format, Shuffle, matching
from mindspore.dataset.engine._indexed import MappableDataset, Sampled, Table
from mindspore.dataset.engine._workers import Workers
from mindspore.dataset.engine.datasets import Dataset
from mindspore.dataset.engine.samplers import BuiltinSampler, Population, choose_sampler
from mindspore.dataset.engine.schema import Schema
from mindspore.mindrecord._shard import Shard, open_shards
from mindspore.mindrecord.filereader import chosen_fields


class _MindRecords(Table):
    """The rows of each file in turn, and then `padding` copies of `sample`."""

    def __init__(
        self, shards: list[Shard], columns: list[str], sample: Mapping[str, Any], padding: int
    ) -> None:
        self.columns, self._shards = columns, shards
        self._fields = shards[0].layout.schema.fields
        self.starts = [0, *itertools.accumulate([*(shard.rows for shard in shards), padding])]
        with blaming("MindDataset: 'padded_sample'"):
            self._sample = {
                name: str(x) if (field := self._fields[name]).type == "string" else field.checked(x)
                for name, x in sample.items()
            }

    def population(self) -> Population:
        return Population(self.starts[-1], self._labels, shards_in_runs=True)

    def _labels(self, name: str) -> Array:
        chosen_fields(Check("PKSampler"), "class_column", [name], self._shards[0])
        rows = (shard.read(row, [name]) for shard in self._shards for row in range(shard.rows))
        return np.array([row[name] for row in rows])

    def row(self, index: int) -> Row:
        number = bisect.bisect_right(self.starts, index) - 1
        if number == len(self._shards):
            return tuple(self._array(name, self._sample[name], "").copy() for name in self.columns)
        shard, row = self._shards[number], index - self.starts[number]
        values, place = shard.read(row, self.columns), f"{shard.path}, row {row}"
        return tuple(self._array(name, value, place) for name, value in values.items())

    def _array(self, name: str, value: Any, place: str) -> Array:
        if isinstance(value, bytes):
            return FileBytes.of(value, place)
        if isinstance(value, str):
            return as_array(value)
        return np.asarray(value, self._fields[name].type)


class _ShuffleOfFiles(BuiltinSampler):
    """Shuffles the files, or the rows in each. The shards of a job agree on the order."""

    def __init__(self, starts: Sequence[int], kind: Shuffle, sharded: bool) -> None:
        self._starts, self._kind, self._sharded = starts, kind, sharded

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        random = epoch.shard_order() if self._sharded else epoch.order(0)
        files = list(itertools.starmap(np.arange, itertools.pairwise(self._starts)))
        for each in [files] if self._kind == Shuffle.FILES else files:
            random.shuffle(each)
        return np.concatenate(files)


class MindDataset(MappableDataset):
    """The MindRecord files in a list, or all that were written together with a single one.

    `num_padded` copies of `padded_sample` follow the rows, so that they divide evenly into shards.
    `dataset_file` is the older name of `dataset_files`.
    """

    def __init__(
        self,
        dataset_files: Files | None = None,
        columns_list: Sequence[str] | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        sampler: Any = None,
        padded_sample: Mapping[str, Any] | None = None,
        num_padded: int | None = None,
        num_samples: int | None = None,
        cache: Any = None,
        *,
        dataset_file: Files | None = None,
    ) -> None:
        check = Check(self)
        check.workers(num_parallel_workers)
        files = dataset_file if dataset_files is None else dataset_files
        for each in (files if isinstance(files, list | tuple) else None) or [files]:
            check.file("dataset_files", each)
        shards = open_shards(files)
        columns = chosen_fields(check, "columns_list", columns_list, shards[0])
        padding, sample = check.count("num_padded", num_padded) or 0, {}
        if (padded_sample is None) != (num_padded is None) and (padding or padded_sample):
            raise RuntimeError("MindDataset: expected 'padded_sample' and 'num_padded' together.")
        if padded_sample is not None:
            if not check.instance("padded_sample", padded_sample, dict).keys() >= set(columns):
                check.fail("padded_sample", padded_sample, f"a value for each of {columns}")
            sample = {name: padded_sample[name] for name in columns}
        table = _MindRecords(shards, columns, sample, padding)
        count = check.shards(num_shards, shard_id)[0]
        if padding and table.starts[-1] % count:
            expected = f"a number that makes {table.starts[-2]} rows a multiple of {count}"
            check.fail("num_padded", num_padded, expected, RuntimeError)
        by_files = shuffle in (Shuffle.FILES, Shuffle.INFILE)
        mixes = shuffle == Shuffle.GLOBAL if isinstance(shuffle, Shuffle) else shuffle
        chosen = choose_sampler(check, sampler, num_samples, mixes, num_shards, shard_id)
        if by_files:
            chosen.add_child(_ShuffleOfFiles(table.starts, Shuffle(shuffle), count > 1))
        super().__init__(Sampled(check.subject, table, chosen, Workers()))


class TFRecordDataset(Dataset):
    """The examples in TFRecord files. Without a schema, each feature is a vector of its own type.

    Shards get whole files in turn, or with `shard_equal_rows` equal runs of rows.
    """

    def __init__(
        self,
        dataset_files: Files,
        schema: Schema | FileName | None = None,
        columns_list: Sequence[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        shard_equal_rows: bool = False,
        cache: Any = None,
    ) -> None:
        from mindspore.dataset.engine import _tfrecords  # noqa: PLC0415 (protobuf is slow to import)

        check = Check(self)
        paths, (count, shard) = matching(check, dataset_files), check.shards(num_shards, shard_id)
        if schema is None:
            records = itertools.chain.from_iterable(map(_tfrecords.records, paths))
            if (first := next(records, None)) is None:
                raise RuntimeError(f"TFRecordDataset: {paths[0]} is empty; expected examples.")
            columns, source = _tfrecords.columns_of(first), first.place
        else:
            schema = Schema._of(schema)
            columns, source = schema.columns, "the schema"
            num_samples = num_samples or schema.num_rows
        names = check.names("columns_list", columns_list) if columns_list else list(columns)
        if not names or not columns.keys() >= set(names):
            check.fail(
                "columns_list", names, f"some of {list(columns)}, as in {source}", RuntimeError
            )
        if not shard_equal_rows:
            if len(paths) < count:
                expected = f"a file for each of {count} shards, or 'shard_equal_rows'"
                check.fail("dataset_files", paths, expected, RuntimeError)
            paths, count, shard = paths[shard::count], 1, 0
        convert = functools.partial(_tfrecords.row, {name: columns[name] for name in names})
        form = Format(names, _tfrecords.records, convert)
        super().__init__(FileRows(check, paths, form, num_samples, shuffle, (count, shard)))
