"""What a cell's settings put around `construct`: precision, recomputation and hooks."""

import copy

import numpy as np
import pytest
from support import Apply, assert_same, f32, ramp

import mindspore as ms
import porcini
from mindspore import Parameter, Tensor, amp, context, ms_class, ms_function, nn, ops

pytestmark = pytest.mark.filterwarnings("error:.*runs eagerly")

both_modes = pytest.mark.usefixtures("mode")
THIRD = 1 / 3


class Affine(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight = Parameter(f32([THIRD, 2]))
        self.calls = Parameter(2048.0, requires_grad=False)
        self.offset = Tensor(f32([0, 1]))

    def construct(self, x):
        ops.assign_add(self.calls, 1)  # In float16 this would be lost.
        return x * self.weight + self.offset


def all_gradients(net, *inputs):
    return ops.GradOperation(True, True)(net, net.trainable_params())(*inputs)


@both_modes
def test_to_float_casts_inputs_and_reads_but_not_writes():
    net, x = Affine().to_float(ms.float16), Tensor(f32([THIRD, 1]))
    third = np.float16(THIRD)
    assert_same(net(x), np.float16([third * third, 3]))
    assert (float(net.calls), net.weight.dtype) == (2049, ms.float32)
    assert_same(all_gradients(net, x), ((f32([third, 2]),), (f32([third, 1]),)))
    assert (net.weight * 1).dtype is ms.float32


@both_modes
def test_a_child_may_have_another_precision():
    net = Apply(lambda pair, count: (net.child(pair[0]), pair[1] * net.child.weight, count))
    net.child = Affine()
    net.to_float(ms.float16).child.add_flags(fp32=True)
    x = Tensor(ramp(2))
    assert [y.dtype for y in net((x, x), Tensor(1))] == [ms.float32, ms.float16, ms.int64]
    with pytest.raises(ValueError, match="'dst_type' is"):
        net.to_float(ms.int32)


@both_modes
@pytest.mark.parametrize(
    ("level", "dtype", "scales"),
    [("O0", ms.float32, False), ("O2", ms.float16, True), ("O3", ms.float16, False)],
)
def test_amp_levels(level, dtype, scales):
    def loss_fn(y, label):
        assert y.dtype is label.dtype is ms.float32
        return ops.square(y - label).mean()

    net, label = Affine(), Tensor(f32([1, 0]))
    step = amp.build_train_network(net, nn.SGD(net.trainable_params(), 0.5), loss_fn, level)
    outputs = [step(Tensor(f32([1, 1])), label) for _ in range(25)]
    assert isinstance(outputs[0], tuple) == scales
    assert not scales or (outputs[0][1] and not outputs[-1][1])  # It starts with an overflow.
    assert net(label).dtype is dtype
    np.testing.assert_allclose(net.weight.asnumpy(), [1, -1], atol=1e-2)


@both_modes
@pytest.mark.parametrize("through_depend", [False, True])
def test_float_status(through_depend):
    def program(x):
        status = ops.NPUAllocFloatStatus()()
        x = ops.depend(x, ops.NPUClearFloatStatus()(status))
        if through_depend:
            status = ops.depend(status, (x * 2,))
        else:
            ops.grad(ops.square)(x)
        ops.NPUGetFloatStatus()(status)
        return status.sum()

    net = Apply(program)
    assert [float(net(Tensor(np.float16([1, x])))) for x in (1, 6e4, 2)] == [0, 8, 0]


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight = Parameter(f32([0.5, 1, 2]))
        self.steps = Parameter(1.0, requires_grad=False)
        self.total = ops.ReduceSum(keep_dims=True)

    def construct(self, x):
        self.steps += 1
        y = ops.sin(x * self.weight * self.steps)
        y[0] = y[1] * 2
        return y * self.total(ops.InsertGradientOf(lambda dy: dy * 3)(y), 1) + x


@both_modes
@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    "mark",
    [
        Block.recompute,
        lambda block: block.total.recompute(),
        lambda block: (block.recompute(), block.total.recompute(False)),
    ],
    ids=["cell", "operator", "cell but one operator"],
)
def test_recomputation_changes_no_gradient_and_repeats_no_write(mark, order):
    plain = nn.SequentialCell(Block(), Block())
    marked = copy.deepcopy(plain)
    for block in marked:
        mark(block)

    def gradients(net):
        inner = net if order == 1 else ops.grad(net)
        found = ops.GradOperation(True, True)(inner, net.trainable_params())(Tensor(ramp(2, 3) / 9))
        return np.concatenate([x.asnumpy().ravel() for part in found for x in part])

    np.testing.assert_allclose(gradients(marked), gradients(plain), rtol=1e-4)
    assert [float(block.steps) for block in marked] == [2, 2]


