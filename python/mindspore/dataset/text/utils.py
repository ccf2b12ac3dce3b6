"""Vocabularies, and the way between the encoded text that columns hold and Python's strings."""

import collections
import enum
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.engine._files import FileName, lines
from mindspore.dataset.engine.datasets import Dataset, Names

_check = Check("Vocab")


def to_str(array: Array, encoding: str = "utf8") -> Array:
    """Decodes an array of bytes."""
    return np.char.decode(Check("to_str").instance("array", array, np.ndarray), encoding)


def to_bytes(array: Array, encoding: str = "utf8") -> Array:
    """Encodes an array of strings."""
    return np.char.encode(Check("to_bytes").instance("array", array, np.ndarray), encoding)


class NormalizeForm(enum.IntEnum):
    """Unicode's normal forms."""

    NONE = 0
    NFC = 1
    NFKC = 2
    NFD = 3
    NFKD = 4


def _looked_up(table: Mapping[Any, Any], keys: Any, default: Any) -> Any:
    """A list, or for one key its value alone."""
    values = [table.get(key, default) for key in np.ravel(keys).tolist()]
    return values[0] if len(values) == 1 else values


class Vocab:
    """Tokens and their ids. Special tokens get the first ids, or else the last."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._tokens: dict[int, str] = {}

    @classmethod
    def from_dict(cls, word_dict: Mapping[str, int]) -> "Vocab":
        vocab = cls()
        for word, number in _check.instance("word_dict", word_dict, dict).items():
            vocab._ids[_check.instance("a word", word, str)] = _check.integer("an id", number)
            vocab._tokens[number] = word
        return vocab

    @classmethod
    def _numbered(cls, source: str, words: Any, special: Any, special_first: bool) -> "Vocab":
        special = _check.sequence("special_tokens", special or [])
        first = _check.instance("special_first", special_first, bool)
        words = [*special, *words] if first else [*words, *special]
        if twice := [word for word, count in collections.Counter(words).items() if count > 1]:
            raise ValueError(f"Vocab: {source} has {twice[0]!r} twice; expected each token once.")
        return cls.from_dict({word: number for number, word in enumerate(words)})

    @classmethod
    def from_list(
        cls,
        word_list: Sequence[str],
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> "Vocab":
        words = _check.sequence("word_list", word_list)
        return cls._numbered("'word_list'", words, special_tokens, special_first)

    @classmethod
    def from_file(
        cls,
        file_path: FileName,
        delimiter: str = "",
        vocab_size: int | None = None,
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> "Vocab":
        """A token from each line: all of it, or what comes before `delimiter`, less end spaces."""
        size = None if vocab_size in (None, -1) else _check.integer("vocab_size", vocab_size, 1)
        words = [line.removesuffix("\n") for line in itertools.islice(lines(file_path), size)]
        while words and not words[-1]:
            words.pop()
        if not words:
            raise ValueError(f"Vocab: {file_path} is empty; expected a token on each line.")
        if delimiter:
            words = [word.partition(delimiter)[0] for word in words]
        words = [word.rstrip(" \t") or word for word in words]  # A space may be a token.
        return cls._numbered(str(file_path), words, special_tokens, special_first)

    @classmethod
    def from_dataset(
        cls,
        dataset: Dataset,
        columns: Names | None = None,
        freq_range: tuple[int | None, int | None] | None = None,
        top_k: int | None = None,
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> "Vocab":
        """The `top_k` most frequent tokens, of those whose count is within `freq_range`."""
        least, most = _check.sequence("freq_range", freq_range or (None, None), 2)
        counts: collections.Counter[str] = collections.Counter()
        for row in dataset.create_tuple_iterator(columns, num_epochs=1, output_numpy=True):
            for value in row:
                if value.dtype.kind != "S":
                    raise RuntimeError(f"Vocab: a column holds {value.dtype}; expected text.")
                counts.update(token.decode() for token in value.ravel().tolist())
        ranked = sorted(
            (-count, word)
            for word, count in counts.items()
            if (least or 0) <= count <= (count if most is None else most)
            and word not in (special_tokens or ())
        )
        words = [word for _, word in ranked[: _check.count("top_k", top_k)]]
        return cls._numbered("the dataset", words, special_tokens, special_first)

    def vocab(self) -> dict[str, int]:
        return dict(self._ids)

    def tokens_to_ids(self, tokens: str | Sequence[str]) -> int | list[int]:
        """-1 for an unknown token."""
        return _looked_up(self._ids, tokens, -1)  # type: ignore[no-any-return]

    def ids_to_tokens(self, ids: int | Sequence[int]) -> str | list[str]:
        """Empty for an unknown id."""
        return _looked_up(self._tokens, ids, "")  # type: ignore[no-any-return]
