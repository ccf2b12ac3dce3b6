"""Sources of labelled images."""

import functools
import importlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array, blaming
from mindspore.dataset.engine import _annotations, _image_files
from mindspore.dataset.engine._files import FileName
from mindspore.dataset.engine._indexed import ArrayTable, MappableDataset, Sampled
from mindspore.dataset.engine._workers import Workers
from mindspore.dataset.engine.samplers import BuiltinSampler, choose_sampler


class _SmallImages(MappableDataset):
    """A dataset that fits in memory. `usage` is "train", "test", or by default "all"."""

    _columns: ClassVar[Sequence[str]] = ("image", "label")
    _files: ClassVar[Mapping[str, str]]

    def __init__(
        self,
        dataset_dir: FileName,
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


class KMnistDataset(MnistDataset):
    """Kuzushiji-MNIST, whose files have the names and the format of MNIST's."""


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


class _ListedImages(MappableDataset):
    """Images in files of their own. A column of them holds the file's bytes, or decoded RGB."""

    def __init__(
        self,
        listed: Callable[[], _image_files.ImageFiles],
        sampler: BuiltinSampler,
        num_parallel_workers: int | None,
        decode: bool,
        extra_metadata: bool = False,
    ) -> None:
        check = Check(self)
        workers = Workers.for_built_in(check.workers(num_parallel_workers))
        check.instance("decode", decode, bool)
        with blaming(check.subject):
            table = listed()
        if extra_metadata:
            _annotations.add_file_names(table)
        if decode:  # OpenCV loads only for those who need it.
            table.decode = importlib.import_module("mindspore.dataset.vision.c_transforms").Decode()
        super().__init__(Sampled(check.subject, table, sampler, workers))


def _class_indexing(check: Check, given: Any) -> dict[str, int]:
    entries = check.instance("class_indexing", given or {}, dict).items()
    return {
        name: check.integer("class_indexing", label, -(2**31), 2**31 - 1) for name, label in entries
    }


class ImageFolderDataset(_ListedImages):
    """A subfolder of files for each class: `image`, and `label` int32.

    Labels number the subfolders in order of name, unless `class_indexing` picks and numbers them.
    """

    def __init__(
        self,
        dataset_dir: FileName,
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
        chosen = choose_sampler(check, sampler, num_samples, shuffle, num_shards, shard_id)
        root, wanted = (
            check.folder("dataset_dir", dataset_dir),
            _class_indexing(check, class_indexing),
        )
        endings = check.sequence("extensions", extensions or [])
        listed = functools.partial(_image_files.image_folder, root, endings, wanted)
        super().__init__(listed, chosen, num_parallel_workers, decode)


class ManifestDataset(_ListedImages):
    """A JSON object on each line for an image: `image`, and `label`, a vector if it has several."""

    def __init__(
        self,
        dataset_file: FileName,
        usage: str = "train",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        class_indexing: Mapping[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        check = Check(self)
        chosen = choose_sampler(check, sampler, num_samples, shuffle, num_shards, shard_id)
        path, wanted = (
            check.file("dataset_file", dataset_file),
            _class_indexing(check, class_indexing),
        )
        usage = check.choice("usage", str(usage).lower(), _annotations.USAGES)
        listed = functools.partial(_annotations.manifest, path, usage, wanted)
        super().__init__(listed, chosen, num_parallel_workers, decode)


class CocoDataset(_ListedImages):
    """`image`, and the task's columns, with a row for each object. A box is (x, y, width, height).

    `extra_metadata` adds the column `_meta-filename`, which iterators give once it is renamed.
    """

    def __init__(
        self,
        dataset_dir: FileName,
        annotation_file: FileName,
        task: str = "Detection",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        extra_metadata: bool = False,
    ) -> None:
        check = Check(self)
        chosen = choose_sampler(check, sampler, num_samples, shuffle, num_shards, shard_id)
        root, path = (
            check.folder("dataset_dir", dataset_dir),
            check.file("annotation_file", annotation_file),
        )
        task = check.choice("task", task, _annotations.COCO_COLUMNS)
        listed = functools.partial(_annotations.coco, root, path, task)
        super().__init__(listed, chosen, num_parallel_workers, decode, extra_metadata)


class VOCDataset(_ListedImages):
    """Pascal VOC: `image` and `target`; or `image`, `bbox`, `label`, `difficult` and `truncate`.

    `usage` names a list in `ImageSets`. Boxes and `extra_metadata` are as in `CocoDataset`.
    """

    def __init__(
        self,
        dataset_dir: FileName,
        task: str = "Segmentation",
        usage: str = "train",
        class_indexing: Mapping[str, int] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        extra_metadata: bool = False,
    ) -> None:
        check = Check(self)
        chosen = choose_sampler(check, sampler, num_samples, shuffle, num_shards, shard_id)
        root, wanted = (
            check.folder("dataset_dir", dataset_dir),
            _class_indexing(check, class_indexing),
        )
        if check.choice("task", task, ("Segmentation", "Detection")) != "Detection" and wanted:
            check.fail("class_indexing", class_indexing, "none for segmentation")
        listed = functools.partial(_annotations.voc, root, task, usage, wanted)
        super().__init__(listed, chosen, num_parallel_workers, decode, extra_metadata)
