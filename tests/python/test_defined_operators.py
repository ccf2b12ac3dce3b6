"""Operators that users define in Python."""

import numpy as np
import pytest
from support import Apply, assert_same, f32, ramp

import mindspore as ms
from mindspore import Tensor, ops
from mindspore.ops._grad.grad_base import bprop_getters
from mindspore.ops.vm_impl_registry import vm_impl_registry

pytestmark = [pytest.mark.usefixtures("mode"), pytest.mark.filterwarnings("error:.*runs eagerly")]


class Inferring(ops.PrimitiveWithInfer):
    @ops.prim_attr_register
    def __init__(self, power=2):
        self.init_prim_io_names(inputs=["x"], outputs=["y"])

    def infer_shape(self, shape):
        return shape

    def infer_dtype(self, dtype):
        return dtype


class OwnCall(Inferring):
    def __call__(self, x):
        return Tensor(x.asnumpy() ** self.power)

    def get_bprop(self):
        return lambda x, out, dout: (dout * self.power * x ** (self.power - 1),)


class Registered(Inferring):
    pass


@vm_impl_registry.register(Registered)
def _implementation(self):
    return lambda x: Tensor(x.asnumpy() ** self.power)


bprop_getters.register(Registered)(OwnCall.get_bprop)


def custom(power):
    bprop = lambda x, out, dout: (dout * power * x ** (power - 1),)  # noqa: E731
    return ops.Custom(lambda x: x**power, lambda shape: shape, lambda dtype: dtype, "pyfunc", bprop)


@pytest.mark.parametrize("make", [OwnCall, Registered, custom])
@pytest.mark.parametrize("shape", [(2, 3), (300, 300)], ids=["small", "without the lock"])
@pytest.mark.device
def test_values_and_gradients(make, shape):
    cube = make(3)
    net = Apply(lambda x: cube(x.T + 1) * 2)
    for x in ramp(*shape) % 5, ramp(*shape) % 3:
        assert_same(net(Tensor(x)), 2 * (x.T + 1) ** 3)
        assert_same(ops.grad(net)(Tensor(x)), 6 * (x + 1) ** 2)


def test_a_name_of_the_engines_runs_that_operator():
    class ReduceSum(ops.PrimitiveWithCheck):
        @ops.prim_attr_register
        def __init__(self, keep_dims):
            pass

        def check_shape(self, shape):
            if len(shape) != 1:
                raise ValueError("rank")

    net = Apply(ReduceSum(keep_dims=True))
    assert_same(net(Tensor(ramp(3))), f32([3]))
    with pytest.raises(ValueError, match="rank"):
        net(Tensor(ramp(3, 1)))


def test_an_inferred_value_is_a_constant():
    class Length(ops.PrimitiveWithInfer):
        def __infer__(self, x):
            return {"shape": [], "dtype": ms.int64, "value": x["shape"][0]}

    assert Apply(Length("Length"))(Tensor(ramp(4))) == 4


@pytest.mark.device
def test_py_func_runs_on_each_call_even_without_results():
    seen, types, shapes = [], [ms.float32], [(2,)]
    note = ops.PyFunc(seen.append, types, shapes, [], [])
    both = ops.PyFunc(lambda x: (x + 1, x.sum()), types, shapes, types * 2, [(2,), ()])
    net = Apply(lambda x: (note((x,)), note((x,)), both((x,)))[2])
    for x in ramp(2), ramp(2) + 1:
        assert_same(net(Tensor(x)), (x + 1, x.sum()))
    assert_same(np.array(seen), f32([[0, 1], [0, 1], [1, 2], [1, 2]]))


@pytest.mark.parametrize(
    ("operator", "kind", "message"),
    [
        (ops.Custom(lambda x: x[:1], (2,), ms.float32, "pyfunc"), ValueError, r"shape \(1,\)"),
        (ops.Custom(lambda x: (x, x), (2,), ms.float32, "pyfunc"), ValueError, "returned 2"),
        (ops.Custom(lambda x: {}["k"], (2,), ms.float32, "pyfunc"), KeyError, "k"),
        (ops.Custom(abs, 2, ms.float32, "pyfunc"), TypeError, "Custom: the inferred shape"),
        (ops.grad(ops.Custom(abs, (2,), ms.float32, "pyfunc")), NotImplementedError, "no gradient"),
        (Inferring(), NotImplementedError, "Inferring has no implementation"),
    ],
)
def test_faults_are_reported(operator, kind, message):
    with pytest.raises(kind, match=message):
        Apply(operator)(Tensor(ramp(2)))


def test_other_kinds_of_custom_operator_are_refused():
    with pytest.raises(NotImplementedError, match="'func_type' is 'aot'"):
        ops.Custom("kernel.so:Add", (1,), ms.float32, "aot")
