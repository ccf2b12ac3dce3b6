"""Where a checkpoint goes, and what is left when saving fails."""

import errno
import os
import resource
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

from mindspore import Parameter, Tensor, load_checkpoint, save_checkpoint
from mindspore.train import _checkpoint_file


@pytest.fixture
def path(tmp_path):
    """A checkpoint in which `step` is 1."""
    save_checkpoint({"step": 1}, tmp_path / "last.ckpt")
    return tmp_path / "last.ckpt"


def step(path):
    return int(load_checkpoint(path)["step"])


@pytest.mark.parametrize("name", ["a", "a.ckpt", "a.1", "a" * 250], ids=lambda name: name[:9])
def test_the_suffix_is_added_once(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    save_checkpoint({"step": 1}, name)
    assert os.listdir() == [name.removesuffix(".ckpt") + ".ckpt"]


def test_a_read_only_file_is_replaced_through_its_link(path):
    path.chmod(0o400)
    link = path.with_name("link.ckpt")
    link.symlink_to(path)
    save_checkpoint({"step": 2}, link)
    assert (link.is_symlink(), step(path)) == (True, 2)


@pytest.mark.parametrize(
    ("kind", "name"), [(IsADirectoryError, ""), (FileNotFoundError, "absent/a.ckpt")]
)
def test_a_wrong_destination_is_named(tmp_path, kind, name):
    with pytest.raises(kind) as caught:
        save_checkpoint({"step": 1}, tmp_path / name)
    assert str(tmp_path / name) in str(caught.value)


def test_running_out_of_room_keeps_the_previous_file(path):
    values = {"step": 2, "w": Tensor(np.zeros(1 << 20))}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, limits[1]))
    try:
        with pytest.raises(OSError, match=r"last\.ckpt") as caught:
            save_checkpoint(values, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (caught.value.errno, step(path), list(path.parent.iterdir())) == (errno.EFBIG, 1, [path])


def run_saving(path, statements):
    program = f"import os, sys, mindspore as ms; path = sys.argv[1]\n{statements}"
    return subprocess.run([sys.executable, "-c", program, path], check=False).returncode


def test_a_kill_keeps_the_previous_file(path):
    statements = """
class Fatal(ms.Tensor):
    def asnumpy(self):
        os.kill(os.getpid(), 9)
ms.save_checkpoint({"step": 2, "w": ms.Tensor([0] * 9999), "end": Fatal(0)}, path)
"""
    assert run_saving(path, statements) == -signal.SIGKILL
    (draft,) = path.parent.glob(".saving-*")
    assert draft.stat().st_size > 0
    assert step(path) == 1


def test_an_asynchronous_save_is_finished_at_exit(path):
    assert run_saving(path, "ms.save_checkpoint({'step': 2}, path, async_save=True)") == 0
    assert step(path) == 2


def test_an_asynchronous_save_has_the_values_at_its_call(path, monkeypatch):
    changed, save = threading.Event(), _checkpoint_file.save
    monkeypatch.setattr(_checkpoint_file, "save", lambda *args: changed.wait() and save(*args))
    counter = Parameter(np.int32([2]))
    save_checkpoint({"step": counter}, path, async_save=True)
    counter.asnumpy()[0] = 3
    changed.set()
    assert step(path) == 2


def test_saves_land_in_the_order_of_their_calls(path):
    save_checkpoint({"step": 2, "w": Tensor(np.zeros(1 << 20))}, path, async_save=True)
    save_checkpoint({"step": 3}, path)
    assert step(path) == 3


def test_the_arguments_are_left_alone(path):
    items = [{"name": "w", "data": Tensor([1])}]
    save_checkpoint(items, path, append_dict={"step": 2, "epoch": 1})
    assert (len(items), list(load_checkpoint(path))) == (1, ["w", "step", "epoch"])
