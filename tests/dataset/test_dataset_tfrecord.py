"""TFRecord files, encoded here byte by byte."""

import gzip
import json

import numpy as np
import pytest
from dataset_support import checksummed, column, example, rows, table, tfrecord

import mindspore as ms
import mindspore.dataset as ds

GOOD = tfrecord(example(ids=[1, -2, 300, 2**40], weight=[0.5], text=[b"ab", b"c"]))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "数据 1.tf").write_bytes(GOOD)
    return tmp_path / "数据 1.tf"


def test_without_a_schema_each_feature_is_a_vector(path):
    data = ds.TFRecordDataset(path)
    assert data.get_col_names() == ["ids", "text", "weight"]
    assert data.output_types() == [np.int64, np.uint8, np.float32]
    assert table(data) == [[[1, -2, 300, 2**40], list(b"abc "), [0.5]]]


@pytest.mark.parametrize(
    ("name", "kind", "shape", "expected"),
    [
        ("ids", ms.int64, [-1, 2], [[1, -2], [300, 2**40]]),
        ("weight", "float32", [], 0.5),
        ("text", "string", None, [b"ab", b"c"]),
        ("text", ms.uint8, [-1, 3], [list(b"ab "), list(b"c  ")]),
    ],
)
def test_a_schema_and_its_file(path, name, kind, shape, expected):
    schema = ds.Schema()
    schema.add_column(name, kind, shape)
    path.with_name("schema").write_text(schema.to_json())
    for given in (schema, path.with_name("schema")):
        assert table(ds.TFRecordDataset(path, given)) == [[expected]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"num_samples": 4}, [0, 1, 2, 3]),
        ({"num_samples": 2**70}, [0, 1, 2, 3, 4]),
        ({"num_shards": 2, "shard_id": 1}, [3]),
        ({"num_shards": 2, "shard_id": 1, "shard_equal_rows": True}, [3, 4, 0]),
    ],
)
def test_shards_and_limits(tmp_path, options, expected):
    for name, values in {"a": [0, 1, 2], "b": [3], "c": [4]}.items():
        (tmp_path / name).write_bytes(tfrecord(*(example(x=[each]) for each in values)))
    data = ds.TFRecordDataset(tmp_path / "*", shuffle=False, **options)
    assert (np.ravel(column(data)).tolist(), data.get_dataset_size()) == (expected, len(expected))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (GOOD + GOOD[:-1], f"byte {len(GOOD)} of .*: the file ends after"),
        (GOOD + GOOD[:5], "its length fails the checksum"),
        (GOOD.replace(b"ab", b"ac"), "its contents fail the checksum"),
        (gzip.compress(GOOD, mtime=0), "expected an uncompressed TFRecord"),
        (checksummed(b"\xff" * 8), "the file ends after 12 bytes"),
        (GOOD + tfrecord(example(ids=[1])), "it lacks 'text'"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_named(path, contents, message):
    path.write_bytes(contents)
    with pytest.raises(RuntimeError, match=message) as caught:
        rows(ds.TFRecordDataset(path))
    assert str(path) in str(caught.value)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "schema: Schema: .*expected some 'columns'"),
        ({"ids": {"type": "int64", "shape": [3]}}, r"'ids' has 4 values; expected \[3\]"),
        ({"weight": {"type": "int32"}}, "'weight' holds float32; expected int32"),
        ({"text": {"type": "uint8", "shape": [-1, 2**40]}}, "its strings have 2 bytes at most"),
    ],
)
def test_a_schema_that_does_not_fit(path, columns, message):
    path.with_name("schema").write_text(json.dumps({"columns": columns}))
    with pytest.raises(RuntimeError, match=message):
        rows(ds.TFRecordDataset(path, path.with_name("schema")))
