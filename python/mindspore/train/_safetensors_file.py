"""Named tensors and strings, to and from a safetensors file. The engine knows its header."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore import log
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.train import _atomic
from porcini import _core

# Tells a checkpoint's strings from what other writers put in the metadata.
_STRING = "checkpoint."


def write(
    path: Path, arrays: Iterable[tuple[str, NDArray[Any]]], metadata: Mapping[str, str]
) -> None:
    # The widest come first, so that each is aligned for readers that map the file.
    ordered = sorted(arrays, key=lambda named: -named[1].itemsize)
    types = [(name, (mstype.pytype_to_dtype(x.dtype).code, x.shape)) for name, x in ordered]
    with _atomic.replacing(path) as file:
        file.write(_core.safetensors_header(types, metadata))
        file.writelines(x.reshape(-1).view(np.uint8).data for _, x in ordered)


def save(path: Path, arrays: Iterable[tuple[str, NDArray[Any]]], with_crc: bool) -> None:
    tensors, strings = [], {}
    for name, array in arrays:
        if array.dtype == np.complex128:
            raise ValueError(f"{path}: {name!r} is complex128; expected a dtype of safetensors.")
        if array.dtype.kind == "U":
            strings[_STRING + name] = str(array)
        else:
            tensors.append((name, array))
    write(path, tensors, strings)


def load(
    path: Path, is_wanted: Callable[[str], bool], expects_crc: bool
) -> dict[str, Parameter | str]:
    tensors, metadata = _core.read_safetensors(path, lambda name: bool(is_wanted(name)))
    if expects_crc:
        log.warning("%s has no checksum to check.", path)
    values: dict[str, Parameter | str] = {name: Parameter(x, name) for name, x in tensors}
    for key, string in metadata.items():
        if key.startswith(_STRING) and is_wanted(name := key.removeprefix(_STRING)):
            values[name] = string
    return values
