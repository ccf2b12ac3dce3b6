"""GradOperation and its relatives, on cells and functions as programs write them."""

import copy

import numpy as np
import pytest
from support import Apply, as_arrays, assert_same, f32

from mindspore import Parameter, ParameterTuple, Tensor, ms_function, nn, ops

pytestmark = pytest.mark.usefixtures("mode")


def vector(*values):
    return Tensor(f32(values))


def expect(got, *values):
    assert [each.tolist() for each in as_arrays(got)] == list(values)


class Scale(nn.Cell):
    """It counts its calls."""

    def __init__(self):
        super().__init__()
        self.w = Parameter(vector(2, 3))
        self.unused = Parameter(vector(1))
        self.calls = Parameter(0, requires_grad=False)

    def construct(self, x, shift=0.0, y=None):
        self.calls += 1
        return x * self.w + shift if y is None else x * self.w * y


def test_each_combination_of_flags():
    net, x, y = Scale(), vector(5, 7), vector(10, 1)
    weights = ParameterTuple(net.trainable_params())
    expect([ops.GradOperation()(net)(x, 1.0, y)], [20, 3])
    expect(ops.GradOperation(get_all=True)(net)(x, 1.0, y), [20, 3], [10, 21])
    expect(ops.GradOperation(get_by_list=True)(net, weights)(x), [5, 7], [0])
    of_inputs, of_weights = ops.GradOperation(True, True, True)(net, weights[:1])(x, vector(1, -1))
    expect(of_inputs + of_weights, [2, -3], [5, -7])
    expect([ops.GradOperation(sens_param=True)(net)(x, y=y, sens=2)], [40, 6])
    expect([ops.grad(net, 2)(x, 0, y)], [10, 21])
    assert ops.GradOperation()(lambda n, x: n * x)(2, x) == ()


def test_one_tensor_given_twice_or_captured_too_counts_apart():
    x = vector(3)
    expect(ops.GradOperation(get_all=True)(lambda a, b: a * a * b * x)(x, x), [54], [27])


def test_sens_is_structured_like_the_output():
    gradient = ops.GradOperation(sens_param=True)(lambda x: (x, (2 * x, None), x))
    expect([gradient(vector(0), (vector(1), (vector(10), None), 100))], [121])
    with pytest.raises(ValueError, match="is 2 gradients; expected a tuple of 3"):
        gradient(vector(0), (1, 1))
    with pytest.raises(ValueError, match=r"has shape \(2,\); expected \(1,\)"):
        gradient(vector(0), (vector(1, 1), (1, None), 1))


def test_any_order():
    function = ms_function(lambda x: x**5)
    for expected in 80, 160, 240, 240, 120, 0:
        function = ops.grad(function)
        expect([function(vector(2))], [expected])


def test_writes_do_not_reach_back_to_what_was_read():
    w = Parameter(vector(3, 4))

    def function(x):
        y = x * w * x
        x[0] = 100
        ops.assign(w, 0)
        return y + x

    (dx,), (dw,) = ops.GradOperation(True, True)(function, [w])(vector(1, 2))
    expect([dx, dw, w], [6, 17], [1, 4], [0, 0])


class Step(nn.Cell):
    def __init__(self, net):
        super().__init__(auto_prefix=False)
        self.net = net.set_grad()
        self.weights = ParameterTuple(net.trainable_params())
        self.grad = ops.GradOperation(get_by_list=True, sens_param=True)
        self.update = ops.MultitypeFuncGraph("update")
        self.update.register("Number", "Tensor", "RowTensor")(None)
        self.update.register("Number", "Tensor", "Tensor")(lambda r, w, g: ops.assign_sub(w, r * g))

    def construct(self, x, target):
        output = self.net(x)
        gradients = self.grad(self.net, self.weights)(x, output - target)
        done = ops.HyperMap()(ops.partial(self.update, 0.25), self.weights, gradients)
        return ops.depend(output, done)


def test_a_training_step_runs_the_forward_pass_once():
    step = Step(Scale())
    for _ in range(60):
        step(vector(1, 2), vector(7, -2))
    np.testing.assert_allclose(step.net.w, [7, -1], rtol=1e-5)
    assert int(step.net.calls) == 60
    expect([copy.deepcopy(step)(vector(0, 0), vector(0, 0))], [0, 0])


