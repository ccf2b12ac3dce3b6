"""The files of the image datasets: MNIST's, CIFAR's, and folders of pictures."""

import gzip
import importlib
import math
import struct
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mindspore.dataset._rows import Array, FileBytes, Row
from mindspore.dataset.engine._indexed import Table
from mindspore.dataset.engine.samplers import Population

_IDX_UNSIGNED_BYTES = 0x800
_CIFAR_PLANES = (3, 32, 32)


def _matching(subject: str, folder: Path, patterns: Sequence[str]) -> list[Path]:
    if not (paths := sorted(path for pattern in patterns for path in folder.glob(pattern))):
        raise RuntimeError(f"{subject}: {folder} has no data; expected {' or '.join(patterns)}.")
    return paths


def _read_idx(subject: str, path: Path, rank: int) -> Array:
    header = struct.Struct(f">{1 + rank}I")
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        magic, *shape = header.unpack_from(data)
    except (OSError, EOFError, zlib.error, struct.error) as error:
        raise RuntimeError(f"{subject}: cannot read {path}: {error}") from error
    if magic != _IDX_UNSIGNED_BYTES + rank:
        raise RuntimeError(
            f"{subject}: {path} starts with {magic:#x}; expected {_IDX_UNSIGNED_BYTES + rank:#x}."
        )
    if len(data) != (expected := header.size + math.prod(shape)):
        raise RuntimeError(f"{subject}: {path} holds {len(data)} bytes; expected {expected}.")
    return np.frombuffer(data, np.uint8, offset=header.size).reshape(shape)


def read_mnist(subject: str, folder: Path, prefixes: Sequence[str]) -> list[Array]:
    """Images (N, H, W, 1) and labels. A file may be gzipped; one unpacked beside it comes first."""
    patterns = [f"{each}-images?idx3-ubyte{suffix}" for each in prefixes for suffix in ("", ".gz")]
    parts = {
        path.name.partition("-")[0]: path for path in _matching(subject, folder, patterns)[::-1]
    }
    images, labels = [], []
    for prefix, path in sorted(parts.items()):
        names = [f"{prefix}-labels?idx1-ubyte{suffix}" for suffix in ("", ".gz")]
        label_path = _matching(subject, folder, names)[0]
        images.append(_read_idx(subject, path, 3))
        labels.append(_read_idx(subject, label_path, 1))
        if len(labels[-1]) != len(images[-1]):
            raise RuntimeError(
                f"{subject}: {label_path} has {len(labels[-1])} labels; expected {len(images[-1])}."
            )
    return [np.concatenate(images)[..., None], np.concatenate(labels).astype(np.uint32)]


def read_cifar(subject: str, folder: Path, patterns: Sequence[str], labels: int) -> list[Array]:
    """Images (N, 32, 32, 3), and an array for each of the label bytes that open a record."""
    record = np.dtype([("labels", np.uint8, (labels,)), ("planes", np.uint8, _CIFAR_PLANES)])
    paths = _matching(subject, folder, patterns)
    for path in paths:
        if (size := path.stat().st_size) == 0 or size % record.itemsize:
            raise RuntimeError(
                f"{subject}: {path} holds {size} bytes; expected records of {record.itemsize}."
            )
    records = np.concatenate([np.fromfile(path, record) for path in paths])
    images = np.ascontiguousarray(records["planes"].transpose(0, 2, 3, 1))
    return [images, *records["labels"].T.astype(np.uint32)]


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


class ImageFolder(Table):
    """The files in each subfolder of `root`, labelled by the subfolder."""

    columns = ("image", "label")

    def __init__(
        self, root: Path, extensions: Sequence[str], classes: Mapping[str, int], decode: bool
    ) -> None:
        names = [path.name for path in _visible(root) if path.is_dir()]
        self.classes = classes or {name: label for label, name in enumerate(names)}
        endings = tuple(each.lower() for each in extensions) or ("",)
        self._paths = [
            path
            for name in names
            if name in self.classes
            for path in _visible(root / name)
            if path.name.lower().endswith(endings) and path.is_file()
        ]
        if not self._paths:
            raise RuntimeError(
                f"ImageFolderDataset: {root} has no images; expected a subfolder of them for "
                "each class."
            )
        self._labels = np.array([self.classes[path.parent.name] for path in self._paths], np.int32)
        self._decode = None
        if decode:  # OpenCV loads only for those who need it.
            self._decode = importlib.import_module("mindspore.dataset.vision.c_transforms").Decode()

    def population(self) -> Population:
        return Population(len(self._paths), lambda _: self._labels)

    def row(self, index: int) -> Row:
        data = FileBytes.read(self._paths[index])
        return self._decode(data) if self._decode else data, self._labels[index, ...].copy()
