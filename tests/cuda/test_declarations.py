"""What the back end declares of NVIDIA's interfaces agrees with NVIDIA's headers."""

import os
import subprocess
from pathlib import Path

import pytest
from wheels import wheel_file

HERE = Path(__file__).parent
API = Path("backends/cuda/api.h")


@pytest.fixture
def complaints_about(tmp_path):
    """What the compiler says of api.h, once `old` is replaced by `new` in it."""

    def check(old="", new=""):
        (tmp_path / API).parent.mkdir(parents=True)
        (tmp_path / API).write_text((HERE / "../../src" / API).read_text().replace(old, new))
        folders = [
            tmp_path,
            wheel_file("nvidia-cuda-runtime", "include/cuda.h").parent,
            wheel_file("nvidia-cuda-nvrtc", "include/nvrtc.h").parent,
        ]
        command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-x", "c++"]
        command += [f"-I{folder}" for folder in folders] + [HERE / "declarations.inc"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stderr

    return check


def test_declarations_agree(complaints_about):
    assert complaints_about() == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("unsigned long long", "unsigned"),
        ("OUT_OF_MEMORY, 2", "OUT_OF_MEMORY, 3"),
        ("CUresult(CUdevice*, int)", "CUresult(int, CUdevice*)"),
        ("cuMemGetInfo_v2", "cuMemGetInfo"),
    ],
)
def test_a_wrong_declaration_is_caught(complaints_about, old, new):
    assert "static assert" in complaints_about(old, new).replace("_", " ")
