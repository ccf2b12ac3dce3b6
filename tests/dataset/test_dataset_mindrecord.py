"""MindRecord files: what is written is read, by row and as a dataset."""

import multiprocessing
import os
import pathlib
import tracemalloc

import numpy as np
import pytest
from dataset_support import column, rows, table

import mindspore.dataset as ds
from mindspore import mindrecord
from mindspore.mindrecord import FileReader, FileWriter

SCHEMA = {
    "label": {"type": "int32"},
    "weight": {"type": "float64"},
    "name": {"type": "string"},
    "image": {"type": "bytes"},
    "boxes": {"type": "int64", "shape": [-1, 2]},
    "scores": {"type": "float32", "shape": [3]},
}
EDGES = [0, -1, 127, 128, -128, -129, 2**15, -(2**15), 2**31 - 1, 2**31, -(2**63), 2**63 - 1]


def sample(i):
    return {
        "label": i,
        "weight": i / 7,
        "name": f"图 '{i}'" * 200,
        "image": bytes([i % 256]) * (i * 131 % 3000),
        "boxes": np.reshape(EDGES, (-1, 2))[: i % 7],
        "scores": np.arange(i, i + 3, dtype=np.float32),
    }


def opened(path, shards=1, fields=tuple(SCHEMA), **options):
    writer = FileWriter(str(path), shards, **options)
    writer.add_schema({name: SCHEMA[name] for name in fields}, "samples")
    writer.set_header_size(1 << 14)
    writer.set_page_size(1 << 15)
    return writer


def written(path, count=10, shards=1, **options):
    writer = opened(path, shards, **options)
    assert writer.write_raw_data([sample(i) for i in range(count)]) == mindrecord.SUCCESS
    writer.commit()
    return f"{path}0" if shards > 1 else str(path)


def labels(path, **options):
    return column(ds.MindDataset(path, ["label"], **options))


@pytest.mark.parametrize(
    "fields", [tuple(SCHEMA), ["label"], ["image"], ["boxes"], ["scores", "name"]]
)
@pytest.mark.parametrize("shards", [1, 3])
def test_rows_come_back_from_many_pages(tmp_path, fields, shards):
    path = written(tmp_path / "数据 #1?.mr", 100, shards, fields=fields)
    expected = [{name: sample(i)[name] for name in fields} for i in range(100)]
    np.testing.assert_equal(list(FileReader(path).get_next()), expected)
    assert len(list(tmp_path.iterdir())) == 2 * shards


def test_the_records_have_the_bytes_of_the_format(tmp_path):
    writer = opened(tmp_path / "a", fields=["boxes", "image", "label"])
    writer.write_raw_data([{"boxes": np.array([[1, -300]]), "image": b"xy", "label": 5}])
    writer.commit()
    pages = (tmp_path / "a").read_bytes()[1 << 14 :]
    blob = "1a00000000000000 0000000000000008 00000002 10 01 d4fe 0000000000000002 7879"
    assert pages[: 1 << 15].rstrip(b"\0") == bytes.fromhex(blob)
    assert pages[1 << 15 :] == bytes.fromhex("0800000000000000 81a5") + b"label\5"


def test_a_dataset_has_the_types_and_shapes_of_the_schema(tmp_path):
    data = ds.MindDataset(written(tmp_path / "a"), shuffle=False)
    assert data.get_col_names() == sorted(SCHEMA)
    first = rows(data)[0]
    assert [each.shape for each in first] == [(0, 2), (0,), (), (), (3,), ()]
    assert "".join(each.dtype.char for each in first) == "lBiSfd"
    assert all(each.flags.writeable for each in first)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"shuffle": False, "num_samples": 3}, [0, 1, 2]),
        ({"shuffle": False, "num_shards": 3, "shard_id": 2}, [8, 9, 0, 1]),
        ({"sampler": ds.SubsetSampler([7, 2])}, [7, 2]),
        ({"sampler": ds.PKSampler(2, num_samples=4)}, [0, 0, 1, 1]),
        (
            {
                "shuffle": False,
                "num_shards": 3,
                "shard_id": 2,
                "padded_sample": {"label": -1},
                "num_padded": 2,
            },
            [8, 9, -1, -1],
        ),
    ],
)
def test_sampling(tmp_path, options, expected):
    assert labels(written(tmp_path / "a", shards=2), **options) == expected


def test_shuffles(tmp_path):
    path, ordered = written(tmp_path / "a", 40, shards=8), np.arange(40).reshape(8, 5)
    files, within = (
        np.reshape(labels(path, shuffle=kind), (8, 5))
        for kind in (ds.Shuffle.FILES, ds.Shuffle.INFILE)
    )
    assert files.tolist() != ordered.tolist() == np.sort(files, 0).tolist()
    assert within.tolist() != ordered.tolist() == np.sort(within, 1).tolist()
    parts = [labels(path, num_shards=4, shard_id=i) for i in range(4)]
    assert np.ravel(parts).tolist() != list(range(40)) == np.sort(parts, None).tolist()
    assert labels([path], shuffle=False) == [0, 1, 2, 3, 4]


def test_appending_and_overwriting(tmp_path):
    path = written(tmp_path / "a", 4, shards=2)
    writer = FileWriter.open_for_append(path)
    for i in (4, 5):
        writer.write_raw_data([sample(i)])
        writer.commit()
    assert labels(path, shuffle=False) == [0, 1, 4, 2, 3, 5]
    with pytest.raises(RuntimeError, match="a0 exists"):
        written(tmp_path / "a", shards=2)
    assert labels(written(tmp_path / "a", 2, shards=2, overwrite=True), shuffle=False) == [0, 1]


