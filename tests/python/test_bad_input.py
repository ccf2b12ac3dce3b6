"""A wrong call raises MindSpore's exception class, and says what was given and expected."""

import numpy as np
import pytest
from support import assert_same, compiled, eager, ramp, refusal, run

import mindspore as ms
from mindspore import Tensor, ops

X = ramp(2, 3)
HALF = ramp(2, 3, dtype="float16")
INTS = ramp(2, 3, dtype="int32")
BOXES = ramp(5, 4)
SCALAR = ramp()

# The exception, the operator, its inputs, and what the message says was given.
WRONG_CALLS = [
    (TypeError, ops.IOU(), [BOXES.astype("int32"), BOXES], "int32"),
    (TypeError, ops.IOU(), [BOXES, BOXES.astype("float16")], "'gt_boxes' is float16"),
    (ValueError, ops.IOU(), [ramp(4), BOXES], "'anchor_boxes' has shape (4,)"),
    (ValueError, ops.IOU(), [BOXES, ramp(5, 5)], "(5, 5)"),
    (TypeError, ops.IOU(), [BOXES, None], "None"),
    (ValueError, ops.CheckValid(), [X, ramp(3)], "(2, 3)"),
    (ValueError, ops.CheckValid(), [BOXES, ramp(4)], "'img_metas' has shape (4,)"),
    (TypeError, ops.CheckValid(), [BOXES > 0, ramp(3)], "bool"),
    (TypeError, ops.Concat(), [[X, HALF]], "'input_x[1]' is float16"),
    (TypeError, ops.Concat(), [X], "a Tensor"),
    (TypeError, ops.Concat(), [[X, 1]], "1"),
    (ValueError, ops.Concat(2), [[X, X]], "'axis' is 2"),
    (ValueError, ops.Concat(), [[SCALAR, SCALAR]], "rank 0"),
    (ValueError, ops.Concat(), [[X, ramp(3)]], "(3,)"),
    (RuntimeError, ops.Concat(), [[X, ramp(2, 4)]], "(2, 4)"),
    (RuntimeError, ops.Concat(), [[]], "empty"),
    (TypeError, ops.Stack(), [[X, HALF]], "float16"),
    (ValueError, ops.Stack(), [[X, ramp(3, 2)]], "(3, 2)"),
    (ValueError, ops.Stack(-4), [[X]], "-4"),
    (ValueError, ops.Unstack(2), [X], "'axis' is 2"),
    (ValueError, ops.Unstack(-3), [X], "'axis' is -3"),
    (ValueError, ops.Unstack(), [ramp(0, 3)], "(0, 3)"),
    (ValueError, ops.Unstack(), [ramp(1 << 40, 0)], str(1 << 40)),
    (ValueError, ops.Split(1, 2), [X], "(2, 3)"),
    (ValueError, ops.ArgMaxWithValue(2), [X], "'axis' is 2"),
    (ValueError, ops.ArgMaxWithValue(), [SCALAR], "rank 0"),
    (ValueError, ops.ArgMaxWithValue(), [ramp(0, 6)], "(0, 6)"),
    (TypeError, ops.ArgMinWithValue(), [X.astype("complex64")], "complex64"),
    (ValueError, ops.ReduceMax(), [ramp(2, 0), 1], "(2, 0)"),
    (ValueError, ops.Transpose(), [X, (0, -2)], "(0, -2)"),
    (TypeError, ops.ReduceSum(), [X, 1.0], "float"),
    (TypeError, ops.ReduceAll(), [X], "float32"),
    (ValueError, ops.Add(), [X, ramp(2)], "(2, 3) and (2,)"),
    (TypeError, ops.Add(), [X, "1"], "'1'"),
    (TypeError, ops.Add(), [X, 1, 2], "3 arguments"),
    (ValueError, ops.Add(), [X, 1 << 64], "65 bits"),
    (TypeError, ops.BitwiseAnd(), [X, X], "float32"),
    (TypeError, ops.Less(), [X, 1j], "complex64"),
    (TypeError, ops.Exp(), [INTS], "int32"),
    (TypeError, ops.Cast(), [X, "float16"], "'float16'"),
    (TypeError, ops.Select(), [X, X, X], "'condition' is float32"),
    (ValueError, ops.AddN(), [[X, ramp(2)]], "(2,)"),
    (RuntimeError, ops.Assign(), [INTS, X], "float32"),
    (ValueError, ops.Assign(), [X, ramp(4)], "(4,)"),
    (ValueError, ops.Reshape(), [X, (4, 2)], "(4, 2)"),
    (ValueError, ops.Reshape(), [X, (-1, -1)], "(-1, -1)"),
    (ValueError, ops.Reshape(), [X, (-2, -3)], "(-2, -3)"),
    (ValueError, ops.Reshape(), [X, (1 << 62, 4, -1)], "overflows"),
    (TypeError, ops.Reshape(), [X, ramp(2)], "a Tensor"),
    (TypeError, ops.Reshape(), [X, (1.5, 4)], "float 1.5"),
    (TypeError, ops.Reshape(), [X, (1e300, 4)], "'input_shape'"),
    (ValueError, ops.Transpose(), [X, (0,)], "(0,)"),
    (ValueError, ops.Squeeze(0), [X], "(2, 3)"),
    (ValueError, ops.BroadcastTo((3, 3)), [X], "(2, 3)"),
    (ValueError, ops.Tile(), [X, (-1, 1)], "(-1, 1)"),
    (ValueError, ops.Tile(), [X, (1 << 40, 1 << 40)], "overflows"),
    (ValueError, ops.Slice(), [X, (1, 1), (2, 2)], "(2, 2)"),
    (ValueError, ops.StridedSlice(), [X, (0,), (1,), (0,)], "step is 0"),
    (IndexError, ops.StridedSlice(shrink_axis_mask=1), [X, (2,), (3,), (1,)], "index 2"),
    (TypeError, ops.Gather(), [X, X, 0], "float32"),
    (ValueError, ops.Zeros(), [(2, -1), ms.float32], "(2, -1)"),
    (ValueError, ops.Ones(), [(0, 1 << 62, 1 << 62), ms.int8], "overflows"),
    (TypeError, ops.Shape(), [3], "int"),
]

