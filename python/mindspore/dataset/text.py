"""Between the encoded text that columns hold and Python's strings."""

import numpy as np

from mindspore._unimplemented import unimplemented_names
from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array


def to_str(array: Array, encoding: str = "utf8") -> Array:
    return np.char.decode(Check("to_str").instance("array", array, np.ndarray), encoding)


def to_bytes(array: Array, encoding: str = "utf8") -> Array:
    return np.char.encode(Check("to_bytes").instance("array", array, np.ndarray), encoding)


__getattr__ = unimplemented_names(
    __name__,
    """BasicTokenizer BertTokenizer CaseFold CharNGram FastText GloVe JiebaTokenizer Lookup Ngram
    NormalizeUTF8 PythonTokenizer RegexReplace RegexTokenizer SentencePieceTokenizer
    SentencePieceVocab SlidingWindow ToNumber ToVectors TruncateSequencePair UnicodeCharTokenizer
    UnicodeScriptTokenizer Vectors Vocab WhitespaceTokenizer WordpieceTokenizer""",
)
