"""The routines' kernels agree with the CPU's. The sizes are chosen to reach each of their paths."""

import re
from pathlib import Path

import numpy as np
import pytest
from both import assert_agree, reals, whole_numbers, with_gradients

import mindspore as ms
from mindspore import Tensor, ops
from porcini import _core, _profile

pytestmark = pytest.mark.usefixtures("on_gpu")

ROOT = Path(__file__).parents[2]


def with_specials(x):
    """Its first rows start with what is not finite."""
    x[0, :2], x[1, 1], x[2, 2], x[3] = -np.inf, np.nan, np.inf, -np.inf
    return x


@pytest.mark.parametrize(
    ("pool", "shape", "dtype"),
    [
        (ops.MaxPool(3, 2, "same"), (4, 8, 7, 6), "float16"),
        (ops.MaxPool((2, 3), (3, 1)), (4, 3, 9, 5), "float32"),
        (ops.MaxPool3D(3, (1, 2, 2), "same"), (4, 6, 3, 5, 4), "float64"),
    ],
)
def test_pooling_and_its_gradient(pool, shape, dtype):
    assert_agree(with_gradients(pool), with_specials(whole_numbers(shape, dtype)))


@pytest.mark.parametrize("kind", [ops.Softmax, ops.LogSoftmax])
@pytest.mark.parametrize(
    ("length", "dtype"), [(3, "float32"), (128, "float16"), (1001, "float32"), (4100, "float64")]
)
def test_softmax(kind, length, dtype):
    x = with_specials(reals((5, length), dtype) * 8)
    assert_agree(kind(), x, tolerance=max(np.finfo(dtype).eps * 8, 1e-12))


def test_rows_may_start_at_any_element():
    assert_agree(
        lambda x: ops.Softmax()(x[1:].reshape(3, 128)), reals(385, "float16"), tolerance=1e-3
    )


# (shape, axis), for each way in which threads share a scan.
SCANS = {
    "a thread a line": ((300, 7), 1),
    "a warp a line": ((3, 333, 2), 1),
    "a line in parts": ((2, 9001), 1),
    "columns in parts": ((2, 301, 9), 1),
}


@pytest.mark.parametrize(("shape", "axis"), SCANS.values(), ids=SCANS)
def test_scans(shape, axis):
    def scans(x, signs):
        products = with_gradients(lambda signs: ops.CumProd()(signs, axis))(signs)
        sums = ops.CumSum(reverse=True)(x, axis), ops.CumSum()(x.astype("int32"), axis)
        return *products, *sums, ops.Cummin(axis)(x)[0]

    assert_agree(scans, whole_numbers(shape, most=1000), np.sign(reals(shape)))


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("shape", [(700, 5), (4, 300), (4, 4200)], ids=str)
def test_sorts_are_stable(shape, descending):
    x = with_specials(whole_numbers(shape, most=40) * np.sign(reals(shape)))
    assert_agree(ops.Sort(descending=descending), x)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float16", "float64"])
def test_sorts_of_each_kind_of_key(dtype):
    assert_agree(ops.Sort(), whole_numbers((2100,), most=127).astype("int8").astype(dtype))


@pytest.mark.parametrize("count", [1, 13, 2500])
def test_top_k(count):
    assert_agree(lambda x: ops.TopK(sorted=True)(x, count), whole_numbers((9000,), most=900))


@pytest.mark.parametrize("count", [1, 70, 2100])
def test_suppression(count):
    random = np.random.default_rng(0)
    corners = random.uniform(0, 4 * count**0.5, (count, 2))
    columns = corners, corners + random.uniform(5, 20, (count, 2)), random.random((count, 1))
    assert_agree(ops.NMSWithMask(0.3), np.hstack(columns).astype("float32"))


@pytest.mark.parametrize(("channels", "samples", "end_mode"), [(3, 2, 1), (3, 0, 0), (132, 2, 0)])
def test_regions_and_their_gradient(channels, samples, end_mode):
    random = np.random.default_rng(0)
    regions = np.hstack([random.integers(-1, 3, (40, 1)), random.uniform(-9, 25, (40, 4))])
    regions[:4] = [[0, 0, 0, 0, 0], [1, 3, 3, 2, 2], [0, -1e6, 1, 1e6, 8], [1, 2, np.nan, 5, 5]]
    regions = regions.astype("float32")
    align = ops.ROIAlign(2, 3, 0.5, samples, end_mode)
    pooled = with_gradients(lambda x: align(x, Tensor(regions)))
    assert_agree(pooled, reals((2, channels, 6, 7)), tolerance=1e-5)


def ints(*values):
    return Tensor(values, ms.int32)


def sparse(*labels):
    return Tensor([[0, i] for i in range(len(labels))]), ints(*labels), Tensor([1, len(labels)])


NEGATE = ops.Custom(np.negative, lambda x: x, lambda x: x, func_type="pyfunc")
# A call of each routine, on a float32 tensor of shape (1, 2, 2, 2).
CALLS = {
    "ArgSort": ops.Sort(),
    "Callback": ms.ms_function(lambda x: NEGATE(x + 1)),
    "Convolution": lambda x: ops.Conv2D(1, 2)(x, x),
    "Ctc": lambda x: ops.CTCLossV2()(x.reshape(2, 1, 4), ints([1]), (2,), (1,)),
    "EditDistance": lambda x: ops.EditDistance()(*sparse(1, 2), *sparse(2)),
    "Factorize": ops.MatrixDeterminant(),
    "Iterated": lambda x: ops.Igamma()(x, x),
    "MatMul": lambda x: x @ x,
    "MaxPool": ops.MaxPool(2),
    "PoolRegions": lambda x: ops.ROIAlign(1, 1, 1.0)(x, x.reshape(1, 8)[:, :5]),
    "Scan": lambda x: x.cumsum(),
    "Softmax": ops.Softmax(),
    "Solve": lambda x: ops.MatrixSolve()(x, x),
    "Suppress": lambda x: ops.NMSWithMask()(x.reshape(1, 8)[:, :5]),
    "Transducer": lambda x: ops.RNNTLoss()(x, ints([1]), ints(2), ints(1)),
    "Unpool": ops.GradOperation()(ops.MaxPool(2)),
}
POSITIVE = np.arange(1, 9, dtype="float32").reshape(1, 2, 2, 2)


def test_the_manual_lists_what_runs_on_the_host():
    headers = "".join(path.read_text() for path in ROOT.glob("src/primitives/*.h"))
    assert set(CALLS) == set(re.findall(r"struct (\w+) final : Routine", headers))

    def uses_host(call):
        _core.start_profiling(str)
        try:
            call(Tensor(POSITIVE))
        finally:
            steps = _core.stop_profiling().steps
        return any(step.is_on_host for step in steps)

    section = (
        (ROOT / "docs/cuda-libraries.md")
        .read_text()
        .split("## What runs on the host")[1]
        .split("\n#")[0]
    )
    listed = set(re.findall(r"^\| `(\w+)`", section, re.MULTILINE))
    assert listed == {name for name, call in CALLS.items() if uses_host(call)}


def test_the_profiler_names_what_runs_on_the_host(tmp_path, monkeypatch):
    monkeypatch.setattr(_profile, "measure_limits", lambda: _profile.Limits(1, 1))
    profiler = ms.Profiler(output_path=str(tmp_path))
    CALLS["Solve"](CALLS["MatMul"](Tensor(POSITIVE)))
    assert re.findall(r"(\w+) \(on the host\)", profiler.analyse()) == ["MatrixSolve"]
