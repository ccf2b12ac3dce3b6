"""What the back end declares of NVIDIA's interfaces agrees with NVIDIA's headers."""

import os
import subprocess
from pathlib import Path

import pytest
from wheels import wheel_file

HERE = Path(__file__).parent
APIS = Path("backends/cuda/api.h"), Path("backends/cuda/nccl_api.h")
# Of these, nccl.h needs only two types, and the real ones need the toolkit.
TOOLKIT_HEADERS = "cuda_runtime.h", "cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h"


@pytest.fixture
def complaints_about(tmp_path):
    """What the compiler says of them, once `old` is replaced by `new`."""

    def check(old="", new=""):
        for api in APIS:
            (tmp_path / api).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / api).write_text((HERE / "../../src" / api).read_text().replace(old, new))
        for name in TOOLKIT_HEADERS:
            (tmp_path / name).write_text(
                "using cudaStream_t = CUstream; using cudaEvent_t = CUevent;"
            )
        folders = [
            tmp_path,
            wheel_file("nvidia-cuda-runtime", "include/cuda.h").parent,
            wheel_file("nvidia-cuda-nvrtc", "include/nvrtc.h").parent,
            wheel_file("nvidia-nccl-cu13", "include/nccl.h").parent,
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
        ("ncclFloat32, 7", "ncclFloat32, 6"),
    ],
)
def test_a_wrong_declaration_is_caught(complaints_about, old, new):
    assert "static assert" in complaints_about(old, new).replace("_", " ")
