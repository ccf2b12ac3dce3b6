"""The files that hold named tensors and strings, by their suffixes."""

import importlib
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from mindspore.common.parameter import Parameter

# Imported at their first use: protobuf is slow to import.
MODULES = {".ckpt": "_checkpoint_file", ".safetensors": "_safetensors_file", ".npz": "_npz_file"}


class Format(Protocol):
    def save(self, path: Path, arrays: Iterable[tuple[str, NDArray[Any]]], with_crc: bool) -> None:
        """A string is given as an array of rank 0."""

    def load(
        self, path: Path, is_wanted: Callable[[str], bool], expects_crc: bool
    ) -> dict[str, Parameter | str]:
        """Raises a ValueError for a file that is not whole."""


def of(suffix: str) -> Format:
    return importlib.import_module(f"mindspore.train.{MODULES[suffix]}")


def suffix_of(path: str | os.PathLike[str], suffixes: Iterable[str]) -> str | None:
    return next(filter(os.fspath(path).endswith, suffixes), None)


def destination(
    subject: str, name: str | os.PathLike[str], suffixes: Sequence[str]
) -> tuple[Path, str]:
    """The file and its suffix, which is the first of `suffixes` unless the name has one of them.

    It is the file itself, so that a link to it stays a link and the working folder may change.
    """
    if os.path.isdir(name):
        raise IsADirectoryError(f"{subject}: {name} is a folder; expected a file's name.")
    suffix = suffix_of(name, suffixes) or suffixes[0]
    return Path(os.fspath(name).removesuffix(suffix) + suffix).resolve(), suffix


def load(
    subject: str,
    path: Path,
    suffixes: Iterable[str],
    is_wanted: Callable[[str], bool],
    expects_crc: bool = False,
) -> dict[str, Parameter | str]:
    """Whatever is wrong with the file is a ValueError that names it."""
    try:
        if (suffix := suffix_of(path, suffixes)) is None:
            expected = " or ".join(map(repr, suffixes))
            raise ValueError(f"the suffix is {path.suffix!r}; expected {expected}.")
        if not path.is_file():
            raise ValueError("there is no such file.")
        if not path.stat().st_size:
            raise ValueError("the file is empty; expected a parameter or more.")
        if values := of(suffix).load(path, is_wanted, expects_crc):
            return values
        raise ValueError("it has no name, or every name is filtered out; expected one or more.")
    except (OSError, ValueError) as error:
        raise ValueError(f"{subject}: {path}: {error}") from error
