"""`porcini convert`."""

import sys
from pathlib import Path

import numpy as np

from mindspore.train import _formats


def convert(source: Path, target: Path) -> int:
    """Copies the tensors and strings of one file to another. The suffixes name the formats."""
    subject, suffixes = "porcini convert", [*_formats.MODULES]
    try:
        if _formats.suffix_of(target, suffixes) is None:
            raise ValueError(f"{subject}: {target}: expected one of the suffixes {suffixes}.")
        path, suffix = _formats.destination(subject, target, suffixes)
        values = _formats.load(subject, source, suffixes, lambda _: True)
        _formats.of(suffix).save(path, ((name, np.asarray(x)) for name, x in values.items()), False)
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    print(f"{target}: {len(values)} values")
    return 0
