"""The bytes of a checkpoint: MindSpore's own files, round trips, and damaged files."""

import re
import runpy
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import mindspore as ms
from mindspore import Parameter, Tensor, load_checkpoint, save_checkpoint
from mindspore.train import _checkpoint_file
from mindspore.train.checkpoint_pb2 import Checkpoint

DATA = Path(__file__).with_name("data")
EXCHANGE = runpy.run_path(str(DATA / "exchange.py"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "weights.ckpt"


def entry(name="w", dims=(2,), kind="Int8", content=b"\1\2"):
    tensor = {"dims": dims, "tensor_type": kind, "tensor_content": content}
    return Checkpoint(value=[{"tag": name, "tensor": tensor}]).SerializeToString()


def checksum(data):
    return b"crc_num" + zlib.crc32(data).to_bytes(10, "big")


def as_in_1x(name):
    """The entries of one of MindSpore's files, with the dims that 1.x gives a scalar."""
    message = Checkpoint.FromString((DATA / name).read_bytes().partition(b"crc_num")[0])
    for value in message.value:
        value.tensor.dims[:] = list(value.tensor.dims) or [0]
    return message.SerializeToString()


def test_it_loads_what_mindspore_wrote():
    EXCHANGE["check"](DATA)


def test_it_writes_the_bytes_that_mindspore_writes(tmp_path):
    EXCHANGE["write"](tmp_path)
    tensors, later = as_in_1x("tensors.ckpt"), as_in_1x("later.ckpt")
    assert (tmp_path / "tensors.ckpt").read_bytes() == tensors
    assert (tmp_path / "later.ckpt").read_bytes() == later + checksum(later)


def test_int4_loads_as_its_packed_bytes():
    packed = load_checkpoint(DATA / "int4.ckpt")["packed"]
    assert (packed.dtype, packed.asnumpy().tolist()) == (ms.int8, EXCHANGE["RAMP"].tolist())


@pytest.mark.parametrize("dtype", ms.dtype.all_types, ids=str)
def test_every_dtype_and_shape_comes_back(path, dtype):
    shapes = [(), (1,), (0,), (0, 3), (2, 0), (1, 1), (2, 3, 4)]
    rng = np.random.default_rng(0)
    arrays = {str(shape): rng.uniform(1, 99, shape).astype(dtype.numpy) for shape in shapes}
    save_checkpoint({name: Tensor(array) for name, array in arrays.items()}, path)
    loaded = load_checkpoint(path)
    assert list(loaded) == list(arrays)
    for name, array in arrays.items():
        value = loaded[name]
        assert (type(value), value.name, value.requires_grad) == (Parameter, name, True)
        assert (value.dtype, value.shape) == (dtype, array.shape)
        assert value.asnumpy().tobytes() == array.tobytes()


@pytest.mark.parametrize(
    "make", [lambda x: Tensor(np.asfortranarray(x)), lambda x: Tensor(x.T.copy()).T]
)
def test_elements_are_saved_in_row_major_order(path, make):
    weight = np.arange(15, dtype=np.float32).reshape(5, 3)
    save_checkpoint([{"name": "weight", "data": make(weight)}], str(path))
    assert path.read_bytes() == entry("weight", (5, 3), "Float32", weight.tobytes())
    np.testing.assert_array_equal(load_checkpoint(str(path))["weight"].asnumpy(), weight)


@pytest.mark.parametrize(("length", "sizes"), [(4, [16]), (5, [12, 8]), (11, [16, 16, 12])])
def test_a_large_tensor_is_split_evenly(path, monkeypatch, length, sizes):
    monkeypatch.setattr(_checkpoint_file, "_PIECE_BYTES", 16)
    weight = np.arange(length, dtype=np.int32).reshape(1, length)
    save_checkpoint({"w": Tensor(weight), "after": 1}, path)
    *pieces, _ = Checkpoint.FromString(path.read_bytes()).value
    assert [len(piece.tensor.tensor_content) for piece in pieces] == sizes
    assert {(piece.tag, *piece.tensor.dims) for piece in pieces} == {("w", 1, length)}
    np.testing.assert_array_equal(load_checkpoint(path)["w"].asnumpy(), weight)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (entry(dims=(), content=b"\7"), 7),
        (entry(dims=(0,), content=b"\7"), 7),
        (entry(dims=(1,), kind="Int16", content=b"\1") * 2, [257]),
        (entry(dims=(17,), content=checksum(b"")), list(checksum(b""))),
    ],
    ids=["no dims", "dims of 0", "a split element", "elements like a checksum"],
)
def test_other_spellings(path, data, expected):
    path.write_bytes(data)
    assert load_checkpoint(path)["w"].asnumpy().tolist() == expected


