"""How a process finds NVIDIA's libraries, keeps its kernels, and ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from wheels import nvrtc_library

pytestmark = pytest.mark.usefixtures("on_gpu")

PROGRAM = """
from mindspore import Tensor, context
context.set_context(device_target="GPU")
x = Tensor([1, 2, 3]) + Tensor([4, 5, 6])
print(x.asnumpy())
"""
ANSWER = "[5 7 9]\n"


@pytest.fixture
def run(tmp_path):
    """Runs a program in a process that requires a GPU, and has its own kernel cache."""

    def run(program, **variables):
        variables |= {"PORCINI_REQUIRE_GPU": "1", "PORCINI_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", program]
        return subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, check=False
        )

    return run


def test_a_second_process_compiles_nothing(run, tmp_path):
    def files():
        return {path: path.stat().st_ino for path in tmp_path.glob("cuda/*")}

    assert run(PROGRAM).stdout == ANSWER
    first = files()
    assert run(PROGRAM).stdout == ANSWER
    assert files() == first != {}


def test_tensors_may_outlive_the_program(run):
    result = run(PROGRAM + "cycle = [x + x]; cycle.append(cycle)")
    assert (result.returncode, result.stdout, result.stderr) == (0, ANSWER, "")


def test_a_driver_without_a_card_says_so(run):
    assert "CUDA_ERROR_NO_DEVICE" in run(PROGRAM, CUDA_VISIBLE_DEVICES="").stderr


def test_the_real_nvrtc_gives_the_driver_machine_code(run, tmp_path):
    double = Path(os.environ.get("LD_LIBRARY_PATH", "").split(":")[0])
    if double.name != "double":
        pytest.skip("on a real card, every other test shows this")
    (tmp_path / "libcuda.so.1").symlink_to(double.resolve() / "libcuda.so.1")
    result = run(PROGRAM, LD_LIBRARY_PATH=f"{tmp_path}:{nvrtc_library().parent}")
    assert "cuModuleLoadData failed with CUDA_ERROR_INVALID_IMAGE" in result.stderr
    (entry,) = tmp_path.glob("cuda/*")
    assert b"\x7fELF" in entry.read_bytes()
