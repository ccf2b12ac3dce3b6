"""Vocabularies, and transforms of text."""

from mindspore._unimplemented import unimplemented_names
from mindspore.dataset.text.transforms import *
from mindspore.dataset.text.utils import (
    NormalizeForm as NormalizeForm,
    Vocab as Vocab,
    to_bytes as to_bytes,
    to_str as to_str,
)

__getattr__ = unimplemented_names(
    __name__,
    """CharNGram FastText GloVe JiebaTokenizer Ngram RegexReplace RegexTokenizer
    SentencePieceTokenizer SentencePieceVocab SlidingWindow ToVectors UnicodeScriptTokenizer
    Vectors""",
)
