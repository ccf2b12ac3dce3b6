"""The sources, on files written here."""

import gzip
import io
import struct

import numpy as np
import pytest
from dataset_support import column, encoded, pixels, rows, table
from PIL import Image

import mindspore as ms
import mindspore.dataset as ds
from mindspore.dataset.vision import c_transforms, py_transforms


def idx(array):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


DIGITS, LABELS = pixels(5, 28, 28), np.uint8([3, 1, 4, 1, 5])


@pytest.fixture
def mnist(tmp_path):
    (tmp_path / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(DIGITS[:2])))
    (tmp_path / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(LABELS[:2])))
    (tmp_path / "train-images-idx3-ubyte").write_bytes(idx(DIGITS[2:]))
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(DIGITS[2:])))
    (tmp_path / "train-labels.idx1-ubyte").write_bytes(idx(LABELS[2:]))
    return tmp_path


@pytest.mark.parametrize("kind", [ds.MnistDataset, ds.FashionMnistDataset])
@pytest.mark.parametrize(
    ("usage", "part"), [(None, np.s_[:]), ("test", np.s_[:2]), ("train", np.s_[2:])]
)
def test_mnist(mnist, kind, usage, part):
    ((images, labels),) = rows(kind(str(mnist), usage, shuffle=False).batch(9))
    assert (images.dtype, labels.dtype) == (np.uint8, np.uint32)
    assert np.array_equal(images, DIGITS[part, ..., None])
    assert np.array_equal(labels, LABELS[part])


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("train-images-idx3-ubyte", idx(DIGITS[2:])[:-1]),
        ("train-images-idx3-ubyte", b""),
        ("train-images-idx3-ubyte", b"<html>Not found, sorry</html>"),
        ("train-images-idx3-ubyte", struct.pack(">4I", 0x803, 2**31, 2**31, 28)),
        ("train-labels.idx1-ubyte", idx(LABELS)),
        ("t10k-images-idx3-ubyte.gz", gzip.compress(idx(DIGITS[:2]))[:99]),
    ],
    ids=["short", "empty", "foreign", "huge", "labels", "gzip"],
)
def test_a_broken_mnist_file_is_named(mnist, name, contents):
    (mnist / name).write_bytes(contents)
    with pytest.raises(RuntimeError, match=name):
        rows(ds.MnistDataset(mnist))


@pytest.mark.parametrize("kind", [ds.MnistDataset, ds.Cifar10Dataset, ds.ImageFolderDataset])
def test_a_missing_or_empty_folder_is_named(tmp_path, kind):
    with pytest.raises(ValueError, match=f"{kind.__name__}: .*{tmp_path}/absent"):
        kind(tmp_path / "absent")
    with pytest.raises(RuntimeError, match=f"{kind.__name__}: {tmp_path} has no"):
        kind(tmp_path).get_dataset_size()


@pytest.mark.parametrize(
    ("kind", "name", "labels"),
    [(ds.Cifar10Dataset, "data_batch_1.bin", [7]), (ds.Cifar100Dataset, "train.bin", [7, 42])],
)
def test_cifar(tmp_path, kind, name, labels):
    image = pixels(32, 32, 3)
    record = bytes(labels) + b"".join(image[..., channel].tobytes() for channel in range(3))
    (tmp_path / name).write_bytes(record * 2)
    assert table(kind(tmp_path, "train")) == [[image.tolist(), *labels]] * 2
    (tmp_path / name).write_bytes(record[:-1])
    with pytest.raises(RuntimeError, match=name):
        rows(kind(tmp_path))


PICTURES = {"b 狗/1.PNG": pixels(4, 6, 3), "b 狗/2.bmp": pixels(3, 3), "a/0.png": pixels(5, 2, 4)}


@pytest.fixture
def folder(tmp_path):
    for name, picture in PICTURES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(picture).save(tmp_path / name)
    (tmp_path / "a/.DS_Store").write_text("stray")
    (tmp_path / "notes.txt").write_text("stray")
    return tmp_path


