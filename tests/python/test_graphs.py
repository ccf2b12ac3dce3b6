"""Graph mode: what is traced when, what is fused, and the order of effects."""

import dataclasses
import gc
import weakref
from collections import namedtuple

import numpy as np
import pytest
from support import NAN, Apply, assert_same, boxes, f32, ramp

import porcini
from mindspore import PYNATIVE_MODE, Parameter, Tensor, context, ms_function, ops
from mindspore.common.api import _cell_graph_executor


class Counting(Apply):
    """Counts how often Python runs its function."""

    def __init__(self, function):
        super().__init__(function)
        self.runs = []

    def construct(self, *inputs):
        self.runs.append(None)
        return super().construct(*inputs)


def test_a_graph_replays_without_python():
    net = Counting(lambda x: x * 2)
    for x in ramp(2, 2), ramp(2, 2) + 1:
        assert_same(net(Tensor(x)), x * 2)
        assert_same(net(Tensor(x).T), x.T * 2)
    assert len(net.runs) == 1


def test_pynative_mode_runs_python_each_time():
    context.set_context(mode=PYNATIVE_MODE)
    net = Counting(ops.Neg())
    for _ in range(3):
        net(Tensor(1))
    assert len(net.runs) == 3


def test_each_signature_is_traced_once():
    tensors = [Tensor(ramp(2)), Tensor(ramp(3)), Tensor([1, 2])]
    arguments = [*tensors, tensors[:1], tuple(tensors[:1]), None, 1, True, 1.0, 0.0, -0.0, NAN, "a"]
    net = Counting(lambda x: x)
    for argument in arguments * 2:
        assert repr(net(argument)) == repr(argument)
    assert len(net.runs) == len(arguments)


def test_phase_selects_the_graph_and_other_attributes_are_frozen():
    net = Counting(lambda x: x * net.scale)
    net.scale = 2
    assert int(net(Tensor(1))) == 2
    net.scale = 3
    assert int(net(Tensor(1))) == 2
    assert int(net.set_train(False)(Tensor(1))) == 3
    assert int(net.set_train(True)(Tensor(1))) == 2


def test_compile_traces_and_does_not_run():
    counter = Parameter(0.0)
    net = Counting(lambda x: ops.assign_add(counter, x))
    _cell_graph_executor.compile(net, Tensor(1.0))
    assert (float(counter), len(net.runs)) == (0, 1)
    net(Tensor(1.0))
    assert (float(counter), len(net.runs)) == (1, 1)


@pytest.mark.usefixtures("mode")
def test_nested_arguments_and_results():
    pair = namedtuple("pair", "low high")

    @ms_function
    def program(items, *, named):
        return {"pair": pair(items[0] - 1, named["x"] + items[1][0]), "plain": [None, 3]}

    result = program([Tensor(1), (2,)], named={"x": Tensor(5)})
    assert (int(result["pair"].low), int(result["pair"].high), result["plain"]) == (0, 7, [None, 3])


def test_a_method_has_graphs_for_each_owner_and_they_die_with_it():
    @dataclasses.dataclass
    class Scaler:
        scale: Parameter

        @ms_function
        def apply(self, x):
            return x * self.scale

    owners = [Scaler(Parameter(scale)) for scale in (2.0, 3.0)]
    assert [float(owner.apply(Tensor(1.0))) for owner in owners] == [2, 3]
    reference = weakref.ref(owners.pop())
    gc.collect()
    assert reference() is None


def test_input_signature():
    program = ms_function(input_signature=Tensor(ramp(2)))(lambda x: -x)
    assert_same(program(Tensor(ramp(2))), -ramp(2))
    with pytest.raises(ValueError, match=r"\(3,\).*expected.*\(2,\)"):
        program(Tensor(ramp(3)))


def test_an_array_is_no_argument():
    with pytest.raises(TypeError, match="NumPy array; expected a Tensor"):
        Apply(ops.Neg())(ramp(2))


@pytest.mark.parametrize(
    ("function", "kernels"),
    [
        (lambda x: x[1:].expand_dims(0), 0),
        (lambda x: ops.tanh(x * 2 + x[0]) - 1, 1),
        (lambda x: ops.exp(x.T - 1).sum(1), 1),
        (lambda x: (ops.exp(x), -x)[1], 1),
    ],
    ids=["views", "pointwise", "reduction", "unused"],
)
def test_fusion(function, kernels):
    assert porcini.kernels(function, Tensor(boxes(64))).count("kernel") == kernels


def test_overlaps_are_reduced_as_they_are_computed():
    x = Tensor(boxes(64))
    kernels = porcini.kernels(lambda x: ops.ArgMaxWithValue(1)(ops.IOU()(x, x[:48])), x)
    assert kernels.count("kernel over (48, 64)") == 1


