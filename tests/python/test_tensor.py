"""Making a tensor, printing it, and its arithmetic and methods."""

import copy
import operator
import pickle

import numpy as np
import pytest
from support import ALL, assert_same, f32, ramp, refusal, run, sample

import mindspore as ms
from mindspore import Tensor
from mindspore.common.initializer import One


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (1.5, "float32"),
        ([[1, 2.5]], "float32"),
        ([], "float32"),
        (3, "int64"),
        ((1, 2), "int64"),
        (True, "bool"),
        (1j, "complex128"),
        (np.float64(0.1), "float64"),
        (np.zeros((2, 0, 3), np.uint16), "uint16"),
        ([Tensor(1), Tensor(2)], "int64"),
    ],
    ids=repr,
)
def test_the_dtype_that_data_gets(data, dtype):
    assert_same(Tensor(data), np.array(data, dtype))


def test_construction_with_a_dtype_or_an_initializer():
    assert_same(Tensor([1.9, -1.9], ms.int8), np.array([1, -1], np.int8))
    assert_same(Tensor(Tensor([1, 2]), ms.float32), f32([1, 2]))
    assert_same(Tensor(0.1, ms.float64), np.float64(0.1))
    assert_same(Tensor(shape=(2,), dtype=ms.float32, init=One()), f32([1, 1]))


@pytest.mark.parametrize(
    "data", [None, "1", [[1], [2, 3]], [None], {1: 2}, 1 << 70, np.array(["a"])]
)
def test_data_that_is_no_array_of_numbers(data):
    with pytest.raises(TypeError, match=r"Tensor: 'input_data' .*; expected"):
        Tensor(data)


@pytest.mark.parametrize("dtype", ALL)
def test_copies_and_pickles_are_equal_and_separate(dtype):
    array = sample((2, 3), dtype)
    original = Tensor(array)
    for twin in copy.copy(original), copy.deepcopy(original), pickle.loads(pickle.dumps(original)):
        assert_same(twin, array)
        twin.asnumpy()[...] = 0
    assert_same(original, array)


def test_properties():
    x = Tensor(ramp(2, 3, dtype="int16"))
    assert (x.shape, x.dtype, x.ndim, x.size, len(x)) == ((2, 3), ms.int16, 2, 6, 2)
    assert (x.itemsize, x.nbytes, x.strides) == (2, 12, (6, 2))
    assert {x: 1}[x] == 1


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ([1.0, 2.0], "[2], dtype=Float32, value= [ 1.00000000e+00,  2.00000000e+00]"),
        (np.float16([-1]), "[1], dtype=Float16, value= [-1.0000e+00]"),
        (0.25, "[], dtype=Float32, value= 0.25"),
        ([True, False], "[2], dtype=Bool, value= [ True, False]"),
        (np.uint8([[1, 20], [3, 4]]), "[2, 2], dtype=UInt8, value=\n[[ 1, 20],\n [ 3,  4]]"),
        ([range(7)], "[1, 7], dtype=Int64, value=\n[[0, 1, 2, ... 4, 5, 6]]"),
        ([], "[0], dtype=Float32, value= []"),
    ],
)
def test_printing(data, text):
    x = Tensor(data)
    assert repr(x) == f"Tensor(shape={text})"
    assert str(x) == f"{x}" == str(x.asnumpy())


