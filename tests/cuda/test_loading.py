"""How a process finds NVIDIA's libraries, keeps its kernels, and ends."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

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


def test_processes_may_fill_the_cache_together(run, tmp_path):
    with ThreadPoolExecutor() as pool:
        assert [each.stdout for each in pool.map(run, [PROGRAM] * 3)] == [ANSWER] * 3
    assert [path.suffix for path in tmp_path.glob("cuda/*")] == [""]


def test_tensors_may_outlive_the_program(run):
    result = run(PROGRAM + "cycle = [x + x]; cycle.append(cycle)")
    assert (result.returncode, result.stdout, result.stderr) == (0, ANSWER, "")


def test_a_driver_without_a_card_says_so(run):
    assert "CUDA_ERROR_NO_DEVICE" in run(PROGRAM, CUDA_VISIBLE_DEVICES="").stderr


@pytest.mark.parametrize(
    ("version", "remedy"),
    [("11080", "install one for CUDA 12.1 or later"), ("12060", "nvidia-cuda-nvrtc-cu12")],
    ids=["an old driver", "no compiler for the driver"],
)
@pytest.mark.usefixtures("double")
def test_the_doctor_says_what_a_program_is_told(run, version, remedy):
    doctor = "from porcini import _doctor; _doctor.examine()"
    result = run(doctor + PROGRAM, PORCINI_DOUBLE_DRIVER_VERSION=version)
    (problem,) = re.findall(r"GPU +none: (.*)", result.stdout)
    assert remedy in problem
    assert result.stderr.count(problem) == 1


@pytest.mark.usefixtures("double")
def test_the_device_id_counts_visible_cards_and_a_full_card_leaves_it_usable(run):
    program = f"""
from mindspore import context, float32, ops
context.set_context(device_id=1)
try:
    ops.Ones()((1 << 33,), float32)
except MemoryError as error:
    print(error)
{PROGRAM}"""
    printed = run(program, CUDA_VISIBLE_DEVICES="5,3").stdout
    assert f"{1 << 35} bytes on the GPU: Test double 3 has" in printed
    assert printed.endswith(ANSWER)


def test_the_real_nvrtc_gives_the_driver_machine_code(run, tmp_path, double):
    (tmp_path / "libcuda.so.1").symlink_to(double / "libcuda.so.1")
    result = run(PROGRAM, LD_LIBRARY_PATH=f"{tmp_path}:{nvrtc_library().parent}")
    assert "cuModuleLoadData failed with CUDA_ERROR_INVALID_IMAGE" in result.stderr
    (entry,) = tmp_path.glob("cuda/*")
    assert b"\x7fELF" in entry.read_bytes()
