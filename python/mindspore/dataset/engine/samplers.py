"""Samplers, which choose the rows of a source for each epoch, and their order."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array, blaming
from mindspore.dataset.engine._epoch import Epoch


@dataclasses.dataclass(frozen=True)
class Population:
    """What a sampler draws from. Only some sources know their rows' labels without reading them."""

    size: int
    labels: Callable[[str], Array] | None = None  # Given the name of their column.
    shards_in_runs: bool = False
    takes_lists: bool = False  # A list from a user's sampler is then one key, of any meaning.

    def subset(self, rows: Array) -> "Population":
        labels = self.labels
        return Population(
            len(rows), labels and (lambda name: labels(name)[rows]), self.shards_in_runs
        )


class BuiltinSampler:
    """Draws up to `num_samples` rows, from those that its child sampler drew if it has one."""

    child_sampler: "BuiltinSampler | None" = None
    num_samples: int | None = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = Check(self).count("num_samples", num_samples)

    def add_child(self, sampler: "BuiltinSampler") -> None:
        self.child_sampler = Check(self).instance("sampler", sampler, BuiltinSampler)

    def get_child(self) -> "BuiltinSampler | None":
        return self.child_sampler

    def get_num_samples(self) -> int | None:
        return self.num_samples

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        raise NotImplementedError

    def _indices(self, rows: Population, epoch: Epoch) -> Array:
        if self.child_sampler is None:
            return self._checked(rows, epoch)
        pool = self.child_sampler._indices(rows, epoch.repetition(1))
        return pool[self._checked(rows.subset(pool), epoch)]

    def _checked(self, rows: Population, epoch: Epoch) -> Array:
        indices, size = self._draw(rows, epoch)[: self.num_samples or None], rows.size
        if indices.ndim > 1 and rows.takes_lists:
            return indices
        if len(outside := indices[(indices < 0) | (indices >= size)]):
            raise RuntimeError(
                f"{type(self).__name__}: it gave the index {outside[0]}; expected 0 to {size - 1}."
            )
        return indices.ravel()


class Sampler(BuiltinSampler):
    """The base of a user's sampler, whose `__iter__` yields indices below `dataset_size`."""

    dataset_size = 0

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__.")

    def reset(self) -> None:
        """Called after the indices of each epoch have been drawn."""

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        self.dataset_size = rows.size
        self.num_samples = self.num_samples or rows.size
        with blaming(type(self).__name__):
            indices = np.array(list(itertools.islice(self, self.num_samples)), np.int64)
            self.reset()
        return indices


