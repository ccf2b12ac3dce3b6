"""What the back end declares of NVIDIA's interfaces agrees with NVIDIA's headers."""

import os
import subprocess
from pathlib import Path

import pytest
from wheels import wheel_file

HERE = Path(__file__).parent
APIS = [Path("backends/cuda", name) for name in ("api.h", "nccl_api.h", "libraries/api.h")]


@pytest.fixture
def complaints_about(tmp_path):
    """What the compiler says of them, once `old` is replaced by `new`."""

    def check(old="", new=""):
        for api in APIS:
            (tmp_path / api).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / api).write_text((HERE / "../../src" / api).read_text().replace(old, new))
        folders = [
            tmp_path,
            wheel_file("nvidia-cuda-runtime", "include/cuda.h").parent,
            wheel_file("nvidia-cuda-nvrtc", "include/nvrtc.h").parent,
            wheel_file("nvidia-cuda-crt", "include/crt/host_defines.h").parents[1],
            wheel_file("nvidia-cublas", "include/cublas_v2.h").parent,
            wheel_file("nvidia-cudnn-cu13", "include/cudnn_graph.h").parent,
            wheel_file("nvidia-nccl-cu13", "include/nccl.h").parent,
        ]
        command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-x", "c++"]
        command += [f"-isystem{folder}" for folder in folders] + [HERE / "declarations.inc"]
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
        ("ncclFloat32, 7", "ncclFloat32, 6"),
        ("CUDNN_DATA_HALF, 2", "CUDNN_DATA_HALF, 3"),
    ],
)
def test_a_wrong_declaration_is_caught(complaints_about, old, new):
    assert "static assert" in complaints_about(old, new).replace("_", " ")