@pytest.mark.parametrize("text", ["", "a", "cèpe 🍄"])
def test_strings_come_back(path, text):
    save_checkpoint([], path, append_dict={"note": text})
    assert load_checkpoint(path) == {"note": text}


MAP = Checkpoint(value=[{"tag": "table", "maptensor": b""}]).SerializeToString()
DAMAGED = {
    "empty": (b"", "the file is empty"),
    "zip": (b"PK\3\4" + bytes(99), r"byte 0 begins b'PK.*not a checkpoint"),
    "text": (b"\n\5hello", "byte 0 is malformed"),
    "encrypted": ((DATA / "encrypted.ckpt").read_bytes(), "encrypted, which is not implemented"),
    "huge entry": (b"\n" + b"\x80" * 8 + b"\1", f"claims {2**56} bytes; expected 0 at most"),
    "endless length": (b"\n" + b"\xff" * 99, "claims"),
    "no name": (b"\n\2\x1a\0", "malformed"),
    "no tensor": (b"\n\3\n\1w", "malformed"),
    "no type": (b"\n\5\n\1w\x12\0", "malformed"),
    "name not UTF-8": (entry().replace(b"w", b"\xff"), "malformed"),
    "huge shape": (entry(dims=(2**40, 2**40)), f"'w': it has 2 bytes; expected {2**80}"),
    "huge and empty": (entry(dims=(0, 2**62, 2**62), content=b""), "'w': "),
    "huge rank": (entry(dims=(2**62,) * 9999), "'w': its shape is"),
    "negative": (entry(dims=(-1, -2)), r"'w': its shape is \(-1, -2\)"),
    "missing piece": (entry(dims=(4,)), "'w': it has 2 bytes; expected 4"),
    "extra piece": (entry() * 2, "'w': it has 4 bytes; expected 2"),
    "unlike pieces": (entry(dims=(4,)) + entry(dims=(2, 2)), "'w': its pieces differ"),
    "unknown type": (entry(kind="Float8"), "'w': its type is 'Float8'.*expected one of Bool"),
    "map tensor": (MAP, "'table': its type is 'MapTensor', which is not implemented"),
    "broken string": (entry(kind="str"), "'w': .*utf-32"),
    "flipped bit": (entry(content=b"\1\3") + checksum(entry()), "the CRC is 0x.*; expected 0x"),
    "short checksum": (entry() + checksum(entry())[:-1], "expected an entry or a checksum"),
    "after the checksum": (entry() + checksum(entry()) + b"\0", "expected an entry or a checksum"),
}


@pytest.mark.parametrize(("data", "message"), DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_file_is_named(path, data, message):
    path.write_bytes(data)
    with pytest.raises(ValueError, match=f"{re.escape(str(path))}: .*{message}"):
        load_checkpoint(path)


def test_a_cut_within_an_entry_is_always_noticed(path):
    data = entry(dims=(130,), content=bytes(130))
    for length in range(1, len(data)):
        path.write_bytes(entry("first") + data[:length])
        with pytest.raises(ValueError, match=r"truncated|ends within"):
            load_checkpoint(path)


def test_what_is_not_implemented_can_be_left_out(path):
    path.write_bytes(MAP + entry())
    assert list(load_checkpoint(path, filter_prefix="table")) == ["w"]


def test_importing_mindspore_does_not_import_protobuf():
    program = "import sys, mindspore; print('google.protobuf' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
