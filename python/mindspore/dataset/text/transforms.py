"""Transforms of columns of text."""

import abc
import re
import string
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.text.utils import NormalizeForm, Vocab
from mindspore.dataset.transforms._base import Transform, ValueTransform

__all__ = [
    "BasicTokenizer",
    "BertTokenizer",
    "CaseFold",
    "Lookup",
    "NormalizeUTF8",
    "PythonTokenizer",
    "ToNumber",
    "TruncateSequencePair",
    "UnicodeCharTokenizer",
    "WhitespaceTokenizer",
    "WordpieceTokenizer",
]

_Token = tuple[str, int, int]  # With the offsets of its start and its end, in bytes.

_SPECIAL = r"\[(?:CLS|SEP|UNK|PAD|MASK|unused\d+)\]"
_IDEOGRAPHS = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ceaf\U0002f800-\U0002fa1f"
_PUNCTUATION = "\0"  # Stands for any, since `re` has no class for it.


class _TextTransform(ValueTransform):
    def _strings(self, value: Array) -> list[str]:
        if value.dtype.kind != "S":
            self._refuse(f"is {value.dtype}", "text")
        return [each.decode() for each in value.ravel().tolist()]

    def _mapped(self, function: Callable[[str], Any], value: Array, dtype: Any = str) -> Array:
        return np.array(list(map(function, self._strings(value))), dtype).reshape(value.shape)


class Lookup(_TextTransform):
    """The id of each token, or that of `unknown_token`."""

    def __init__(
        self, vocab: Vocab, unknown_token: str | None = None, data_type: Any = mstype.int32
    ) -> None:
        self._ids = Check(self).instance("vocab", vocab, Vocab)._ids
        if unknown_token is not None and unknown_token not in self._ids:
            Check(self).fail("unknown_token", unknown_token, "a token of 'vocab'", RuntimeError)
        self._unknown = None if unknown_token is None else self._ids[unknown_token]
        self.data_type = mstype._checked("Lookup", data_type).numpy

    def _id(self, token: str) -> int:
        if (number := self._ids.get(token, self._unknown)) is None:
            self._refuse(f"holds {token!r}", "a token of 'vocab', or an 'unknown_token'")
        return number

    def _apply(self, value: Array) -> Array:
        return self._mapped(self._id, value, self.data_type)


class ToNumber(_TextTransform):
    """Reads each string as a number of `data_type`."""

    def __init__(self, data_type: Any) -> None:
        self.data_type = np.dtype(mstype._checked("ToNumber", data_type).numpy)
        if self.data_type.kind not in "iuf":
            Check(self).fail("data_type", data_type, "a type of integer or float", TypeError)

    def _number(self, text: str) -> Any:
        try:
            with np.errstate(over="raise"):
                if self.data_type.kind == "f":
                    return np.float64(text).astype(self.data_type)
            if np.iinfo(self.data_type).min <= int(text) <= np.iinfo(self.data_type).max:
                return int(text)
        except (ValueError, FloatingPointError):
            pass
        return self._refuse(f"holds {text!r}", f"a number that fits {self.data_type}")

    def _apply(self, value: Array) -> Array:
        return self._mapped(self._number, value, self.data_type)


def _normalized(form: NormalizeForm, text: str) -> str:
    name: Any = form.name
    return unicodedata.normalize(name, text) if form else text


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


class CaseFold(_TextTransform):
    """Lower case, in the normal form NFKC."""

    def _apply(self, value: Array) -> Array:
        return self._mapped(_folded, value)


class NormalizeUTF8(_TextTransform):
    """Brings each string to one of Unicode's normal forms."""

    def __init__(self, normalize_form: NormalizeForm = NormalizeForm.NFKC) -> None:
        self.form = Check(self).instance("normalize_form", normalize_form, NormalizeForm)

    def _apply(self, value: Array) -> Array:
        return self._mapped(lambda text: _normalized(self.form, text), value)


