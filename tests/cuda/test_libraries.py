"""Products by cuBLAS and cuDNN agree with the CPU's, however their operands lie."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from both import assert_agree, on_both, reals, whole_numbers, with_gradients
from test_attention import FUSED, SHAPES
from wheels import wheel_file

import porcini
from mindspore import Tensor, context, ms_function, ops

pytestmark = pytest.mark.usefixtures("on_gpu")

FLOATS = ["float16", "bfloat16", "float32", "float64"]

# (the operands' shapes, the views of them that are multiplied).
PRODUCTS = {
    "plain": ((5, 7), (7, 3), lambda a, b: (a, b)),
    "transposed": ((7, 5), (3, 7), lambda a, b: (a.T, b.T)),
    "one transposed": ((5, 7), (3, 7), lambda a, b: (a, b.T)),
    "blocks": ((6, 9), (5, 11), lambda a, b: (a[1:, 1:8], b[2:, 3:10].T)),
    "a row and a column": ((7, 4), (7, 3), lambda a, b: (a[:, 1:2].T, b[:, 2:])),
    "a column and a row": ((5, 4), (3, 2), lambda a, b: (a[:, 1:2], b[:, 1:].T)),
    "gaps": ((5, 14), (7, 3), lambda a, b: (a[:, ::2], b[::-1])),
    "batches": ((2, 3, 5, 7), (2, 3, 4, 7), lambda a, b: (a, b.swapaxes(2, 3))),
    "one matrix for all": ((5, 7), (3, 7, 4), lambda a, b: (a, b)),
    "a batch backwards": ((3, 5, 7), (3, 7, 4), lambda a, b: (a[::-1], b)),
    "heads": ((2, 5, 3, 4), (2, 6, 3, 4), lambda a, b: (a.swapaxes(1, 2), b.transpose(0, 2, 3, 1))),
    "no terms": ((5, 0), (0, 3), lambda a, b: (a, b)),
}


@pytest.mark.parametrize(("a", "b", "views"), PRODUCTS.values(), ids=PRODUCTS)
def test_matrices_in_each_layout(a, b, views):
    product = ms_function(lambda a, b: ops.matmul(*views(a, b)))
    assert_agree(product, whole_numbers(a), whole_numbers(b))


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64", "complex128", "int32"])
def test_matrices_of_each_dtype(dtype):
    """The sums pass what half precision holds exactly."""
    a, b = (np.abs(whole_numbers(shape, most=9)).astype(dtype) for shape in [(3, 200), (200, 2)])
    assert_agree(ops.MatMul(), a * (1 + 2j) if a.dtype.kind == "c" else a, b)


# (the image's shape, the filter's, the operator's options).
CONVOLUTIONS = {
    "same": ((2, 8, 6, 5), (8, 8, 3, 3), {"pad_mode": "same"}),
    "uneven padding": ((2, 3, 8, 7), (8, 3, 3, 3), {"pad_mode": "same", "stride": 2}),
    "more before": ((1, 2, 5, 6), (3, 2, 2, 3), {"pad_mode": "pad", "pad": (3, 0, 1, 2)}),
    "rows left over": ((2, 2, 9, 8), (3, 2, 2, 2), {"stride": (3, 4)}),
    "dilated groups": ((2, 6, 7, 7), (9, 2, 2, 3), {"group": 3, "dilation": (3, 2)}),
    "depthwise": ((2, 8, 5, 5), (8, 1, 3, 3), {"group": 8, "pad_mode": "same"}),
    "one channel": ((1, 1, 1, 9), (1, 1, 1, 4), {}),
    "one tap": ((2, 8, 4, 4), (16, 8, 1, 1), {"stride": 2}),
    "three axes": ((2, 2, 4, 5, 3), (3, 2, 2, 3, 2), {"pad_mode": "same"}),
}


def convolution(image, weight, options):
    return (ops.Conv2D if len(image) == 4 else ops.Conv3D)(weight[0], weight[2:], **options)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, "float32") for name in CONVOLUTIONS] + [("uneven padding", each) for each in FLOATS],
)
def test_convolutions_and_their_gradients(name, dtype):
    image, weight, _ = case = CONVOLUTIONS[name]
    inputs = whole_numbers(image, dtype), whole_numbers(weight, dtype)
    # The real cuDNN may choose Winograd's algorithm or an FFT.
    assert_agree(with_gradients(convolution(*case)), *inputs, tolerance=1e-4)


def test_an_image_may_start_at_any_element():
    convolve = ops.Conv2D(2, 3)
    inputs = whole_numbers((3, 1, 5, 5), "float16"), whole_numbers((2, 1, 3, 3), "float16")
    assert_agree(lambda x, w: convolve(x[1:], w), *inputs)


def test_half_precision_is_not_widened():
    x = Tensor(reals((2, 8, 4, 4), "float16"))
    listing = porcini.kernels(
        lambda x: ops.BatchMatMul()(*[ops.Conv2D(2, 1)(x, x[:, :, :1, :1])] * 2), x
    )
    assert listing.count("routine") == 2
    assert "float32" not in listing


@pytest.mark.parametrize(
    ("switch", "product", "shapes"),
    [
        ("matmul_allow_tf32", ops.MatMul(), [(64, 64), (64, 64)]),
        ("conv_allow_tf32", ops.Conv2D(32, 3), [(4, 32, 8, 8), (32, 32, 3, 3)]),
    ],
)
def test_tf32_only_where_it_is_allowed(switch, product, shapes):
    def error():
        on_gpu, on_cpu = on_both(lambda: product(*(Tensor(reals(x)) for x in shapes)).asnumpy())
        return np.abs(on_gpu - on_cpu).max() / np.abs(on_cpu).max()

    assert error() < 1e-5
    try:
        context.set_context(gpu_config={switch: True})
        assert context.get_context("gpu_config")[switch]
        assert 1e-5 < error() < 1e-2
    finally:
        context.set_context(gpu_config={switch: False})
    assert error() < 1e-5


def run_with(program, folder, libraries, **variables):
    """In a process that finds only those libraries, which are paths by the names to give them."""
    for name, path in libraries.items():
        (folder / name).symlink_to(path)
    variables |= {"LD_LIBRARY_PATH": str(folder), "PORCINI_REQUIRE_GPU": "1"}
    start = "from porcini import _core; _core.add_library_folder = lambda folder: None\n"
    command = [sys.executable, "-c", start + program]
    return subprocess.run(
        command,
        env=os.environ | variables,
        cwd=os.path.dirname(__file__),
        capture_output=True,
        text=True,
        check=False,
    )


def runtime_in(double):
    return {name: double / name for name in ("libcuda.so.1", "libnvrtc.so.13")}


def test_a_missing_library_says_what_to_install(double, tmp_path):
    program = """