@pytest.mark.usefixtures("mode")
def test_loads_and_stores_take_effect_in_order():
    def step(x):
        before = net.total + 0
        net.total += x
        middle = net.total * 1
        ops.assign_sub(net.total, 1)
        net.total[0] = 10 * net.total[1]
        net.steps = net.steps + 1
        return before, middle

    net = Apply(step)
    net.total, net.steps = Parameter(f32([0, 0])), Parameter(0)
    assert_same(net(Tensor([2.0, 3.0])), (f32([0, 0]), f32([2, 3])))
    assert_same(net(Tensor([2.0, 3.0])), (f32([20, 2]), f32([22, 5])))
    assert_same((net.total, net.steps), (f32([40, 4]), np.int32(2)))


def test_parameters_can_be_swapped():
    a, b = Parameter(1.0), Parameter(2.0)

    @ms_function
    def swap():
        old = a.value()
        ops.assign(a, b)
        ops.assign(b, old)

    swap()
    assert (float(a), float(b)) == (2, 1)


def test_a_parameter_is_read_anew_even_if_its_shape_changes():
    weight = Parameter(ramp(2))
    program = ms_function(lambda: weight + 1)
    assert_same(program(), f32([1, 2]))
    weight.asnumpy()[0] = 5
    assert_same(program(), f32([6, 2]))
    weight.set_data(Tensor(ramp(3)), slice_shape=True)
    assert_same(program(), f32([1, 2, 3]))


@pytest.mark.parametrize(
    ("kind", "fail"),
    [(ValueError, lambda x: x.reshape(3)), (MemoryError, lambda x: ops.tile(x, (1 << 50,)) + 1)],
    ids=["while tracing", "while running"],
)
def test_a_call_that_raises_stores_nothing(kind, fail):
    counter = Parameter(0.0)
    program = ms_function(lambda x: (ops.assign_add(counter, 1), fail(x)))
    for _ in range(2):
        with pytest.raises(kind):
            program(Tensor(ramp(2)))
    assert float(counter + 0) == 0


def test_construct_may_not_assign_a_plain_attribute():
    net = Apply(lambda x: setattr(net, "last", x))
    with pytest.raises(TypeError, match="assigns to 'last'"):
        net(Tensor(1))


def test_construct_may_assign_a_parameter_to_itself(mode):
    def count(x):
        net.steps = ops.depend(net.steps, x)
        net.steps = ops.assign_add(net.steps, 1)
        return x

    net = Apply(count)
    net.steps = steps = Parameter(Tensor(0))
    net(net(Tensor(1)))
    assert (net.steps is steps, int(steps)) == (True, 2)


def test_python_may_read_a_constant(recwarn):
    limit = Tensor(3)
    assert int(Apply(lambda x: x + 1 if limit > 2 else x)(Tensor(1))) == 2
    assert not recwarn


def test_an_integer_tensor_may_stand_for_a_shape_or_an_axis():
    def program(x, shape):
        return ops.tile(x.reshape(Tensor(3), -1), shape).sum(Tensor([1]))

    results = [ms_function(program)(Tensor(ramp(6)), Tensor([1, 2]))]
    results.append(ms_function(lambda x: program(x, Tensor([1, 2])))(Tensor(ramp(6))))
    assert_same(tuple(results), (f32([2, 10, 18]),) * 2)


def test_a_whole_quotient_may_stand_in_a_shape():
    halves = ms_function(lambda x: ops.Reshape()(x, (2, len(x) / 2)))
    assert_same(halves(Tensor(ramp(6))), ramp(6).reshape(2, 3))


def test_a_function_that_needs_a_traced_float_runs_eagerly_with_one_warning():
    calls = Parameter(0)

    @ms_function
    def program(x):
        ops.assign_add(calls, 1)
        x[0] -= 1
        try:
            return x * 2 if float(x) > 0 else -x
        except Exception:
            return None

    x = Tensor([4.0])
    with pytest.warns(RuntimeWarning, match=r"test_graphs\.py:\d+: .*runs eagerly") as caught:
        results = [int(program(each)) for each in (x, Tensor([-4.0]), x)]
    assert (results, int(calls), int(x)) == ([6, 5, 6], 3, 4)
    assert [warning.filename for warning in caught] == [__file__]


def test_assign_value_in_a_graph_takes_effect_at_each_call():
    state = Parameter(0.0)
    reset = ms_function(lambda: state.assign_value(Tensor(1.0)))
    with pytest.warns(RuntimeWarning, match="runs eagerly"):
        reset()
    state.set_data(5.0)
    reset()
    assert float(state) == 1
