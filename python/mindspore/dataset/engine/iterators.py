"""The iterators that programs read datasets through."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mindspore.common.tensor import Tensor
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.engine._epoch import Epoch, Stage
from mindspore.dataset.engine._workers import Prefetcher


class _Strings(np.ndarray[Any, np.dtype[np.str_]]):
    """Stands for a tensor of text, since a Tensor holds only numbers."""

    def asnumpy(self) -> Array:
        return np.asarray(self)


def _as_tensor(value: Array) -> Tensor | _Strings:
    if value.dtype.kind == "S":
        return np.asarray(np.char.decode(value, "utf-8")).view(_Strings)
    return Tensor(value)


def _as_numpy(value: Array) -> Array:
    return np.asarray(value, order="C")


class _Iterator(Iterator[Any]):
    """It stops at the end of each epoch. The next `for` over it reads the next epoch."""

    def __init__(self, stage: Stage, first: Epoch, num_epochs: int, output_numpy: bool) -> None:
        check = Check(self)
        if check.integer("num_epochs", num_epochs, -1) == 0:
            check.fail("num_epochs", num_epochs, "1 or more, or -1 for no limit")
        numpy = check.instance("output_numpy", output_numpy, bool)
        self._convert = _as_numpy if numpy else _as_tensor
        self._stage, self._first, self._limit = stage, first, num_epochs
        self._started = 0
        self._prefetcher: Prefetcher | None = None

    def get_col_names(self) -> list[str]:
        return list(self._stage.columns)

    def stop(self) -> None:
        """Ends the current epoch and its workers. Dropping the iterator does so too."""
        if self._prefetcher:
            self._prefetcher.close()
        self._prefetcher = None

    release = stop

    def _next_epoch(self) -> Prefetcher:
        if self._started == self._limit:
            raise RuntimeError(
                f"{type(self).__name__}: all {self._limit} epochs have been read; expected a "
                "larger 'num_epochs', or a new iterator."
            )
        self._started += 1
        return Prefetcher(self._stage, self._first.repetition(self._started - 1).detached())

    def _values(self) -> list[Any]:
        try:
            if self._prefetcher is None:
                self._prefetcher = self._next_epoch()
                self._prefetcher.start()
            if (row := self._prefetcher.get()) is None:
                raise StopIteration
        except BaseException:
            self.stop()
            raise
        return list(map(self._convert, row))


class TupleIterator(_Iterator):
    """Gives each row as a list, in the order of the columns."""

    def __next__(self) -> list[Any]:
        return self._values()


class DictIterator(_Iterator):
    """Gives each row as a dict by column name."""

    def __next__(self) -> dict[str, Any]:
        return dict(zip(self._stage.columns, self._values(), strict=True))

    get_next = __next__
