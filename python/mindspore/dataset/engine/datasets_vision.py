"""Sources of labelled images."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.engine import _image_files
from mindspore.dataset.engine._indexed import ArrayTable, MappableDataset, Sampled
from mindspore.dataset.engine._workers import Workers
from mindspore.dataset.engine.samplers import choose_sampler


class _SmallImages(MappableDataset):
    """A dataset that fits in memory. `usage` is "train", "test", or by default "all"."""

    _columns: ClassVar[Sequence[str]] = ("image", "label")
    _files: ClassVar[Mapping[str, str]]

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        check = Check(self)
        check.unimplemented(cache=cache)
        check.workers(num_parallel_workers)
        folder = check.folder("dataset_dir", dataset_dir)
        usage = check.choice("usage", usage or "all", [*self._files, "all"])
        files = [name for part, name in self._files.items() if usage in (part, "all")]
        table = ArrayTable(self._columns, lambda: self._read(folder, files), labelled=True)
        chosen = choose_sampler(check, sampler, num_samples, shuffle, num_shards, shard_id)
        super().__init__(Sampled(check.subject, table, chosen, Workers()))

    @classmethod
    def _read(cls, folder: Path, files: Sequence[str]) -> list[Array]:
        raise NotImplementedError


class MnistDataset(_SmallImages):
    """MNIST's IDX files: `image` (28, 28, 1) uint8, and `label` uint32."""

    _files: ClassVar = {"train": "train", "test": "t10k"}

    @classmethod
    def _read(cls, folder: Path, files: Sequence[str]) -> list[Array]:
        return _image_files.read_mnist(cls.__name__, folder, files)


class FashionMnistDataset(MnistDataset):
    """Fashion-MNIST, whose files have the names and the format of MNIST's."""


class Cifar10Dataset(_SmallImages):
    """The binary version of CIFAR-10: `image` (32, 32, 3) uint8, and `label` uint32."""

    _files: ClassVar = {"train": "data_batch*.bin", "test": "test_batch*.bin"}

    @classmethod
    def _read(cls, folder: Path, files: Sequence[str]) -> list[Array]:
        return _image_files.read_cifar(cls.__name__, folder, files, len(cls._columns) - 1)


class Cifar100Dataset(Cifar10Dataset):
    """The binary version of CIFAR-100: `image`, `coarse_label` and `fine_label`."""

    _columns = ("image", "coarse_label", "fine_label")
    _files: ClassVar = {"train": "train*.bin", "test": "test*.bin"}


class ImageFolderDataset(MappableDataset):
    """A subfolder of files for each class: `image`, the file's bytes or RGB, and `label` int32.

    Labels number the subfolders in order of name, unless `class_indexing` picks and numbers them.
    """

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        extensions: Sequence[str] | None = None,
        class_indexing: Mapping[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        check = Check(self)
        check.unimplemented(cache=cache)
        chosen = choose_sampler(check, sampler, num_samples, shuffle, num_shards, shard_id)
        workers = Workers.for_built_in(check.workers(num_parallel_workers))
        table = _image_files.ImageFolder(
            check.folder("dataset_dir", dataset_dir),
            check.sequence("extensions", extensions or []),
            check.instance("class_indexing", class_indexing or {}, dict),
            check.instance("decode", decode, bool),
        )
        super().__init__(Sampled(check.subject, table, chosen, workers))
