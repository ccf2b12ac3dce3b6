"""Careless use of the public interface raises. None of it may end the process."""

import contextlib
import copy
import inspect
import operator
import pickle
import random
from pathlib import Path

import pytest
from mutations import Unfinished, junk
from support import REFUSALS, Apply, assert_same, compiled, eager, f32, python, ramp, run

import mindspore as ms
import porcini
from mindspore import Parameter, Tensor, ms_function, nn, ops
from mindspore.common.initializer import initializer

pytestmark = pytest.mark.filterwarnings("ignore")


def attempt(call, *arguments):
    """Whether it was refused."""
    try:
        call(*arguments)
    except REFUSALS:
        return True
    return False


def test_wrong_calls_of_every_operator():
    done = python(Path(__file__).with_name("wrong_calls.py"))
    assert done.returncode == 0, done.stdout + done.stderr


METHODS = [
    name
    for name, member in inspect.getmembers(Tensor, callable)
    if (not name.startswith("_") and name != "init_data")
    or name in ("__getitem__", "__setitem__", "__pow__", "__format__")
]


@pytest.mark.parametrize("name", METHODS)
def test_junk_for_each_method(name):
    choices, draw = junk(), random.Random(0)
    calls = [[item] for item in choices] + [draw.choices(choices, k=2) for _ in range(100)]
    assert sum(attempt(getattr(Tensor(ramp(0, 2)), name), *call) for call in calls) > 0


@pytest.mark.parametrize(
    "call",
    [
        Tensor,
        Parameter,
        ms.ParameterTuple,
        nn.SequentialCell,
        nn.CellList,
        ms.set_seed,
        ms.get_context,
        ms.dtype_to_nptype,
        porcini.simulate,
        porcini.kernels,
        lambda item: Tensor(1, item),
        lambda item: initializer("ones", item),
        lambda item: initializer(item, 2),
        Parameter(ramp(1)).set_data,
        lambda item: ms_function(item)(),
        Apply(ops.Neg()),
        lambda item: operator.lt(item, Tensor(ramp(0, 3))),
        lambda item: ops.Concat().add_prim_attr("axis", item),
        lambda item: porcini.plan(Apply(ops.Neg().shard(((item,),))), Tensor(ramp(8))),
    ],
)
def test_junk_for_each_function(call):
    assert sum(attempt(call, item) for item in junk()) > 0


def test_a_forged_dtype_is_refused():
    with pytest.raises(TypeError, match="expected a dtype"):
        ops.cast(Tensor(1), ms.Type(99, "float99"))


def test_objects_whose_constructor_never_ran():
    class Operator(ops.Add):
        def __init__(self):
            pass

    class Net(nn.Cell):
        def __init__(self):
            self.weight = Parameter(ramp(2))

    for use in operator.neg, repr, len, Tensor, copy.copy, lambda x: 1 + x, Apply(ops.Neg()):
        with pytest.raises(TypeError):
            use(Unfinished())
    with pytest.raises(TypeError, match="__init__"):
        Operator()(1, 2)
    with pytest.raises(AttributeError, match=r"before Cell\.__init__"):
        Net()


def test_a_second_construction_leaves_the_tensor_as_it_was():
    x = Tensor([1.0])
    with contextlib.suppress(TypeError):
        x.__init__([1, 2, 3])
    assert_same(x, f32([1]))


def test_rank_70():
    def through_rank_70(x):
        wide = x.reshape(2, *[1] * 68, 3)
        return (wide.T + wide.T).max(0).ravel()

    assert_same(run(through_rank_70, ramp(2, 3)), f32([4, 10]))


def test_very_long_chains():
    def count(x):
        for _ in range(5000):
            x = x[:]
        x[0] = 5
        return x

    for runner in eager, compiled:
        assert_same(runner(count, ramp(1)), f32([5]))


def test_a_tensor_kept_aside_from_a_trace_has_no_elements():
    kept = []
    compiled(lambda x: kept.append(x + 1), ramp(2))
    (leaked,) = kept
    uses = [repr, pickle.dumps, Parameter, operator.neg, ms_function(ops.Neg())]
    uses += [lambda x: x.__setitem__(0, 1), lambda x: compiled(lambda y: x + y, ramp(2))]
    for use in uses:
        with pytest.raises(RuntimeError, match="not kept aside"):
            use(leaked)
    assert leaked.shape == (2,)


def test_an_array_outlives_its_tensor_and_a_tensor_its_array():
    array, tensor = (Tensor(ramp(1 << 18)) + 1).asnumpy(), Tensor.from_numpy(ramp(1 << 18))
    for _ in range(3):
        Tensor(ramp(1 << 18)).fill(-1).asnumpy()
    assert_same(array, ramp(1 << 18) + 1)
    assert_same(tensor, ramp(1 << 18))