@pytest.mark.parametrize("recomputes", [False, True])
def test_a_graph_really_recomputes(recomputes):
    net = Apply(lambda x: ops.sin(x.max(1)) * x[0])
    if recomputes:
        net.recompute()
    kernels = porcini.kernels(lambda x: (net(x), ops.grad(net)(x)), Tensor(ramp(4, 4)))
    assert kernels.count("reduce float32 maximum") == 1 + recomputes


def test_hooks():
    context.set_context(mode=ms.PYNATIVE_MODE)
    net, x, y, seen = Apply(ops.mul), Tensor(2.0), Tensor(5.0), []

    def backward(cell_id, of_outputs, of_inputs):
        seen.append((cell_id, list(map(float, of_outputs)), list(map(float, of_inputs))))
        return of_inputs[0] * 10, of_inputs[1]

    handles = [
        net.register_forward_pre_hook(lambda _, inputs: (inputs[0] + 1, inputs[1])),
        net.register_forward_hook(lambda _, inputs, output: output * 2),
        net.register_forward_hook(lambda *_: None),
        net.register_backward_hook(backward),
    ]
    assert float(net(x, y)) == 30
    assert list(map(float, ops.grad(net, (0, 1))(x, y))) == [100, 6]
    assert seen == [(f"Apply({id(net)})", [2], [10, 6])]
    assert float(ms_function(lambda *inputs: net(*inputs))(x, y)) == 10  # noqa: PLW0108
    for handle in handles * 2:
        handle.remove()
    assert float(net(x, y)) == 10
    with pytest.raises(TypeError, match="'hook_fn' is"):
        net.register_forward_hook("print")


def test_a_hook_in_graph_mode_warns():
    net = Apply(ops.neg)
    with pytest.warns(RuntimeWarning, match="runs no hooks"):
        net.register_forward_hook(lambda *_: Tensor(0))
    assert int(net(Tensor(1))) == -1


@both_modes
def test_ms_class_state_and_methods():
    runs = []

    @ms_class
    class Accumulator:
        def __init__(self):
            self.total = Parameter(0.0)

        @ms_function
        def add(self, x, weight=None, *, doubles=False):
            runs.append(None)
            self.total += x * (weight or 1) * (2 if doubles else 1)
            return self.total * x

    sums, x = Accumulator(), Tensor(1.0)
    assert [float(sums.add(x)), float(sums.add(x)), len(runs)] == [1, 2, 1]
    assert float(sums.add(x, 3, doubles=True)) == 8
    assert float(ops.grad(sums.add)(x, weight=None)) == 9
    assert float(sums.total) == 9


@both_modes
def test_jet_and_derivative():
    x = Tensor(f32([0.5, 1]))
    value, third = ops.derivative(ops.mul, (x, x * 2), 2)
    assert_same((value, third), (f32([0.5, 2]), f32([2, 2])))
    _, series = ops.jet(ops.exp, x, Tensor(f32([[2, 2], [3, 3]])))
    np.testing.assert_allclose(series.asnumpy(), np.outer([2, 7], np.exp([0.5, 1])), rtol=1e-5)
    with pytest.raises(ValueError, match="jet: 'series'"):
        ops.jet(ops.exp, x, x)


@both_modes
def test_recomputation_draws_the_same_mask():
    net = nn.SequentialCell(nn.Dropout(0.5), Apply(ops.square)).set_train().set_grad()
    net.recompute()
    y, dx = Apply(lambda x: (net(x), ops.grad(net)(x)))(Tensor(np.ones(64, np.float32)))
    assert set(y.asnumpy()) == {0, 4}
    assert_same(dx, 2 * y.asnumpy())


@both_modes
@pytest.mark.parametrize("level", ["O2", "O3"])
def test_a_half_precision_step_follows_the_float32_one(level):
    ms.set_seed(0)
    x, label = Tensor(np.sin(ramp(4, 2, 5, 5))), Tensor(np.cos(ramp(4, 2)))
    layers = nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.Tanh(), nn.Flatten(), nn.Dense(75, 2)
    nets = nn.SequentialCell(*layers), copy.deepcopy(nn.SequentialCell(*layers))
    for net, own in zip(nets, ("O0", level), strict=True):
        optimizer = nn.Momentum(net.trainable_params(), 0.01, 0.9)
        step = amp.build_train_network(net, optimizer, nn.MSELoss(), own, loss_scale_manager=None)
        for _ in range(3):
            step(x, label)
    assert nets[1].set_train(False)(x).dtype is ms.float16
    for exact, mixed in zip(*(net.get_parameters() for net in nets), strict=True):
        assert mixed.dtype is ms.float32
        np.testing.assert_allclose(mixed.asnumpy(), exact.asnumpy(), atol=2e-3)
