"""The stage that transforms columns, a chunk of rows at a time."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from mindspore.dataset._rows import Column, Row, as_arrays, blaming, check_width
from mindspore.dataset.engine._epoch import Epoch, Rows, Stage
from mindspore.dataset.engine._stages import OneToOne
from mindspore.dataset.engine._workers import Workers
from mindspore.dataset.transforms._base import apply_to_chunk

_T = TypeVar("_T")

_CHUNK_ROWS = 128
_CHUNK_BYTES = 128 << 10  # Few, since decoding and resizing can make a row 200 times larger.


class Rewrite:
    """Which columns a function takes, and where its results go.

    As many results as arguments take their places. Otherwise they come before the other columns.
    """

    def __init__(self, subject: str, source: Stage, inputs: list[str], outputs: list[str]) -> None:
        self.outputs = outputs
        self._taken = source.positions(subject, inputs)
        width = len(source.columns)
        results = range(width, width + len(outputs))
        if len(inputs) == len(outputs):
            replaced = dict(zip(self._taken, results, strict=True))
            self._layout = [replaced.get(i, i) for i in range(width)]
        else:
            self._layout = [*results, *(i for i in range(width) if i not in self._taken)]
        self.columns = self.merge(source.columns, outputs)
        if len(set(self.columns)) < len(self.columns):
            raise RuntimeError(f"{subject}: it gives {self.columns}; expected different names.")

    def arguments(self, columns: Sequence[_T]) -> list[_T]:
        return [columns[i] for i in self._taken]

    def merge(self, columns: Sequence[_T], results: Sequence[_T]) -> list[_T]:
        both = [*columns, *results]
        return [both[i] for i in self._layout]


def _chunks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """They start small, so that the first row comes soon. Their sizes depend on the data alone."""
    size = 1
    while chunk := list(itertools.islice(rows, size)):
        yield chunk
        fitting = _CHUNK_BYTES // (1 + sum(value.nbytes for value in chunk[0]))
        size = max(1, min(2 * size, fitting, _CHUNK_ROWS))


class Map(OneToOne):
    def __init__(
        self,
        source: Stage,
        operations: Sequence[Callable[..., Any]],
        rewrite: Rewrite,
        workers: Workers,
    ) -> None:
        super().__init__(source, columns=rewrite.columns)
        self._operations, self._rewrite, self._workers = operations, rewrite, workers

    def rows(self, epoch: Epoch) -> Rows:
        chunks = _chunks(epoch.read(self.inputs[0]))
        yield from self._workers.rows(self._transform, chunks, epoch.transform_seeds(self.depth))

    def _transform(self, chunk: list[Row]) -> list[Row]:
        columns: Sequence[Column] = list(zip(*chunk, strict=True))
        values = self._rewrite.arguments(columns)
        with blaming("map"):
            for operation in self._operations:
                values = apply_to_chunk(operation, values)
            check_width(values, self._rewrite.outputs)
            values = list(map(as_arrays, values))
        return list(zip(*self._rewrite.merge(columns, values), strict=True))