from mindspore import float32, ops
from porcini import _doctor
x = ops.ones((1, 1, 2, 2), float32)
for product in ops.BatchMatMul(), ops.Conv2D(1, 2):
    try:
        product(x, x)
    except RuntimeError as error:
        print(error)
print((x + x).sum())
print(_doctor._gpu())
"""
    for name in "libcublas.so.13", "libcudnn.so.9":
        (tmp_path / name).touch()  # It hides any that the system has.
    blas, dnn, total, *doctor = run_with(program, tmp_path, runtime_in(double)).stdout.splitlines()
    for message, title in (blas, "cuBLAS"), (dnn, "cuDNN"):
        problem = message[message.index(f"{title} did not load") :]
        assert problem.endswith('run `pip install "porcini[cuda]"`')
        assert problem in "".join(doctor)
    assert float(total) == 8


def card(version, processors, shared_bytes):
    """As cuDNN describes one."""
    return {
        "deviceVer": version,
        "multiProcessorCount": processors,
        "maxSharedMemoryPerBlockOptin": shared_bytes,
    } | json.loads(
        """{"warpSize": 32, "maxSharedMemoryPerBlock": 49152, "reservedSharedMemoryPerBlock": 1024,
        "maxRegistersPerSM": 65536, "maxCtasPerSM": 32, "maxThreadsPerBlock": 1024,
        "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535],
        "maxThreadsPerSM": 2048, "regsPerBlock": 65536, "totalGlobalMem": 80000000000,
        "smClockRateKHz": 1500000, "l2CacheSize": 41943040, "memClockRateKHz": 2000000,
        "pciDeviceId": 0, "isTccDriver": 0, "cudaDeviceId": 0, "driverVer": 13000,
        "deviceName": "", "supportCoopLaunch": 1, "memoryBusWidth": 5120, "smCountOrigin": 0,
        "oversizedSharedMemoryPerBlock": 0}"""
    )


CARDS = {
    "sm_80": card(800, 108, 163 << 10),
    "sm_90": card(900, 132, 227 << 10),
    "sm_100": card(1000, 148, 227 << 10),
}
each_card = pytest.mark.parametrize("card", CARDS if os.environ.get("EXHAUSTIVE") else ["sm_90"])


def plan_each_convolution():
    def run(case, dtype):
        inputs = (Tensor(np.zeros(shape, dtype)) for shape in case[:2])
        with_gradients(convolution(*case))(*inputs)

    for case in CONVOLUTIONS.values():
        for dtype in "float16", "float32":
            run(case, dtype)
    ops.Conv2D(1, 3)(*(Tensor(np.zeros((2, 1, 3, 3), "float16"))[1:] for _ in range(2)))
    for dtype in [*FLOATS, "tf32"]:
        print(f"\n{dtype}", flush=True)
        context.set_context(gpu_config={"conv_allow_tf32": dtype == "tf32"})
        run(((2, 64, 7, 7), (64, 64, 3, 3), {"pad_mode": "same"}), dtype.replace("tf", "float"))


def plan_attention():
    inputs = [Tensor(np.zeros(shape, "float16")) for shape in SHAPES]
    ms_function(with_gradients(FUSED["a mask of keys"]))(*inputs)


def planned(function, card, double, folder):
    """What cudnn_planner.cc prints while the function runs."""
    result = run_with(
        f"import test_libraries; test_libraries.{function.__name__}()",
        folder,
        runtime_in(double) | {"libcudnn.so.9": double / "libcudnn_planner.so.9"},
        REAL_CUDNN=str(wheel_file("nvidia-cudnn-cu13", "lib/libcudnn_graph.so.9")),
        REAL_CUDNN_CARD=json.dumps(CARDS[card]),
    )
    assert result.returncode == 0, result.stderr[-2000:]
    return result.stdout


@each_card
def test_the_real_cudnn_plans_each_convolution(double, tmp_path, card):
    printed = planned(plan_each_convolution, card, double, tmp_path)
    reports = [part.splitlines() for part in printed.split("\n\n")[1:]]
    on_tensor_cores = {dtype: {x == "tensor cores" for x in engines} for dtype, *engines in reports}
    assert on_tensor_cores["float16"] == on_tensor_cores["bfloat16"] == {True}
    assert on_tensor_cores["float32"] == {False}
    assert True in on_tensor_cores["tf32"]


@each_card
def test_the_real_cudnn_compiles_attention(double, tmp_path, card):
    assert planned(plan_attention, card, double, tmp_path).splitlines() == ["tensor cores"] * 2