def test_python_numbers():
    assert (bool(Tensor([0])), int(Tensor(2.9)), float(Tensor([3]))) == (False, 2, 3.0)
    assert ("abc"[Tensor(1)], f"{Tensor(0.5):.2f}") == ("b", "0.50")
    for convert in bool, int, float:
        with pytest.raises(ValueError, match=r"shape is \(1, 1\)"):
            convert(Tensor([[1]]))
    with pytest.raises(TypeError, match="no index"):
        operator.index(Tensor(1.0))
    with pytest.raises(TypeError, match="rank 0"):
        list(Tensor(1))


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        ("bool", "int8", "int8"),
        ("int8", "uint8", "int16"),
        ("uint8", "int16", "int16"),
        ("int16", "uint16", "int32"),
        ("int32", "uint32", "int64"),
        ("int64", "uint64", "float64"),
        ("int32", "int64", "int64"),
        ("int64", "float16", "float16"),
        ("float16", "bfloat16", "float32"),
        ("float32", "float64", "float64"),
        ("float64", "complex64", "complex128"),
        ("uint8", 1, "uint8"),
        ("bool", 1, "int64"),
        ("bool", True, "bool"),
        ("float16", 0.5, "float16"),
        ("int64", 0.5, "float32"),
        ("float32", 1j, "complex64"),
        ("float16", np.float64(2), "float16"),
        ("int8", np.int64(2), "int8"),
    ],
)
def test_promotion(left, right, result):
    x = np.ones(3, left)
    y = np.ones(3, right) if isinstance(right, str) else right
    want = np.ones(3, result) * np.asarray(y).astype(result)
    assert_same(run(lambda x, y: (x * y, y * x), x, y), (want, want))


def test_a_python_number_keeps_all_its_bits():
    assert_same(run(lambda x: x + 0.1, np.zeros(1)), np.array([0.1]))
    assert_same(run(lambda x: x + (2**64 - 1), np.zeros(1, np.uint64)), np.uint64([2**64 - 1]))


@pytest.mark.parametrize(
    "other",
    [2, 2.0, np.float32(2), f32([2, 4, 1]), [2.0, 4.0, 1.0]],
    ids=lambda x: type(x).__name__,
)
@pytest.mark.parametrize(
    "name",
    ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "le", "eq", "ne", "gt", "ge"],
)
def test_arithmetic_with_an_operand_on_either_side(name, other):
    function, x = getattr(operator, name), f32([1, 2, 4])
    got = run(lambda x: (function(x, other), function(other, x)), x)
    assert_same(got, (function(x, f32(other)), function(f32(other), x)), ulps=2)


def test_operands_that_are_no_numbers():
    x = Tensor([1])
    assert operator.eq(x, None) is False
    assert (x != "a") is True
    with pytest.raises(TypeError, match="unsupported operand"):
        x + None


ALIKE = {
    "signs": lambda x: (-x, +x, abs(x)),
    "bits": lambda x: (x > 0) & ~(x > 1) | (x < -1) ^ True,
    "reshape": lambda x: (x.reshape(4, -1), x.reshape((24,)), x.ravel()),
    "flatten": lambda x: (x.flatten(), x.flatten("F")),
    "transpose": lambda x: (x.T, x.transpose(), x.transpose(1, 0, 2), x.transpose([1, 0, 2])),
    "swapaxes": lambda x: x.swapaxes(0, -1),
    "squeeze": lambda x: (x[:1, :1].squeeze(), x[:1, :1].squeeze(1)),
    "sum": lambda x: (x.sum(), x.sum((0, 1), keepdims=True)),
    "mean": lambda x: x.mean(2),
    "extremes": lambda x: (x.max(), x.min(1, keepdims=True)),
    "truth": lambda x: (x.all(), x.any(1)),
    "clip": lambda x: (x.clip(-1, 0.5), x.clip(None, 0)),
    "astype": lambda x: (x.astype(np.int32), x.astype("float64"), x.astype(bool), x.copy()),
    "iteration": tuple,
}


@pytest.mark.parametrize("name", ALIKE)
def test_methods_that_numpy_has_too(name):
    x = sample((2, 3, 4))
    assert_same(run(ALIKE[name], x), ALIKE[name](x))


def test_methods_that_differ_from_numpy():
    x = f32([[1, 5], [7, 2]])
    assert_same(run(lambda x: (x.argmax(), x.argmin(1)), x), (np.int32(2), np.int32([0, 1])))
    assert_same(run(lambda x: (x > 1).sum(), x), np.int32(3))
    assert_same(run(lambda x: x.fill(3), x), np.full_like(x, 3))
    assert_same(run(lambda x: x[0].expand_as(x).expand_dims(0), x), f32([[[1, 5], [1, 5]]]))
    assert_same(run(lambda x: x.astype(ms.int32) / -2, x), np.int32([[0, -2], [-3, -1]]))
    assert "'axis2' is 2" in refusal(ValueError, lambda x: x.swapaxes(0, 2), x)
