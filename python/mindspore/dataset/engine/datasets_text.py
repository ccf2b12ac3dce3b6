"""Sources that stream rows from UTF-8 text files."""

import csv
import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mindspore._reading import Reading
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array, Row, blaming
from mindspore.dataset.engine._files import (
    FileRows,
    Files,
    Format,
    Shuffle,
    json_lines,
    lines,
    matching,
)
from mindspore.dataset.engine.datasets import Dataset

_INT32 = range(-(2**31), 2**31)

# The keys of each task: in files with labels, in files without, and in both.
_PAIRS = ("label", "id", "sentence1 sentence2")
_CLUE_KEYS = {
    "AFQMC": _PAIRS,
    "CMNLI": _PAIRS,
    "CSL": ("label", "", "id abst keyword"),
    "IFLYTEK": ("label label_des", "id", "sentence"),
    "TNEWS": ("label label_desc", "id", "sentence keywords"),
    "WSC": (
        "label",
        "",
        "idx text target/span1_index target/span2_index target/span1_text target/span2_text",
    ),
}


def _text(field: str) -> Array:
    return np.array(field.encode())


def _filled_lines(path: str) -> Iterator[str]:
    return (line.removesuffix("\n") for line in lines(path) if line != "\n")


class TextFileDataset(Dataset):
    """A row with the column `text` for each line that is not empty."""

    def __init__(
        self,
        dataset_files: Files,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        check = Check(self)
        paths, shards = matching(check, dataset_files), check.shards(num_shards, shard_id)
        form = Format(["text"], _filled_lines, lambda line: (_text(line),))
        super().__init__(FileRows(check, paths, form, num_samples, shuffle, shards))


def _records(path: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """The place and the fields of each record that is not blank."""
    reader = csv.reader(lines(path), delimiter=delimiter, strict=True)
    try:
        for fields in reader:
            if any(map(str.strip, fields)):
                yield f"{path}:{reader.line_num}", fields
    except csv.Error as error:
        raise ValueError(f"{path}:{reader.line_num} is not valid CSV: {error}.") from None


def _field(place: str, name: str, text: str, default: int | float | str) -> Array:
    if isinstance(default, str):
        return _text(text or default)
    dtype = "int32" if isinstance(default, int) else "float32"
    try:
        number = float(text or default)
        if dtype == "int32" and not (number.is_integer() and int(number) in _INT32):
            raise ValueError
        return np.array(number, dtype)
    except ValueError:
        raise ValueError(f"{place} has {text!r} in column {name!r}; expected {dtype}.") from None


class CSVDataset(Dataset):
    """A row for each record. Without `column_names`, each file starts with them.

    `column_defaults` gives each column its type (int32, float32 or text) and the value of an empty
    field. Without it, all are text.
    """

    def __init__(
        self,
        dataset_files: Files,
        field_delim: str | None = ",",
        column_defaults: Sequence[int | float | str] | None = None,
        column_names: Sequence[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        check = Check(self)
        paths, shards = matching(check, dataset_files), check.shards(num_shards, shard_id)
        field_delim = check.instance(
            "field_delim", "," if field_delim is None else field_delim, str
        )
        if len(field_delim) != 1 or field_delim in '"\r\n':
            check.fail("field_delim", field_delim, "one character, not a quote or a line end")
        if column_names:
            names = check.names("column_names", column_names)
        else:
            with blaming(check.subject):
                place, header = next(_records(paths[0], field_delim), (paths[0], []))
            names = check.names(f"the header in {place}", header)
        defaults = check.sequence("column_defaults", column_defaults or [""] * len(names))
        if len(defaults) != len(names) or not all(
            isinstance(x, int | float | str) for x in defaults
        ):
            found = f"the columns of {paths[0]} with the 'field_delim' {field_delim!r}"
            expected = f"an int, a float or a str for each of {names}, {found}"
            check.fail("column_defaults", defaults, expected)

        def read(path: str) -> Iterator[tuple[str, list[str]]]:
            records = _records(path, field_delim)
            for place, header in itertools.islice(records, 0 if column_names else 1):
                if header != names:
                    raise ValueError(f"{place} has the header {header}; expected {names}.")
            return records

        def convert(record: tuple[str, list[str]]) -> Row:
            place, fields = record
            if len(fields) != len(names):
                raise ValueError(
                    f"{place} has {len(fields)} fields separated by {field_delim!r}; expected "
                    f"{len(names)}."
                )
            return tuple(map(functools.partial(_field, place), names, fields, defaults))

        form = Format(names, read, convert)
        super().__init__(FileRows(check, paths, form, num_samples, shuffle, shards))


def _json_value(entry: Any, key: str) -> Array:
    value = functools.reduce(operator.getitem, key.split("/"), entry)
    if isinstance(value, int | float):
        return np.array(value, np.int32 if isinstance(value, int) else np.float32)
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return np.array([each.encode() for each in value], "S")
    if not isinstance(value, str):
        raise ValueError(f"{key!r} is {value!r}; expected a number, a string or a list of strings")
    return _text(value)


class CLUEDataset(Dataset):
    """A task of the CLUE benchmark, from files with a JSON object on each line."""

    def __init__(
        self,
        dataset_files: Files,
        task: str = "AFQMC",
        usage: str = "train",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        check = Check(self)
        paths, shards = matching(check, dataset_files), check.shards(num_shards, shard_id)
        labelled, unlabelled, common = _CLUE_KEYS[check.choice("task", task, _CLUE_KEYS)]
        is_test = check.choice("usage", usage, ("train", "eval", "test")) == "test"
        listed = f"{unlabelled if is_test else labelled} {common}".split()
        keys = dict(sorted((key.rpartition("/")[2], key) for key in listed))

        def convert(record: tuple[str, Any]) -> Row:
            with Reading(record[0]):
                return tuple(_json_value(record[1], key) for key in keys.values())

        form = Format(list(keys), json_lines, convert)
        super().__init__(FileRows(check, paths, form, num_samples, shuffle, shards))