WRONG_ATTRIBUTES = [
    (KeyError, ops.IOU, {"mode": "giou"}),
    (TypeError, ops.IOU, {"mode": 1}),
    (TypeError, ops.Concat, {"axis": 1.5}),
    (TypeError, ops.Unstack, {"axis": True}),
    (TypeError, ops.Stack, {"axis": None}),
    (TypeError, ops.ArgMaxWithValue, {"keep_dims": 1}),
    (TypeError, ops.Argmax, {"output_type": ms.float32}),
    (ValueError, ops.Split, {"output_num": 0}),
    (ValueError, ops.StridedSlice, {"begin_mask": -1}),
    (ValueError, ops.StridedSlice, {"ellipsis_mask": 3}),
]


@pytest.mark.parametrize(
    ("kind", "operator", "inputs", "given"),
    [pytest.param(*row, id=f"{row[1].name}-{row[3]}") for row in WRONG_CALLS],
)
def test_wrong_call(kind, operator, inputs, given):
    message = refusal(kind, operator, *inputs)
    assert message.startswith(f"{operator.name}: ")
    assert given in message
    assert "expected" in message


@pytest.mark.parametrize(("kind", "operator", "attributes"), WRONG_ATTRIBUTES)
def test_wrong_attribute(kind, operator, attributes):
    (name,) = attributes
    with pytest.raises(kind, match=f"{operator.__name__}: '{name}'.*; expected"):
        operator(**attributes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (ops.Add(), "Add: the argument 'y' is missing"),
        (lambda x: ops.Add()(x, x=x), "Add: the argument 'x' is given twice"),
        (lambda x: ops.Concat(dim=1), "Concat: the argument 'dim' is unknown"),
        (lambda x: ops.Neg()(X), "Neg: 'x' is of type .*ndarray; expected a Tensor"),
    ],
)
def test_wrong_argument_list(call, message):
    with pytest.raises(TypeError, match=message):
        call(Tensor(X))


@pytest.mark.parametrize("extent", [1 << 48, (1 << 61) - 1])
def test_what_cannot_be_allocated_raises_and_the_process_goes_on(extent):
    for runner in eager, compiled:
        with pytest.raises(MemoryError, match=f"{4 * extent} bytes"):
            runner(lambda x: ops.tile(x, (extent,)) + 1, ramp(1))
    assert_same(run(ops.Neg(), X), -X)


def read_only(array):
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(
        array.shape
    )


UNUSUAL_ARRAYS = {
    "permuted": lambda a: a.transpose(1, 2, 0),
    "fortran": np.asfortranarray,
    "strided": lambda a: a[::-1, ::2, 1:],
    "repeated": lambda a: np.broadcast_to(a[0], a.shape),
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "read-only": read_only,
    "misaligned": misaligned,
}


@pytest.mark.parametrize("make", [Tensor, Tensor.from_numpy], ids=["copied", "from_numpy"])
@pytest.mark.parametrize("kind", UNUSUAL_ARRAYS)
def test_unusual_arrays_give_their_values_and_are_never_written(kind, make):
    array = UNUSUAL_ARRAYS[kind](ramp(3, 4, 5))
    values = np.array(array, np.float32)
    tensor = make(array)
    assert_same(ops.stack(ops.unstack(tensor)), values)
    tensor[0] = -1
    np.testing.assert_array_equal(array, values)
