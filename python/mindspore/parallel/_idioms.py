"""Strategies that programs write for MindSpore's own kernels, and what they ask for here."""

import itertools
from collections.abc import Mapping
from typing import Any

_Strategy = tuple[tuple[int, ...], ...]


def _fields(attributes: Mapping[str, Any]) -> int | None:
    """Into how many runs of rows a table is split by hand, if each begins where the last ends."""
    if "manual_split_with_offset" not in attributes:
        sizes = attributes.get("manual_split", ())
        return len(sizes) if all(type(size) is int for size in sizes) else None
    sizes, offsets = zip(*attributes["manual_split_with_offset"], strict=True)
    return len(sizes) if offsets == (0, *itertools.accumulate(sizes[:-1])) else None


def strategy_of(
    operator: str, attributes: Mapping[str, Any], given: _Strategy | None
) -> _Strategy | None:
    if operator == "DropoutGenMask":  # It has no input to cut, and follows its reader.
        return None
    match given:
        # A rank would get the columns of indices that point into its own rows. With equal runs
        # of rows, it looks for those among all the columns.
        case (rows, columns), (1, fields) if rows == fields == _fields(attributes):
            return (rows, columns), (1, 1)
    return given