class TruncateSequencePair(Transform):
    """Drops elements from the end of the longer of two vectors, until both have `max_length`."""

    def __init__(self, max_length: int) -> None:
        self.max_length = Check(self).integer("max_length", max_length)

    def __call__(self, *values: Any) -> tuple[Array, Array]:
        arrays = list(map(np.asarray, values))
        if [array.ndim for array in arrays] != [1, 1]:
            self._refuse(f"has shapes {[array.shape for array in arrays]}", "two vectors")
        first, second = arrays
        second = second[: max(self.max_length // 2, self.max_length - len(first))]
        return first[: self.max_length - len(second)], second


def _matches(pattern: str, text: str, searched: str | None = None) -> Iterator[_Token]:
    """`searched` may have other characters in the places of some of those of `text`."""
    position = offset = 0
    for match in re.finditer(pattern, searched or text, re.DOTALL):
        start = offset + len(text[position : match.start()].encode())
        token = text[match.start() : match.end()]
        position, offset = match.end(), start + len(token.encode())
        yield token, start, offset


class _Tokenizer(_TextTransform):
    """Splits a string. `with_offsets` adds columns for where tokens start and end, in bytes."""

    _rank = 0

    def __init__(self, with_offsets: bool = False) -> None:
        self.with_offsets = Check(self).instance("with_offsets", with_offsets, bool)

    @abc.abstractmethod
    def _tokens(self, text: str) -> Iterator[_Token]: ...

    def _apply(self, value: Array) -> Any:
        if value.ndim > self._rank:
            self._refuse(f"has shape {value.shape}", f"rank {self._rank} at most")
        found = [token for text in self._strings(value) for token in self._tokens(text)]
        tokens, *offsets = zip(*found or [("", 0, 0)], strict=True)
        if self.with_offsets:
            return np.array(tokens), *np.array(offsets, np.uint32)
        return np.array(tokens)


class UnicodeCharTokenizer(_Tokenizer):
    """Makes a token of each character."""

    def _tokens(self, text: str) -> Iterator[_Token]:
        return _matches(".", text)


class WhitespaceTokenizer(_Tokenizer):
    """Splits a string at white space."""

    def _tokens(self, text: str) -> Iterator[_Token]:
        return _matches(r"\S+", text)


class PythonTokenizer(_TextTransform):
    """Splits a string with a function of the program's."""

    built_in = False

    def __init__(self, tokenizer: Callable[[str], Sequence[str]]) -> None:
        self.tokenizer = Check(self).function("tokenizer", tokenizer)

    def _apply(self, value: Array) -> Array:
        tokens = [self.tokenizer(text) for text in self._strings(value)]
        return np.array(tokens, str).reshape(*value.shape, -1)


class BasicTokenizer(_Tokenizer):
    """Splits at spaces, and around punctuation and Chinese characters.

    `lower_case` also removes accents. `preserve_unused_token` keeps `[CLS]` and its like whole.
    """

    def __init__(
        self,
        lower_case: bool = False,
        keep_whitespace: bool = False,
        normalization_form: NormalizeForm = NormalizeForm.NONE,
        preserve_unused_token: bool = True,
        with_offsets: bool = False,
    ) -> None:
        super().__init__(with_offsets)
        check = Check(self)
        self.lower_case = check.instance("lower_case", lower_case, bool)
        self.form = check.instance("normalization_form", normalization_form, NormalizeForm)
        self._special = _SPECIAL if preserve_unused_token else "(?!)"
        alone = re.escape(string.punctuation) + _PUNCTUATION + _IDEOGRAPHS
        self._pattern = rf"{self._special}|[{alone}]|[^\s{alone}]+" + r"|\s+" * keep_whitespace

    def _cleaned(self, text: str) -> str:
        if not self.lower_case:
            return _normalized(self.form, text)
        parts = re.split(f"({self._special})", text)
        parts[::2] = map(_folded, parts[::2])
        letters = unicodedata.normalize("NFD", "".join(parts))
        return "".join(each for each in letters if unicodedata.category(each) != "Mn")

    def _tokens(self, text: str) -> Iterator[_Token]:
        text = self._cleaned(text)
        kinds = {ord(each): unicodedata.category(each) for each in set(text)}
        text = text.translate({code: " " for code, kind in kinds.items() if kind in ("Cc", "Cf")})
        marks = [code for code, kind in kinds.items() if kind[0] == "P" and not chr(code).isascii()]
        return _matches(self._pattern, text, text.translate(dict.fromkeys(marks, _PUNCTUATION)))


class WordpieceTokenizer(_Tokenizer):
    """Splits each word into the longest pieces that `vocab` has, from its start."""

    _rank = 1

    def __init__(
        self,
        vocab: Vocab,
        suffix_indicator: str = "##",
        max_bytes_per_token: int = 100,
        unknown_token: str = "[UNK]",
        with_offsets: bool = False,
    ) -> None:
        super().__init__(with_offsets)
        check = Check(self)
        self._ids = check.instance("vocab", vocab, Vocab)._ids
        self.suffix_indicator = check.instance("suffix_indicator", suffix_indicator, str)
        self.max_bytes_per_token = check.integer("max_bytes_per_token", max_bytes_per_token)
        self.unknown_token = check.instance("unknown_token", unknown_token, str)

    def _tokens(self, text: str) -> Iterator[_Token]:
        return iter(self._pieces(text, 0, len(text.encode())))

    def _pieces(self, word: str, start: int, stop: int) -> list[_Token]:
        pieces: list[_Token] = []
        rest, offset = word, start
        while rest:
            prefix = self.suffix_indicator if pieces else ""
            longest = len(rest) if stop - start <= self.max_bytes_per_token else 0
            length = next((n for n in range(longest, 0, -1) if prefix + rest[:n] in self._ids), 0)
            if not length:
                return [(self.unknown_token or word, start, stop)]
            pieces.append((prefix + rest[:length], offset, offset + len(rest[:length].encode())))
            rest, offset = rest[length:], pieces[-1][2]
        return pieces


class BertTokenizer(WordpieceTokenizer):
    """`BasicTokenizer`, then `WordpieceTokenizer`."""

    _rank = 0

    def __init__(
        self,
        vocab: Vocab,
        suffix_indicator: str = "##",
        max_bytes_per_token: int = 100,
        unknown_token: str = "[UNK]",
        lower_case: bool = False,
        keep_whitespace: bool = False,
        normalization_form: NormalizeForm = NormalizeForm.NONE,
        preserve_unused_token: bool = True,
        with_offsets: bool = False,
    ) -> None:
        super().__init__(vocab, suffix_indicator, max_bytes_per_token, unknown_token, with_offsets)
        self._words = BasicTokenizer(
            lower_case, keep_whitespace, normalization_form, preserve_unused_token
        )

    def _tokens(self, text: str) -> Iterator[_Token]:
        return (piece for word in self._words._tokens(text) for piece in self._pieces(*word))