class IterSampler(BuiltinSampler):
    """The indices that any iterable yields."""

    def __init__(self, sampler: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        # What can be read only once is kept, since every epoch needs it.
        once = isinstance(sampler, Iterator) and not hasattr(sampler, "__len__")
        self.sampler = list(itertools.islice(sampler, self.num_samples)) if once else sampler

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        with blaming(type(self.sampler).__name__):
            return np.array(list(itertools.islice(self.sampler, self.num_samples)), np.int64)


class SequentialSampler(BuiltinSampler):
    """The rows in order, from `start_index`."""

    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.start_index = Check(self).count("start_index", start_index) or 0

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        return np.arange(self.start_index, rows.size)


class RandomSampler(BuiltinSampler):
    """The rows in a random order. With `replacement`, a row may come again."""

    def __init__(self, replacement: bool = False, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.replacement = Check(self).instance("replacement", replacement, bool)

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        return epoch.order(0).choice(rows.size, rows.size, replace=self.replacement)


class DistributedSampler(BuiltinSampler):
    """Deals the rows out to `num_shards` shards in turn, or those of MindRecord files in runs.

    By default the deal wraps round until all shards are equal. With an `offset`, it starts at that
    shard and gives out each row once.
    """

    def __init__(
        self,
        num_shards: int,
        shard_id: int,
        shuffle: bool = True,
        num_samples: int | None = None,
        offset: int = -1,
    ) -> None:
        super().__init__(num_samples)
        check = Check(self)
        self.num_shards, self.shard_id = check.shards(num_shards, shard_id)
        self.shuffle = check.instance("shuffle", shuffle, bool)
        self.offset = check.integer("offset", offset, -1, self.num_shards)

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        order = epoch.shard_order().permutation(rows.size) if self.shuffle else np.arange(rows.size)
        if self.offset < 0:
            order = np.resize(order, rows.size + -rows.size % self.num_shards)
        turn = (self.shard_id - max(self.offset, 0)) % self.num_shards
        if rows.shards_in_runs:
            return np.array_split(order, self.num_shards)[turn]
        return order[turn :: self.num_shards]


class SubsetSampler(BuiltinSampler):
    """The rows at `indices`, in that order."""

    def __init__(self, indices: Iterable[int] | int, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        given = indices if isinstance(indices, Iterable) else [indices]
        self.indices = np.array(list(given))
        if self.indices.size and (self.indices.dtype.kind not in "iu" or self.indices.ndim > 1):
            Check(self).fail("indices", indices, "a list of ints", TypeError)

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        return self.indices.astype(np.int64)


class SubsetRandomSampler(SubsetSampler):
    """The rows at `indices`, in random order."""

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        return epoch.order(0).permutation(super()._draw(rows, epoch))


class WeightedRandomSampler(BuiltinSampler):
    """Draws row i with a probability in proportion to `weights[i]`."""

    def __init__(
        self, weights: Sequence[float], num_samples: int | None = None, replacement: bool = True
    ) -> None:
        super().__init__(num_samples)
        check = Check(self)
        self.replacement = check.instance("replacement", replacement, bool)
        self.weights = np.array([check.number("weights", each, 0) for each in np.ravel(weights)])
        if not self.weights.any():
            check.fail("weights", weights, "at least one above 0")

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        count = rows.size if self.replacement else int(np.count_nonzero(self.weights))
        chances = self.weights / self.weights.sum()
        return epoch.order(0).choice(len(chances), count, self.replacement, chances)


class PKSampler(BuiltinSampler):
    """`num_val` rows of each class. A class with fewer rows repeats them."""

    def __init__(
        self,
        num_val: int,
        num_class: int | None = None,
        shuffle: bool = False,
        class_column: str = "label",
        num_samples: int | None = None,
    ) -> None:
        super().__init__(num_samples)
        check = Check(self)
        check.unimplemented(num_class=num_class)
        self.num_val = check.integer("num_val", num_val, 1)
        self.shuffle = check.instance("shuffle", shuffle, bool)
        self.class_column = check.instance("class_column", class_column, str)

    def _draw(self, rows: Population, epoch: Epoch) -> Array:
        if rows.labels is None:
            raise RuntimeError("PKSampler: the source has no classes; expected labelled images.")
        arrange: Callable[[Array], Array] = np.asarray
        if self.shuffle:
            arrange = epoch.order(0).permutation
        labels = rows.labels(self.class_column)
        classes = (np.flatnonzero(labels == label) for label in np.unique(labels))
        return arrange(np.concatenate([np.resize(arrange(each), self.num_val) for each in classes]))


def choose_sampler(
    check: Check, sampler: Any, num_samples: Any, shuffle: Any, num_shards: Any, shard_id: Any
) -> BuiltinSampler:
    """The sampler that a source's arguments ask for. Sources shuffle unless told not to."""
    check.count("num_samples", num_samples)
    if sampler is None:
        shuffle = shuffle is None or check.instance("shuffle", shuffle, bool)
        if num_shards is not None or shard_id is not None:
            return DistributedSampler(*check.shards(num_shards, shard_id), shuffle, num_samples)
        if shuffle:
            return RandomSampler(replacement=bool(num_samples), num_samples=num_samples)
        return SequentialSampler(num_samples=num_samples)
    if isinstance(sampler, BuiltinSampler):
        if (shuffle, num_shards, shard_id) != (None, None, None):
            expected = "no sampler beside 'shuffle', 'num_shards' or 'shard_id'"
            check.fail("sampler", sampler, expected, RuntimeError)
        if num_samples is not None:
            check.fail("num_samples", num_samples, "it as an argument of the sampler instead")
        return sampler
    if isinstance(sampler, int | list | tuple | np.ndarray):
        return SubsetSampler(sampler, num_samples)
    if isinstance(sampler, str) or not isinstance(sampler, Iterable):
        check.fail("sampler", sampler, "a sampler, or an iterable of indices", TypeError)
    return IterSampler(sampler, num_samples)
