"""Named tensors and strings, to and from NumPy's zip archives. Each member has a checksum."""

import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from mindspore import log
from mindspore.common.parameter import Parameter
from mindspore.train import _atomic

_MEMBER = ".npy"


def save(path: Path, arrays: Iterable[tuple[str, NDArray[Any]]], with_crc: bool) -> None:
    with _atomic.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays:
            if "\0" in name:
                raise ValueError(f"{path}: a name is {name!r}; expected no null character.")
            if is_foreign := array.dtype.name == "bfloat16":
                log.warning("%r is saved as float32, since NumPy has no bfloat16.", name)
            with archive.open(name + _MEMBER, "w", force_zip64=True) as member:
                npy.write_array(member, array.astype(np.float32) if is_foreign else array)


def load(
    path: Path, is_wanted: Callable[[str], bool], expects_crc: bool
) -> dict[str, Parameter | str]:
    values: dict[str, Parameter | str] = {}
    subject = "the archive"
    try:
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                if is_wanted(name := entry.filename.removesuffix(_MEMBER)):
                    subject = repr(name)
                    with archive.open(entry) as member:
                        values[name] = _value(name, npy.read_array(member, allow_pickle=False))
    except Exception as error:  # A dozen classes, from zipfile, its codecs and NumPy's parser.
        raise ValueError(f"{subject} cannot be read: {error}; expected an .npz file.") from error
    return values


def _value(name: str, array: NDArray[Any]) -> Parameter | str:
    return str(array) if array.dtype.kind == "U" and not array.shape else Parameter(array, name)