def test_forked_processes_write_together(tmp_path):
    writer = opened(tmp_path / "a", 2)
    writer.open_and_set_header()

    def write(start):
        for i in range(start, 60, 3):
            writer.write_raw_data([sample(i)], parallel_writer=True)

    workers = [
        multiprocessing.get_context("fork").Process(target=write, args=[i]) for i in range(3)
    ]
    for step in ("start", "join"):
        for worker in workers:
            getattr(worker, step)()
    writer.commit()
    assert sorted(labels(tmp_path / "a0")) == list(range(60))


@pytest.mark.parametrize(
    "change",
    [{"label": 2**31}, {"label": 1.5}, {"name": 3}, {"image": "x"}, {"scores": np.ones(4)}],
)
def test_a_row_against_the_schema_is_left_out_with_a_warning(tmp_path, change):
    writer = opened(tmp_path / "a")
    with pytest.warns(RuntimeWarning, match=f"row 1 is left out of a: '{next(iter(change))}' is"):
        writer.write_raw_data([sample(0), sample(1) | change])
    writer.commit()
    assert labels(tmp_path / "a") == [0]


def test_memory_does_not_grow_with_the_files(tmp_path):
    writer = opened(tmp_path / "a", fields=["image"])
    writer.set_page_size(1 << 19)
    tracemalloc.start()
    for _ in range(200):
        writer.write_raw_data([{"image": bytes(100_000)}])
    writer.commit()
    data = ds.MindDataset(tmp_path / "a").create_tuple_iterator(output_numpy=True)
    total = sum(len(image) for (image,) in data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < total / 4 == 5_000_000


def cut(length):
    return lambda path: path.write_bytes(path.read_bytes()[:length])


def replaced(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("a1", cut(-1), r"a1: it ends after \d+ bytes"),
        ("a1", cut(0), "a1: it has 0 bytes"),
        ("a1", cut(20), "a1: it has 20 bytes, and claims a header"),
        ("a1", lambda path: path.write_bytes(b"\xff" * 99), f"header of {2**64 - 1}"),
        ("a1", replaced(b":32768,", b":32e68,"), "a1: its page size is 3.2e"),
        ("a1", replaced(b'"end_row_id":5', b'"end_row_id":4'), "a1.db: it does not list the 4"),
        ("a1", replaced(b"\x83\xa5label", b"\xdf\xff\xffabel"), "row 0 of .*a1"),
        ("a1", pathlib.Path.unlink, "a1: No such file"),
        ("a1.db", pathlib.Path.unlink, "the index .*a1.db: No such file"),
        ("a1.db", cut(5000), "the index .*a1.db"),
        ("a1.db", cut(0), "a1.db: expected the tables"),
        ("a1.db", lambda path: path.write_bytes(path.with_name("a0.db").read_bytes()), "for 'a0'"),
    ],
)
def test_a_damaged_or_missing_file_is_named(tmp_path, name, damage, message):
    path = written(tmp_path / "a", shards=2, fields=["label", "name", "weight", "image"])
    damage(tmp_path / name)
    for read in (lambda: labels(path), lambda: list(FileReader(path).get_next())):
        with pytest.raises(RuntimeError, match=message):
            read()


@pytest.mark.parametrize("moves", range(5))
def test_a_writer_that_is_killed_leaves_the_old_files_or_none_that_reads(tmp_path, moves):
    path = written(tmp_path / "a", 4, shards=2)

    def write():
        left, move = iter(range(moves - 1)), pathlib.Path.replace
        pathlib.Path.replace = lambda *x: os._exit(1) if next(left, None) is None else move(*x)
        writer = opened(tmp_path / "a", 2, overwrite=True)
        writer.write_raw_data([sample(9)] * 6)
        if moves:
            writer.commit()
        os._exit(1)

    process = multiprocessing.get_context("fork").Process(target=write)
    process.start()
    process.join()
    if moves:
        with pytest.raises(RuntimeError, match=r"a0\.db: No such file"):
            labels(path)
    else:
        assert labels(path, shuffle=False) == [0, 1, 2, 3]


def test_a_writer_that_is_dropped_leaves_nothing(tmp_path):
    opened(tmp_path / "a").write_raw_data([sample(0)])
    assert not list(tmp_path.iterdir())


def test_a_database_in_the_place_of_the_index_is_kept(tmp_path):
    (tmp_path / "a.db").write_text("mine")
    with pytest.raises(RuntimeError, match=r"a\.db exists"):
        written(tmp_path / "a")
    assert (tmp_path / "a.db").read_text() == "mine"


def test_a_link_stands_for_its_file(tmp_path):
    (tmp_path / "link").symlink_to(written(tmp_path / "a", 4, shards=2))
    assert labels(tmp_path / "link", shuffle=False) == [0, 1, 2, 3]


def test_rows_without_boxes_are_padded_with_the_rest(tmp_path):
    data = ds.MindDataset(written(tmp_path / "a", 2), ["boxes"], shuffle=False)
    assert column(data.batch(2, pad_info={"boxes": (None, 7)})) == [[[[7, 7]], [[0, -1]]]]


def test_a_saved_dataset_reads_back(tmp_path):
    columns = {
        "a": np.int16([[1, 2], [3, 4]]),
        "b": [0.5, 2],
        "c": ["é", ""],
        "d": np.uint8([[5], [6]]),
    }
    data = ds.NumpySlicesDataset(columns, shuffle=False)
    data.save(str(tmp_path / "a"), 2)
    assert table(ds.MindDataset(tmp_path / "a0", shuffle=False)) == table(data)