READERS = {
    "decode": lambda path: ds.ImageFolderDataset(path, shuffle=False, decode=True),
    "opencv": lambda path: ds.ImageFolderDataset(path, shuffle=False).map(c_transforms.Decode()),
    "pillow": lambda path: ds.ImageFolderDataset(path, shuffle=False).map(py_transforms.Decode()),
}


@pytest.mark.parametrize("reader", READERS)
def test_image_folder(folder, reader):
    dataset = READERS[reader](folder)
    rgb = [np.array(Image.fromarray(PICTURES[name]).convert("RGB")) for name in sorted(PICTURES)]
    assert column(dataset) == [each.tolist() for each in rgb]
    assert column(dataset, 1) == [0, 1, 1]
    assert dataset.output_types() == [np.uint8, np.int32]
    assert (dataset.num_classes(), dataset.get_class_indexing()) == (2, {"a": 0, "b 狗": 1})


@pytest.mark.parametrize(
    ("arguments", "labels"),
    [
        ({"extensions": [".png"]}, [0, 1]),
        ({"class_indexing": {"b 狗": 9}}, [9, 9]),
        ({"sampler": ds.PKSampler(3, shuffle=True)}, [0, 0, 0, 1, 1, 1]),
    ],
)
def test_choosing_from_an_image_folder(folder, arguments, labels):
    assert sorted(column(ds.ImageFolderDataset(folder, **arguments), 1)) == labels


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("name", "kept"), [("bad.png", 0), ("bad.png", 999), ("bad.jpg", 1500)])
def test_a_corrupt_image_is_named(folder, reader, name, kept):
    path = folder / "a" / name
    Image.fromarray(pixels(64, 64, 3)).save(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(RuntimeError, match=f"Decode: .*{path}"):
        rows(READERS[reader](folder))


GREY = pixels(8, 8)


@pytest.mark.parametrize("decode", [c_transforms.Decode(), py_transforms.Decode()])
@pytest.mark.parametrize(
    "form", ["L JPEG", "CMYK JPEG", "CMYK TIFF", "LA PNG", "RGBA PNG", "P GIF", "1 BMP"]
)
def test_every_kind_of_pixel_becomes_rgb(decode, form):
    mode, kind = form.split()
    data = encoded(Image.fromarray(pixels(8, 8, 4)).convert(mode), kind)
    expected = np.array(Image.open(io.BytesIO(data)).convert("RGB"), int)
    np.testing.assert_allclose(np.array(decode(data)), expected, atol=2)


@pytest.mark.parametrize("decode", [c_transforms.Decode(), py_transforms.Decode()])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled(decode, kind):
    data = encoded(Image.fromarray(GREY.astype(np.uint16) * 257), kind)
    assert np.array_equal(decode(data), np.dstack([GREY] * 3))


@pytest.mark.parametrize("reader", READERS)
def test_an_image_that_claims_a_huge_size_is_named(folder, reader):
    data = encoded(Image.fromarray(GREY), "BMP")
    (folder / "a/huge.bmp").write_bytes(data[:18] + struct.pack("<2i", 10**6, 10**6) + data[26:])
    with pytest.raises(RuntimeError, match=r"Decode: .*huge\.bmp"):
        rows(READERS[reader](folder))


def test_stray_files_among_images_are_skipped_with_a_warning(folder):
    (folder / "a/Thumbs.db").write_text("stray")
    (folder / "a/no suffix").write_bytes(encoded(Image.fromarray(GREY), "JPEG"))
    with pytest.warns(RuntimeWarning, match=r"skipped 1 non-images, such as .*Thumbs\.db"):
        assert column(READERS["decode"](folder), 1) == [0, 0, 1, 1]


def reusing():
    buffer = np.zeros(1, int)
    for i in range(3):
        buffer[0] = i
        yield buffer, i


class Restarting:
    def __iter__(self):
        return reusing()


@pytest.mark.parametrize(
    "make",
    [lambda: reusing, Restarting, reusing, lambda: [[[i], ms.Tensor(i)] for i in range(3)]],
    ids=["function", "iterable", "generator", "sequence"],
)
def test_generator_sources(make):
    dataset = ds.GeneratorDataset(make(), ["a", "b"], shuffle=False)
    assert table(dataset.batch(3)) == [[[[0], [1], [2]], [0, 1, 2]]]


def test_a_spent_generator_is_an_error():
    with pytest.raises(RuntimeError, match="has been read; expected the function"):
        rows(ds.GeneratorDataset(reusing(), ["a", "b"]).repeat(2))


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"column_names": "a"}, RuntimeError, r"got 2 values; expected one for each of \['a'\]"),
        ({"column_types": [ms.int8, ms.int8]}, RuntimeError, "types"),
        ({"num_shards": 2, "shard_id": 0}, ValueError, "__getitem__"),
        ({"source": 3}, TypeError, "'source' is 3"),
        ({"source": lambda: (1 / 0 for _ in "x")}, RuntimeError, r"sources.py:\d+ raised Zero"),
    ],
)
def test_bad_generators(arguments, kind, message):
    with pytest.raises(kind, match=message):
        rows(ds.GeneratorDataset(**{"source": reusing, "column_names": ["a", "b"], **arguments}))


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_and_csv_as_people_save_them(tmp_path, start, end):
    lines = ["n;x;s", '1;2.5;"a;""é"""', "", ";0.5;", ";;", "4.0;;"]
    path = tmp_path / "data [1].csv"
    path.write_bytes((start + end.join(lines)).encode())
    assert column(ds.TextFileDataset(path, shuffle=False)) == [x.encode() for x in lines if x]
    dataset = ds.CSVDataset(path, ";", [7, 0.5, "none"], shuffle=False)
    assert dataset.get_col_names() == ["n", "x", "s"]
    assert dataset.output_types()[:2] == [np.int32, np.float32]
    assert table(dataset) == [[1, 2.5, 'a;"é"'.encode()], [7, 0.5, b"none"], [4, 0.5, b"none"]]
    unnamed = ds.CSVDataset(path, ";", column_names=["a", "b", "c"], shuffle=False)
    assert ds.text.to_str(rows(unnamed.batch(9))[0][0]).tolist() == ["n", "1", "", "4.0"]


