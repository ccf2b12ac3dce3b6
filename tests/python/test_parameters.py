"""Parameters and their first values."""

import copy
import math
import pickle

import numpy as np
import pytest
from support import assert_same, f32, ramp

import mindspore as ms
from mindspore import Parameter, ParameterTuple, Tensor
from mindspore.common import initializer as init
from mindspore.common.initializer import initializer


def test_a_parameter_is_a_tensor_with_a_name():
    weight = Parameter(Tensor(ramp(2)), name="w", requires_grad=False)
    assert repr(weight) == "Parameter (name=w, shape=(2,), dtype=Float32, requires_grad=False)"
    assert type(weight + 1) is Tensor
    assert [Parameter(x).dtype for x in (1, 1.0, np.ones(1))] == [ms.int32, ms.float32, ms.float64]


def test_set_data_keeps_the_object_and_its_dtype():
    weight = Parameter(ramp(2))
    assert weight.set_data(Tensor([3, 4])) is weight
    assert_same(weight, f32([3, 4]))
    assert_same(weight.set_data(1), f32([1, 1]))


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (ValueError, Tensor([1, 2, 3], ms.int32)),
        (TypeError, Tensor([1, 2])),
        (TypeError, 0.5),
        (TypeError, "a"),
    ],
    ids=["shape", "wider", "float", "str"],
)
def test_set_data_refuses(kind, data):
    with pytest.raises(kind, match=r"name=w.*'data'.*; expected"):
        Parameter(np.int32([0, 0]), "w").set_data(data)


@pytest.mark.parametrize(
    "duplicate",
    [Parameter.clone, copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))],
)
def test_duplicates_are_separate_parameters(duplicate):
    weight = Parameter(ramp(2), "w", requires_grad=False)
    twin = duplicate(weight)
    assert (type(twin), repr(twin)) == (Parameter, repr(weight))
    twin[0] = 7
    assert_same((weight, twin), (ramp(2), f32([7, 1])))


def test_parameter_tuple():
    (moment,) = ParameterTuple([Parameter(ramp(2), "w")]).clone("moments", init="zeros")
    assert moment.name == "moments.w"
    assert_same(moment, f32([0, 0]))
    with pytest.raises(TypeError, match="expected Parameters"):
        ParameterTuple([Tensor(1)])


@pytest.mark.parametrize(
    ("kind", "value"), [("zeros", 0), ("One", 1), (3, 3), (init.Constant(2), 2)]
)
def test_constant_initializers(kind, value):
    assert_same(initializer(kind, [2, 3], ms.float16), np.full((2, 3), value, np.float16))


FAN_IN, FAN_OUT = 50 * 4, 100 * 4
ROOT_3 = math.sqrt(3)


@pytest.mark.parametrize(
    ("kind", "deviation", "bound"),
    [
        ("normal", 0.01, None),
        ("uniform", 0.07 / ROOT_3, 0.07),
        (init.TruncatedNormal(2), 2 * 0.8796, 4),
        ("xavier_uniform", math.sqrt(2 / (FAN_IN + FAN_OUT)), math.sqrt(6 / (FAN_IN + FAN_OUT))),
        ("he_uniform", math.sqrt(2 / FAN_IN), math.sqrt(6 / FAN_IN)),
        (init.HeNormal(mode="fan_out", nonlinearity="tanh"), 5 / 3 / math.sqrt(FAN_OUT), None),
    ],
)
def test_random_initializers(kind, deviation, bound):
    ms.set_seed(1)
    values = initializer(kind, (100, 50, 2, 2)).asnumpy()
    assert values.std() == pytest.approx(deviation, rel=0.02)
    assert abs(values.mean()) < 0.03 * deviation
    assert bound is None or abs(values).max() == pytest.approx(bound, rel=0.01)
    ms.set_seed(ms.get_seed())
    assert_same(initializer(kind, values.shape), values)


def test_a_tensor_initializes_as_itself():
    x = Tensor(ramp(2))
    assert initializer(x, (2,), ms.int8) is x


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (ValueError, (Tensor(ramp(2)), (3,))),
        (ValueError, (Tensor(ramp(2)),)),
        (ValueError, ("gaussian", 2)),
        (ValueError, ("ones", (-1,))),
        (ValueError, ("he_normal", 2)),
        (TypeError, (None, 2)),
        (TypeError, ("ones",)),
    ],
)
def test_wrong_initializers(kind, arguments):
    with pytest.raises(kind, match="expected"):
        initializer(*arguments)


def test_a_copy_of_a_subclass_keeps_its_class():
    class Gain(Parameter):
        def __init__(self):
            super().__init__(2.0, name="gain")

    twin = copy.deepcopy(Gain())
    assert (type(twin), twin.name, float(twin)) == (Gain, "gain", 2.0)
