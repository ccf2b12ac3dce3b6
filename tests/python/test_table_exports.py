"""The operator table, exported: through ONNX Runtime, and through a MINDIR file.

`make test-exchange` takes every row in every dtype. Otherwise these are a few operators that reach
every primitive between them.
"""

import re

import numpy as np
import pytest
from support import COMPLEX, FLOATS, IS_LONG, as_arrays, assert_same, leaves
from table import TABLE
from table._checks import as_function

import mindspore as ms
from mindspore import Tensor, nn

SAMPLE = """Argmax Atan2 AvgPool Cholesky Concat Conv2D Conv2DBackpropFilter Conv2DTranspose CumProd
CumSum Erf Erfc Expm1 FloorDiv FloorMod Gather GatherD GRU IOU LayerNorm LGamma Log1p LogSoftmax
LSTM LuSolve MatMul MatrixDeterminant MatrixInverse MaxPoolGrad MaxPoolWithArgmax NMSWithMask Pad
Pow ReduceProd RightShift ROIAlign ScatterMax ScatterUpdate Sort StridedSlice StridedSliceGrad TopK
UniformReal"""
# Those that the manual lists.
BY_ELEMENTS = "no shape that depends"
REFUSALS = {
    "MINDIR": BY_ELEMENTS,
    "ONNX": rf"{BY_ELEMENTS}|has complex numbers|needs (ctc|transducer|edit_distance|\w+_sample"
    r"|\w+_gamma|solve\[least_squares|pool_regions.*'samples': (0|-)|spread_regions)",
}
CASES = [
    pytest.param(row, dtype, id=f"{row.name}-{dtype}")
    for row in TABLE
    for dtype in row.dtypes
    if IS_LONG or (row.name in SAMPLE.split() and dtype == row.dtype)
]


def exported(row, dtype, path, file_format):
    """The inputs, and the results that the row gives next."""
    arrays = row.inputs(dtype)

    def function(*tensors):
        return [x for x in leaves(as_function(row)(*tensors)[0]) if isinstance(x, Tensor)]

    if not function(*map(Tensor, arrays)):
        pytest.skip("it gives no tensor")
    try:
        ms.export(function, *map(Tensor, arrays), file_name=path, file_format=file_format)
    except NotImplementedError as error:
        assert re.search(REFUSALS[file_format], str(error))  # noqa: PT017
        pytest.skip(f"refused: {str(error).split(': ', 2)[2]}")
    return arrays, as_arrays(function(*map(Tensor, arrays)))


@pytest.mark.parametrize(("row", "dtype"), CASES)
def test_mindir(row, dtype, tmp_path):
    arrays, want = exported(row, dtype, tmp_path / "row", "MINDIR")
    got = nn.GraphCell(ms.load(tmp_path / "row.mindir"))(*map(Tensor, arrays))
    assert_alike(as_arrays(got), want)


def through_runtime(path, arrays, want):
    """NumPy has no bfloat16 of its own, so that crosses as bits."""
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = runtime.InferenceSession(path, options)

    def fed(x):
        if x.dtype.name == "bfloat16":
            return runtime.OrtValue.ortvalue_from_numpy_with_onnx_type(x.view(np.uint16), 16)
        return runtime.OrtValue.ortvalue_from_numpy(x)

    def fetched(x, like):
        if like.dtype.name != "bfloat16":
            return x.numpy()
        return Tensor.from_dlpack(x._ortvalue.to_dlpack()).asnumpy()

    feed = {f"input_{i}": fed(np.array(x, order="C")) for i, x in enumerate(arrays)}
    found = session.run_with_ort_values([f"output_{i}" for i in range(len(want))], feed)
    return tuple(map(fetched, found, want))


@pytest.mark.parametrize(("row", "dtype"), CASES)
def test_onnx(row, dtype, tmp_path):
    onnx = pytest.importorskip("onnx")
    arrays, want = exported(row, dtype, tmp_path / "row", "ONNX")
    onnx.checker.check_model(tmp_path / "row.onnx", full_check=True)
    assert_alike(through_runtime(tmp_path / "row.onnx", arrays, want), want)


def assert_alike(got, want):
    errors = {"float16": 4e-3, "bfloat16": 3e-2, "float64": 1e-11, "complex128": 1e-11}
    for x, y in zip(got, want, strict=True):
        if y.dtype.name not in FLOATS + COMPLEX:
            assert_same(x, y)
            continue
        assert (x.dtype, x.shape) == (y.dtype, y.shape)
        error = errors.get(y.dtype.name, 2e-5)
        wide = complex if y.dtype.name in COMPLEX else float
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(x.astype(wide), y.astype(wide), rtol=error, atol=error)
