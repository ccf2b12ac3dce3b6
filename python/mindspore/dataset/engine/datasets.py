"""`Dataset`, whose methods check their arguments and add a stage to a pipeline."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from mindspore._unimplemented import refusal
from mindspore.common._queues import TransferDataset
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import HIDDEN, Array, Row
from mindspore.dataset.engine import _saving, _stages
from mindspore.dataset.engine._batching import Batch, BatchInfo, Buckets, Padding
from mindspore.dataset.engine._epoch import Epoch, Stage
from mindspore.dataset.engine._mapping import Map, Rewrite
from mindspore.dataset.engine._workers import Workers
from mindspore.dataset.engine.iterators import DictIterator, TupleIterator
from mindspore.dataset.engine.samplers import DistributedSampler
from mindspore.dataset.transforms._base import is_built_in
from mindspore.mindrecord import FileWriter

_T = TypeVar("_T")
Names = str | Sequence[str]


def _part_sizes(sizes: Sequence[float], total: int) -> list[int]:
    """Counts of rows, from counts or from fractions. The first part makes up for rounding."""
    check = Check("split")
    if all(isinstance(size, int) for size in check.sequence("sizes", sizes)):
        counts = [check.integer("sizes", size, 1) for size in sizes]
    else:
        fractions = [check.number("sizes", size, 0, 1) for size in sizes]
        if not math.isclose(sum(fractions), 1, abs_tol=1e-5):
            check.fail("sizes", sizes, "fractions that add up to 1")
        counts = [round(fraction * total) for fraction in fractions]
        counts[0] += total - sum(counts)
    if sum(counts) != total or min(counts, default=0) < 1:
        check.fail("sizes", sizes, f"parts of a row or more, {total} rows in all", RuntimeError)
    return counts


def _paddings(check: Check, pad_info: Any, columns: Sequence[str]) -> dict[str, Padding]:
    paddings: dict[str, Padding] = {}
    if pad_info is not None:
        given = check.instance("pad_info", pad_info, dict) or dict.fromkeys(columns)
        for name, padding in given.items():
            shape, fill = check.sequence("pad_info", padding or (None, None), 2)
            paddings[name] = shape, fill
    return paddings


def _stages_of(subject: str, datasets: Any) -> list[Stage]:
    given = datasets if isinstance(datasets, list | tuple) else [datasets]
    return [Check(subject).instance("datasets", each, Dataset)._stage for each in given]


def zip(datasets: Sequence["Dataset"]) -> "Dataset":
    """The columns of several datasets side by side, for as long as all have rows."""
    if not (stages := _stages_of("zip", datasets)):
        Check("zip").fail("datasets", datasets, "at least one dataset")
    return Dataset(_stages.Zip(*stages))


class Dataset:
    """Rows with named columns. A method returns a new dataset; only iterators read the rows."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._iterators = itertools.count()

    # Changing the columns

    def map(
        self,
        operations: Callable[..., Any] | Sequence[Callable[..., Any]],
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        column_order: Names | None = None,
        num_parallel_workers: int | None = None,
        python_multiprocessing: bool = False,
        cache: Any = None,
        callbacks: Any = None,
        max_rowsize: int = 16,
        offload: bool | None = None,
    ) -> "Dataset":
        """Passes `input_columns`, by default the first column, through each operation in turn."""
        check = Check("map")
        check.unimplemented(callbacks=callbacks)
        functions = check.functions("operations", operations)
        count = check.workers(num_parallel_workers)
        if all(map(is_built_in, functions)):
            workers = Workers.for_built_in(count)
        else:
            workers = Workers.for_users_code(count, python_multiprocessing)
        rewrite = self._rewrite(check, input_columns or self._stage.columns[0], output_columns)
        return Dataset(Map(self._stage, functions, rewrite, workers))._ordered(column_order)

    def _rewrite(self, check: Check, inputs: Names, outputs: Names | None) -> Rewrite:
        taken = check.names("input_columns", inputs)
        given = check.names("output_columns", outputs or taken)
        return Rewrite(check.subject, self._stage, taken, given)

    def _ordered(self, columns: Names | None) -> "Dataset":
        return self if columns is None else self.project(columns)

    def project(self, columns: Names) -> "Dataset":
        """Only these columns, in this order."""
        names = Check("project").names("columns", columns)
        return Dataset(_stages.Project(self._stage, self._stage.positions("project", names), names))

    def rename(self, input_columns: Names, output_columns: Names) -> "Dataset":
        check = Check("rename")
        names = self._rewrite(check, input_columns, output_columns).columns
        if len(names) != len(self._stage.columns):
            check.fail("output_columns", output_columns, f"a name for each of {input_columns}")
        return Dataset(_stages.Project(self._stage, range(len(names)), names))

    def zip(self, datasets: "Dataset | Sequence[Dataset]") -> "Dataset":
        """These columns, then those of `datasets`, for as long as all have rows."""
        return Dataset(_stages.Zip(self._stage, *_stages_of("zip", datasets)))

    # Changing the rows

    def batch(
        self,
        batch_size: int | Callable[[BatchInfo], int],
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        per_batch_map: Callable[..., Any] | None = None,
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        column_order: Names | None = None,
        pad_info: Mapping[str, Padding | None] | None = None,
        python_multiprocessing: bool = False,
        max_rowsize: int = 16,
    ) -> "Dataset":
        """Stacks consecutive rows along a new first axis.

        Before that, `per_batch_map` gets a list for each input column and a `BatchInfo`, and
        returns a list for each output column. `pad_info` gives columns a shape and a value to pad
        with; if empty, all are padded with zeros to the largest shape in the batch.
        """
        check = Check("batch")
        size = batch_size if callable(batch_size) else check.integer("batch_size", batch_size, 1)
        drop = check.instance("drop_remainder", drop_remainder, bool)
        count = check.workers(num_parallel_workers)
        per_batch, workers, columns = None, Workers(), self._stage.columns
        if per_batch_map is not None:
            rewrite = self._rewrite(check, input_columns or columns, output_columns)
            per_batch = check.function("per_batch_map", per_batch_map), rewrite
            workers = Workers.for_users_code(count, python_multiprocessing)
            columns = rewrite.columns
        paddings = _paddings(check, pad_info, columns)
        stage = Batch(self._stage, size, drop, per_batch, paddings, workers)
        return Dataset(stage)._ordered(column_order)

    def bucket_batch_by_length(
        self,
        column_names: Names,
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        element_length_function: Callable[..., int] | None = None,
        pad_info: Mapping[str, Padding | None] | None = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> "Dataset":
        """Batches rows of like length: a function of `column_names`, by default `len` of one.

        Each boundary starts a bucket. Columns are padded to the largest shape in the batch, or as
        `pad_info` says; `pad_to_bucket_boundary` makes a None there the bucket's longest length.
        """
        check = Check("bucket_batch_by_length")
        positions = self._stage.positions(check.subject, check.names("column_names", column_names))
        if element_length_function is None and len(positions) > 1:
            check.fail("column_names", column_names, "one, or an 'element_length_function'")
        length = check.function("element_length_function", element_length_function or len)
        given = check.sequence("bucket_boundaries", bucket_boundaries)
        boundaries = [check.integer("bucket_boundaries", each, 1) for each in given]
        if not boundaries or boundaries != sorted(set(boundaries)):
            check.fail("bucket_boundaries", boundaries, "one or more, in rising order")
        sizes = check.sequence("bucket_batch_sizes", bucket_batch_sizes, len(boundaries) + 1)
        stage = Buckets(
            self._stage,
            lambda row: length(*(row[i] for i in positions)),
            boundaries,
            [check.integer("bucket_batch_sizes", size, 1) for size in sizes],
            _paddings(check, pad_info, []),
            check.instance("pad_to_bucket_boundary", pad_to_bucket_boundary, bool),
            check.instance("drop_remainder", drop_remainder, bool),
        )
        return Dataset(stage)

    def shuffle(self, buffer_size: int) -> "Dataset":
        """Draws each row at random from a buffer of the next `buffer_size` rows."""
        size = Check("shuffle").integer("buffer_size", buffer_size, 1)
        return Dataset(_stages.Shuffle(self._stage, size))

    def repeat(self, count: int | None = None) -> "Dataset":
        """The rows `count` times over, shuffled anew each time. None and -1 mean for ever."""
        times = -1 if count in (None, -1) else Check("repeat").integer("count", count, 1)
        return Dataset(_stages.Repeat(self._stage, times))

    def take(self, count: int = -1) -> "Dataset":
        stop = None if count == -1 else Check("take").integer("count", count, 1)
        return Dataset(_stages.Slice(self._stage, 0, stop))

    def skip(self, count: int) -> "Dataset":
        return Dataset(_stages.Slice(self._stage, Check("skip").integer("count", count), None))

    def filter(
        self,
        predicate: Callable[..., Any],
        input_columns: Names | None = None,
        num_parallel_workers: int | None = None,
    ) -> "Dataset":
        """The rows for whose `input_columns`, by default all, `predicate` is true."""
        check = Check("filter")
        names = check.names("input_columns", input_columns or self._stage.columns)
        return Dataset(_stages.Filter(self._stage, check.function("predicate", predicate), names))

    def concat(self, datasets: "Dataset | Sequence[Dataset]") -> "Dataset":
        return Dataset(_stages.Concat(self._stage, *_stages_of("concat", datasets)))

    __add__ = concat

    def split(self, sizes: Sequence[float], randomize: bool = True) -> tuple["Dataset", ...]:
        """Parts with these numbers or fractions of the rows. They never share a row."""
        total, fixed = self.get_dataset_size(), Epoch.first()
        ends = np.cumsum(_part_sizes(sizes, total))
        indices = np.arange(total)
        if Check("split").instance("randomize", randomize, bool):
            fixed.shard_order().shuffle(indices)
        return tuple(self._part(part, fixed) for part in np.split(indices, ends[:-1]))

    def _part(self, indices: Array, fixed: Epoch) -> "Dataset":
        return Dataset(_stages.Part(self._stage, indices, fixed))

    def use_sampler(self, new_sampler: Any) -> None:
        """Shards the result of `concat`, which is how padding rows are spread over devices."""
        check = Check("use_sampler")
        whole = self._stage.inputs[0] if isinstance(self._stage, _stages.Share) else self._stage
        if not isinstance(whole, _stages.Concat):
            refusal("use_sampler on a dataset that is not a source with indices")()
        sampler = check.instance("new_sampler", new_sampler, DistributedSampler)
        if sampler.shuffle or sampler.num_samples:
            check.fail("new_sampler", sampler, "one without 'shuffle' and 'num_samples'")
        self._stage = _stages.Share(whole, sampler.num_shards, sampler.shard_id)

    def apply(self, apply_func: Callable[["Dataset"], "Dataset"]) -> "Dataset":
        check = Check("apply")
        return check.instance("the result", check.function("apply_func", apply_func)(self), Dataset)

    # Reading

    @property
    def _output(self) -> Stage:
        shown = [name for name in self._stage.columns if not name.startswith(HIDDEN)]
        return self._stage if shown == self._stage.columns else self.project(shown)._stage

    def create_tuple_iterator(
        self,
        columns: Names | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = True,
    ) -> TupleIterator:
        first = Epoch.first(next(self._iterators))
        return TupleIterator(self._ordered(columns)._output, first, num_epochs, output_numpy)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False
    ) -> DictIterator:
        first = Epoch.first(next(self._iterators))
        return DictIterator(self._output, first, num_epochs, output_numpy)

    def __iter__(self) -> TupleIterator:
        return self.create_tuple_iterator(num_epochs=1)

    def save(self, file_name: str, num_files: int = 1, file_type: str = "mindrecord") -> None:
        """Writes the rows as MindRecord, whose types they are widened to. uint8 becomes bytes."""
        Check("save").choice("file_type", file_type, ["mindrecord"])
        with Epoch.first().reading(self._output) as rows:
            _saving.save(FileWriter(file_name, num_files), self.get_col_names(), rows)

    def reset(self) -> None:
        """Does nothing: a dataset has no position, only its iterators do."""

    # Asking about it

    def get_dataset_size(self) -> int:
        """The rows in an epoch, or -1 if they never end. Some pipelines run once to count them."""
        return self._stage.size()

    def get_col_names(self) -> list[str]:
        return list(self._output.columns)

    @functools.cached_property
    def _first_row(self) -> Row:
        with Epoch.first().reading(self._output) as rows:
            return next(rows, ())

    def output_shapes(self) -> list[list[int]]:
        """Those of the first row."""
        return [list(value.shape) for value in self._first_row]

    def output_types(self) -> list[np.dtype[Any]]:
        """Those of the first row."""
        return [value.dtype for value in self._first_row]

    def _upstream(self, kind: type[_T]) -> Iterable[_T]:
        return (stage for stage in self._stage.lineage() if isinstance(stage, kind))

    def get_batch_size(self) -> int:
        """That of the last `batch`: 1 without one, and -1 if it is a function."""
        size = next((stage.batch_size for stage in self._upstream(Batch)), 1)
        return -1 if callable(size) else size

    def get_repeat_count(self) -> int:
        return next((stage.count for stage in self._upstream(_stages.Repeat)), 1)

    def get_class_indexing(self) -> dict[str, Any]:
        """The label of each class name, where the source has names."""
        *_, source = self._stage.lineage()
        return dict(getattr(source, "classes", {}))

    def num_classes(self) -> int | None:
        return len(self.get_class_indexing()) or None

    def set_dynamic_columns(self, columns: Any = None) -> None:
        """It has no effect: any column may change its shape, and a graph is compiled for each."""
        if not isinstance(columns, dict):
            raise TypeError(f"set_dynamic_columns: 'columns' is {columns!r}; expected a dict.")

    def device_que(
        self, send_epoch_end: bool = True, create_data_info_queue: bool = False
    ) -> TransferDataset:
        """A queue of its batches, which `ops.GetNext` reads by its name."""
        return TransferDataset(self)

    to_device = device_que

    dynamic_min_max_shapes = refusal("Dataset.dynamic_min_max_shapes")
    flat_map = refusal("Dataset.flat_map")
    sync_update = refusal("Dataset.sync_update")
    sync_wait = refusal("Dataset.sync_wait")
    to_json = refusal("Dataset.to_json")
