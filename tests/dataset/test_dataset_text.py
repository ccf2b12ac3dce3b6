"""Vocabularies, tokenizers and CLUE's files."""

import numpy as np
import pytest
from dataset_support import rows, table

import mindspore as ms
import mindspore.dataset as ds
from mindspore.dataset import text

WORDS = ["[UNK]", "[CLS]", "cafe", "un", "##able", "##a", "你", "好", ",", "。"]
VOCAB = text.Vocab.from_list(WORDS)


def through(value, *transforms, outputs="x"):
    data = ds.NumpySlicesDataset([value], "x").map(list(transforms), "x", outputs)
    return [(text.to_str(x) if x.dtype.kind == "S" else x).tolist() for x in rows(data)[0]]


@pytest.mark.parametrize(
    ("transforms", "value", "expected"),
    [
        ([text.UnicodeCharTokenizer()], "a 你", ["a", " ", "你"]),
        ([text.WhitespaceTokenizer()], " a\u3000b\tc", ["a", "b", "c"]),
        ([text.WhitespaceTokenizer()], " ", [""]),
        ([text.PythonTokenizer(lambda x: x.split("-"))], "a-é", ["a", "é"]),
        (
            [text.BasicTokenizer()],
            "It's«É»[SEP]你a",
            ["It", "'", "s", "«", "É", "»", "[SEP]", "你", "a"],
        ),
        ([text.WordpieceTokenizer(VOCAB)], ["unablea", "unx"], ["un", "##able", "##a", "[UNK]"]),
        ([text.WordpieceTokenizer(VOCAB, max_bytes_per_token=5)], ["unable"], ["[UNK]"]),
        (
            [text.BertTokenizer(VOCAB, lower_case=True), text.Lookup(VOCAB)],
            f"[CLS] CAFÉ,Unable你好{WORDS[-1]}?",
            [1, 2, 8, 3, 4, 6, 7, 9, 0],
        ),
        ([text.Lookup(VOCAB, "[UNK]")], [["un", "x"]], [[3, 0]]),
        ([text.CaseFold()], "Straße", "strasse"),
        ([text.NormalizeUTF8(text.NormalizeForm.NFC)], "e\u0301", "é"),
        ([text.ToNumber(ms.int8)], ["-128", "7"], [-128, 7]),
        ([text.ToNumber(ms.float32)], "2.5e1", 25),
    ],
)
def test_transforms(transforms, value, expected):
    assert through(value, *transforms) == [expected]


def test_offsets_count_bytes():
    found = through("你 unable", text.BertTokenizer(VOCAB, with_offsets=True), outputs=[*"abc"])
    assert found == [["你", "un", "##able"], [0, 4, 6], [3, 6, 10]]


@pytest.mark.parametrize(
    ("transform", "value", "message"),
    [
        (text.Lookup(VOCAB), "x", "Lookup: the input holds 'x'"),
        (text.Lookup(VOCAB), 3, "is int64; expected text"),
        (text.ToNumber(ms.int8), "128", "expected a number that fits int8"),
        (text.ToNumber(ms.float16), "1e5", "expected a number that fits float16"),
        (text.BasicTokenizer(), ["a"], r"has shape \(1,\)"),
    ],
)
def test_bad_text(transform, value, message):
    with pytest.raises(RuntimeError, match=message):
        through(value, transform)


def test_a_pair_loses_from_the_longer():
    for first, second, limit in np.ndindex(5, 5, 8):
        expected = [list(range(first)), list(range(second))]
        while sum(map(len, expected)) > limit:
            max(expected[::-1], key=len).pop()
        found = text.TruncateSequencePair(limit)(range(first), range(second))
        assert [each.tolist() for each in found] == expected


def test_vocabularies(tmp_path):
    (path := tmp_path / "vocab").write_text("b,1\r\né,2\r\n\r\n", "utf-8-sig")
    vocab = text.Vocab.from_file(path, ",", special_tokens=["<p>"], special_first=False)
    assert vocab.vocab() == {"b": 0, "é": 1, "<p>": 2}
    assert (vocab.tokens_to_ids(["é", "x"]), vocab.ids_to_tokens(2)) == ([1, -1], "<p>")
    path.write_text("a \n \nb\t\n")
    assert text.Vocab.from_file(path).vocab() == {"a": 0, " ": 1, "b": 2}
    words = ds.NumpySlicesDataset(list("abbcccdd"))
    assert text.Vocab.from_dataset(words, None, (2, None), 2).vocab() == {"c": 0, "b": 1}
    for contents, message in (("", "vocab is empty"), ("a\na", "vocab has 'a' twice")):
        path.write_text(contents)
        with pytest.raises(ValueError, match=message):
            text.Vocab.from_file(path)


def test_clue(tmp_path):
    (path := tmp_path / "csl").write_text('{"id": 4, "abst": "a", "keyword": ["b", "cd"]}\n')
    data = ds.CLUEDataset(path, "CSL", "test")
    assert data.get_col_names() == ["abst", "id", "keyword"]
    assert table(data) == [[b"a", 4, [b"b", b"cd"]]]
    with pytest.raises(RuntimeError, match="csl:1: it lacks 'label'"):
        rows(ds.CLUEDataset(path, "CSL"))
    path.write_text('\n{"id": 4,')
    with pytest.raises(RuntimeError, match="csl:2: it is not valid JSON"):
        rows(data)
