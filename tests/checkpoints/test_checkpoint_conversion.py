"""Checkpoints as safetensors and as NumPy's archives, against those libraries' own readers."""

import itertools
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, load_checkpoint, nn, save_checkpoint
from porcini.__main__ import main

SUFFIXES = ".ckpt", ".safetensors", ".npz"
DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
ARRAYS = {
    **{f"a.{dtype}": np.arange(15).reshape(3, 5).astype(dtype) for dtype in DTYPES.split()},
    "file": np.array(0.5, np.float32),
    "空/\"'": np.zeros((2, 0), np.int8),
}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def convert(monkeypatch):
    def command(*names):
        monkeypatch.setattr(sys, "argv", ["porcini", "convert", *names])
        return main()

    return command


def saved(name, **options):
    save_checkpoint({key: Tensor(x) for key, x in ARRAYS.items()}, name, **options)
    return name


def assert_all_there(found):
    assert set(found) == set(ARRAYS)
    for name, x in found.items():
        np.testing.assert_array_equal(np.asarray(x), ARRAYS[name], strict=True)


@pytest.mark.parametrize("order", [*itertools.permutations(SUFFIXES)], ids="".join)
def test_nothing_changes_on_the_way(convert, order):
    names = [saved("first.ckpt", append_dict={"note": "é\n"}), *(f"a{x}" for x in order), "b.ckpt"]
    assert not any(convert(*pair) for pair in itertools.pairwise(names))
    found = load_checkpoint("b.ckpt")
    assert found.pop("note") == "é\n"
    assert_all_there(found)


@pytest.mark.parametrize("async_save", [False, True])
def test_the_safetensors_library_agrees(async_save):
    library = pytest.importorskip("safetensors.numpy")
    assert_all_there(load_checkpoint(saved("ours.safetensors", async_save=async_save)))
    assert_all_there(library.load_file("ours.safetensors"))
    library.save_file(ARRAYS, "theirs.safetensors", {"format": "pt"})
    assert_all_there(load_checkpoint("theirs.safetensors"))


def test_numpy_agrees(convert):
    convert(saved("a.ckpt"), "ours.npz")
    with np.load("ours.npz") as archive:
        assert_all_there(archive)
    np.savez_compressed("theirs.npz", w=ARRAYS["a.int32"].astype(">i4").T)
    convert("theirs.npz", "b.ckpt")
    assert load_checkpoint("b.ckpt")["w"].asnumpy().tolist() == ARRAYS["a.int32"].T.tolist()


def test_bfloat16_is_widened_only_for_numpy(convert):
    save_checkpoint({"w": Tensor([1.5], ms.bfloat16)}, "a.safetensors")
    assert load_checkpoint("a.safetensors")["w"].dtype == ms.bfloat16
    convert("a.safetensors", "a.npz")
    with np.load("a.npz") as archive:
        np.testing.assert_array_equal(archive["w"], np.float32([1.5]), strict=True)


def test_a_network_loads_the_chosen_names():
    source, target = nn.Dense(2, 3, "ones", "ones"), nn.Dense(2, 3)
    save_checkpoint(source, "net.safetensors")
    assert list(load_checkpoint("net.safetensors", target, filter_prefix="bias")) == ["weight"]
    assert (float(target.weight.sum()), float(target.bias.sum())) == (6, 0)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ({"__metadata__": 1}, {}),
        ({"w": Tensor(1j, ms.complex128)}, {}),
        ({"w": 1}, {"crc_check": True}),
    ],
)
def test_what_safetensors_cannot_hold_leaves_the_previous_file(values, options):
    with pytest.raises(ValueError, match="expected"):
        save_checkpoint(values, saved("a.safetensors"), **options)
    assert_all_there(load_checkpoint("a.safetensors"))


def header(**changes):
    return json.dumps({"w": {"dtype": "I16", "shape": [2], "data_offsets": [0, 4]} | changes})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (header()[:-1], "malformed"),
        ("[" * 99999 + "]" * 99999, "expected an object"),
        (header(dtype="F8_E4M3"), 'got "F8_E4M3"; expected BOOL'),
        (header(shape=[3]), "it has 4 bytes; expected 6"),
        (header(shape=[-2, -1]), "expected"),
        (header(shape=[2**62, 8]), "expected"),
        (header(shape=[2] + [1] * 64), "rank"),
        (header(data_offsets=[2, 4]), "no gap"),
        (header(data_offsets=[0, 2**40]), "truncated"),
        (header(data_offsets=[0, 2**63]), "under 2\\^63"),
    ],
    ids=lambda x: x[:20],
)
def test_a_wrong_header_is_refused(text, message):
    Path("a.safetensors").write_bytes(len(text).to_bytes(8, "little") + text.encode() + bytes(4))
    with pytest.raises(ValueError, match=rf"a\.safetensors: .*{message}"):
        load_checkpoint("a.safetensors")


def test_a_failed_conversion_says_why_and_writes_nothing(convert, capsys):
    np.savez("pickled.npz", w=np.array([Path()]))
    Path("cut.npz").write_bytes(Path("pickled.npz").read_bytes()[:-9])
    for source, target, message in [
        ("pickled.npz", "b.ckpt", "allow_pickle"),
        ("cut.npz", "b.ckpt", "cut.npz"),
        ("absent.ckpt", "b.npz", "no such file"),
        (saved("a.ckpt"), "b.pt", "suffix"),
        ("a.ckpt", "absent/b.npz", "absent/b.npz"),
    ]:
        assert convert(source, target) == 1
        assert message in capsys.readouterr().err
    assert not list(Path().glob("b.*"))
