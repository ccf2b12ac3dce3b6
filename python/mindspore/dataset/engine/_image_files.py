"""The files of the image datasets: MNIST's, CIFAR's, and folders of pictures."""

import gzip
import math
import os
import re
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mindspore._reading import Reading
from mindspore.dataset._rows import Array, FileBytes, Row
from mindspore.dataset.engine._indexed import Table
from mindspore.dataset.engine.samplers import Population
from porcini._caller import warn

_IDX_UNSIGNED_BYTES = 0x800
_CIFAR_PLANES = (3, 32, 32)
_IMAGE_SUFFIX = re.compile(r"\.(jpe?g|jp2|png|bmp|gif|tiff?|webp|p[bgp]m)$", re.IGNORECASE)
_IMAGE_STARTS = (b"\xff\xd8\xff", b"\x89PNG", b"BM", b"GIF8", b"II*\0", b"MM\0*")


def _matching(subject: str, folder: Path, patterns: Sequence[str]) -> list[Path]:
    if not (paths := sorted(path for pattern in patterns for path in folder.glob(pattern))):
        raise RuntimeError(f"{subject}: {folder} has no data; expected {' or '.join(patterns)}.")
    return paths


def _read_idx(path: Path, rank: int) -> Array:
    header, magic = struct.Struct(f">{1 + rank}I"), _IDX_UNSIGNED_BYTES + rank
    with Reading(path), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        found, *shape = header.unpack(file.read(header.size).ljust(header.size, b"\0"))
        if found != magic:
            raise ValueError(f"it starts with {found:#x}; expected {magic:#x}")
        # In pieces, so that neither the header nor the compression can claim memory on its own.
        data, size = bytearray(), math.prod(shape)
        while len(data) <= size and (piece := file.read(1 << 20)):
            data += piece
        if len(data) != size or not size:
            held = len(data) if len(data) <= size else f"over {size}"
            raise ValueError(f"it holds {held} values; expected the shape {shape}, and not empty")
    return np.frombuffer(data, np.uint8).reshape(shape)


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
        images.append(_read_idx(path, 3))
        labels.append(_read_idx(label_path, 1))
        if len(labels[-1]) != len(images[-1]):
            raise RuntimeError(
                f"{subject}: {label_path} has {len(labels[-1])} labels; expected {len(images[-1])}."
            )
        if (shape := images[-1].shape[1:]) != (expected := images[0].shape[1:]):
            raise RuntimeError(f"{subject}: {path} has images of {shape}; expected {expected}.")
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


def numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: label for label, name in enumerate(sorted(set(names)))}


def is_image(path: str) -> bool:
    if _IMAGE_SUFFIX.search(path):
        return True
    with open(path, "rb") as file:
        return file.read(4).startswith(_IMAGE_STARTS)


class ImageFiles(Table):
    """Rows of arrays, and of paths, which stand for their files' bytes or what `decode` gives."""

    decode: Callable[[Array], Array] | None = None

    def __init__(
        self,
        source: Path,
        columns: Sequence[str],
        entries: Sequence[Any],
        classes: Mapping[str, Any],
    ) -> None:
        if not entries:
            raise RuntimeError(
                f"{source} has no images; expected some with a class or an annotation."
            )
        self.columns, self.entries, self.classes = columns, entries, classes

    def population(self) -> Population:
        labelled = self.columns[1] == "label"
        return Population(len(self.entries), self._labels if labelled else None)

    def _labels(self, name: str) -> Array:
        return np.array([entry[1].flat[0] for entry in self.entries])

    def row(self, index: int) -> Row:
        return tuple(
            [self._file(x) if isinstance(x, str) else x.copy() for x in self.entries[index]]
        )

    def _file(self, path: str) -> Array:
        with Reading(path):
            data = FileBytes.read(path)
        return self.decode(data) if self.decode else data


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    shown = (each for each in os.scandir(folder) if not each.name.startswith((".", "__MACOSX")))
    return sorted(shown, key=lambda each: each.name)


def image_folder(root: Path, extensions: Sequence[str], wanted: Mapping[str, int]) -> ImageFiles:
    """The files in each subfolder of `root`, labelled by the subfolder."""
    names = [each.name for each in _visible(root) if each.is_dir()]
    classes = wanted or numbered(names)
    labels = {name: np.array(classes[name], np.int32) for name in names if name in classes}
    endings = tuple(each.lower() for each in extensions) or ("",)
    entries = [
        (each.path, label)
        for name, label in labels.items()
        for each in _visible(root / name)
        if each.name.lower().endswith(endings) and each.is_file()
    ]
    strays = set() if extensions else {path for path, _ in entries if not is_image(path)}
    if 0 < len(strays) < len(entries):  # Where there are no images at all, these are the data.
        warn(f"ImageFolderDataset: skipped {len(strays)} non-images, such as {min(strays)}.")
        entries = [entry for entry in entries if entry[0] not in strays]
    return ImageFiles(root, ("image", "label"), entries, classes)