@pytest.mark.parametrize("shuffle", [False, ds.Shuffle.FILES, ds.Shuffle.GLOBAL])
def test_shards_of_text_files_are_equal_and_cover_them(tmp_path, shuffle):
    for i, letters in enumerate(["abcd", "e", "fghijk"]):
        (tmp_path / f"{i}.txt").write_text("\n".join(letters))
    shards = [ds.TextFileDataset(tmp_path / "*.txt", None, None, shuffle, 3, i) for i in range(3)]
    found = list(map(column, shards))
    assert [len(x) for x in found] == [x.get_dataset_size() for x in shards] == [4, 4, 4]
    assert set(b"".join(map(b"".join, found))) == set(b"abcdefghijk")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"a,b\n1,2\n3\n", "data.csv:3 has 1 fields .*; expected 2"),
        (b"a,b\n1.5,2\n", "data.csv:2 has '1.5' in column 'a'; expected int32"),
        (b"a,b\n1,9999999999\n", "data.csv:2 has '9999999999'"),
        (b'a,b\n1,"2\n', "data.csv:2 is not valid CSV"),
        ("a,b\n".encode("utf-16"), "data.csv: it has the byte 0xff; expected text in UTF-8"),
    ],
)
def test_a_bad_csv_line_is_named(tmp_path, contents, message):
    (tmp_path / "data.csv").write_bytes(contents)
    with pytest.raises(RuntimeError, match=message):
        rows(ds.CSVDataset(tmp_path / "data.csv", column_defaults=[0, 0]))