def test_one_tensor_given_twice_is_reused_for_the_weights_alone():
    net = Scale().set_grad()

    def both(gradient):
        return Apply(lambda x: (net(x, 0, x), gradient(x, 0, x))[1])(vector(1, 2))

    expect(both(ops.GradOperation(get_by_list=True)(net, [net.w])), [1, 4])
    assert int(net.calls) == 1
    expect(both(ops.GradOperation(get_all=True)(net)), [2, 6], [2, 6])


def test_a_call_with_other_contents_is_not_reused():
    net = Scale().set_grad()

    def function(x):
        net(x)
        x[0] = 9
        return ops.GradOperation(get_by_list=True)(net, [net.w])(x)

    expect(Apply(function)(vector(1, 2)), [9, 2])
    assert int(net.calls) == 2


def test_control_flow_on_values():
    def function(x):
        while x.sum() < 50:
            x = x * x
        return x

    expect([ops.grad(function)(vector(3)), ops.grad(function)(vector(8))], [108], [16])


class Doubled(nn.Cell):
    def construct(self, x, n, y):
        return x * y, y

    def bprop(self, x, n, y, out, dout):
        return n * dout[0] * y, 0, dout[1] + out[0]


def test_a_cells_own_bprop():
    gradient = ops.GradOperation(get_all=True)(lambda x, y: Doubled()(x, 2, y)[0] * x)
    expect(gradient(vector(3), vector(5)), [45], [15])


def test_a_bprop_that_would_leave_parameters_out_is_refused():
    class Stateful(Scale):
        def bprop(self, x, out, dout):
            return dout

    with pytest.raises(RuntimeError, match="Stateful has a bprop and trainable parameters"):
        ops.grad(Stateful())(vector(1, 1))


def test_hooks_see_and_change_gradients():
    shapes = []
    watch = ops.HookBackward(lambda gradients: shapes.append(gradients[0].shape))
    clip = ops.InsertGradientOf(lambda gradient: gradient.clip(-1, 1))
    expect([ops.grad(lambda x: watch(clip(x * 2)) * x)(vector(0.5, 4))], [2, 10])
    assert shapes == [(2,)]


def test_products_with_the_jacobian():
    def function(x, y):
        return x * y, (x * x).sum()

    x, y = vector(1, 2), vector(3, 4)
    outputs, tangents = nn.Jvp(function)(x, y, (vector(1, 0), vector(0, 10)))
    expect(outputs + tangents, [3, 8], 5, [3, 20], 2)
    _, gradients = nn.Vjp(function)(x, y, (vector(1, 0), Tensor(10.0)))
    expect(gradients, [23, 40], [1, 0])
    assert_same(as_arrays(ops.jvp(ops.square, x, y)), (f32([1, 4]), f32([6, 16])))


def test_maps_and_overloads():
    kind = ops.MultitypeFuncGraph("kind")
    for name in "Number", "Bool", "Tensor":
        kind.register(name)(lambda _, name=name: name)
    assert ops.hyper_map(pow, [2], [3]) + ops.hyper_map(isinstance, [2], [(str, int)]) == (8, True)
    assert ops.HyperMap(kind)((1, [True, vector(0)])) == ("Number", ("Bool", "Tensor"))
    seen = []
    assert ops.Map(reverse=True)(lambda x: seen.append(x) or len(x), [(1,), ()]) == (1, 0)
    assert seen == [(), (1,)]
    assert ops.constexpr(len)((1, 2)) == ops.constexpr(get_instance=False)(len)()((1, 2)) == 2
    with pytest.raises(ValueError, match=r"kind: the arguments are \('str',\)"):
        kind("word")
    with pytest.raises(ValueError, match=r"lengths \[1, 2\]"):
        ops.hyper_map(max, [1], [1, 2])


def test_a_store_passes_no_gradient_on_and_leaves_the_parameter_a_source():
    def function(x):
        before = weight * x
        ops.assign(weight, x * 5)
        return before + weight * 3

    weight = Parameter(2.0)
    of_inputs, of_weights = ops.GradOperation(True, True)(function, [weight])(Tensor(7.0))
    assert (float(of_inputs[0]), float(of_weights[0]), float(weight)) == (2, 10, 35)
