"""What all optimizers share: groups, learning rates, weight decay and checks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mindspore import Parameter, Tensor, nn, ops

ONES = np.ones(3, np.float32)


def weights(*names):
    return [Parameter(Tensor(ONES), name) for name in names]


def descend(optimizer, steps=1, gradient=ONES):
    """How far each parameter has come down from 1."""
    for _ in range(steps):
        optimizer((Tensor(gradient),) * optimizer.param_length)
    return [1 - each.asnumpy()[0] for each in optimizer.parameters]


@pytest.mark.parametrize(
    ("make_rate", "total"),
    [
        (lambda: 1, 3),
        (lambda: np.float32(0.25), 0.75),
        (lambda: Tensor(0.25), 0.75),
        (lambda: [0.5, 0.25, 1, 8], 1.75),
        (lambda: (x for x in (0.5, 0.25, 1)), 1.75),
        (lambda: np.array([0.5, 0.25, 1]), 1.75),
        (lambda: Tensor(np.array([0.5, 0.25, 1])), 1.75),
        (lambda: [0.5, 0.25], 0.75),
        (lambda: nn.WarmUpLR(1.0, 4), 0.75),
    ],
)
def test_every_kind_of_learning_rate(mode, make_rate, total):
    assert descend(nn.Momentum(weights("a"), make_rate(), 0.0), steps=3) == [total]


def test_a_fixed_rate_can_be_changed_between_steps(mode):
    optimizer = nn.Momentum(weights("a"), 0.5, 0.0)
    descend(optimizer)
    ops.assign(optimizer.learning_rate, 2.0)
    assert descend(optimizer) == [2.5]


def test_a_scalar_parameter_takes_a_scheduled_rate(mode):
    scalar = Parameter(Tensor(1.0), "a")
    nn.Momentum([scalar], [0.25], 0.0)((Tensor(1.0),))
    assert (scalar.shape, float(scalar)) == ((), 0.75)


@pytest.mark.parametrize(("own", "total"), [(0.25, 0.5), ([0.5, 2], 2.5)])
def test_groups_have_their_own_rates_and_an_order(mode, own, total):
    a, b, c = weights("a", "b", "c")
    groups = [{"order_params": [a, b, c]}, {"params": [c, a], "lr": own}, {"params": iter([b])}]
    optimizer = nn.Momentum(groups, 0.125, 0.0)
    assert descend(optimizer, steps=2) == [total, 0.25, total]
    held = [each.name for each in optimizer.get_lr_parameter([a, b])]
    assert held == ["learning_rate_group_1", "learning_rate"]
    assert set(held) < set(optimizer.parameters_dict())


def test_groups_decay_whatever_the_name_and_may_follow_a_schedule(mode):
    gamma, b, c = weights("gamma", "b", "c")
    groups = [
        {"params": [gamma]},
        {"params": [b], "weight_decay": 0},
        {"params": [c], "weight_decay": nn.WarmUpLR(0.5, 2)},
    ]
    optimizer = nn.Momentum(groups, 1.0, 0.0, weight_decay=0.5, loss_scale=4.0)
    assert descend(optimizer, steps=2, gradient=0 * ONES) == [0.75, 0, 0.25]
    assert optimizer.decay_flags == (True, False, True)


@pytest.mark.parametrize(("shape", "applies"), [((2, 16), True), ((2, 3), False), ((16,), False)])
def test_centralization(shape, applies):
    gradient = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    group = {"params": [Parameter(Tensor(gradient), "a")], "grad_centralization": True}
    (got,) = nn.SGD([group]).gradients_centralization([Tensor(gradient)])
    assert_allclose(got.asnumpy(), gradient - applies * gradient.mean(-1, keepdims=True))


def test_a_users_optimizer_builds_on_the_base(mode):
    class Plain(nn.Optimizer):
        def construct(self, gradients):
            gradients = self.scale_grad(self.decay_weight(gradients))
            update = ops.partial(lambda lr, g, w: ops.assign_sub(w, lr * g), self.get_lr())
            return self.hyper_map(update, gradients, self.parameters)

    optimizer = Plain([0.5], weights("a", "beta"), weight_decay=1.0, loss_scale=2.0)
    assert descend(optimizer) == [0.75, 0.25]


A, B = weights("a", "b")


@pytest.mark.parametrize(
    ("params", "settings", "error", "message"),
    [
        (None, {}, ValueError, "'params' is None; expected one Parameter or more"),
        ([], {}, ValueError, r"'params' is \[\]"),
        (A, {}, TypeError, "'params' is .*; expected a list of Parameters"),
        ([A, {"params": [B]}], {}, TypeError, r"'params\[1\]' is .*; expected a Parameter"),
        ([{"params": [A], "rate": 1}], {}, KeyError, "a group has the keys .*rate"),
        ([{"lr": 1}], {}, KeyError, "a group .* among them"),
        ([{"params": [A]}, {"params": [A]}], {}, RuntimeError, "the parameter 'a' is given twice"),
        ([{"params": [A], "order_params": [A]}], {}, ValueError, "a group .*'order_params' alone"),
        ([{"params": [A]}, {"order_params": [B]}], {}, ValueError, r"'order_params' is \['b'\]"),
        ([{"params": [A], "lr": [1]}], {"learning_rate": [1, 2]}, ValueError, r".*\[1, 2\]"),
        ([A], {"learning_rate": -1}, ValueError, "'learning_rate' is -1"),
        ([A], {"learning_rate": "0.1"}, TypeError, "'learning_rate' is '0.1'"),
        ([A], {"learning_rate": [[1]]}, ValueError, r"'learning_rate' has shape \(1, 1\)"),
        ([A], {"learning_rate": []}, ValueError, r"'learning_rate' has shape \(0,\)"),
        ([A], {"weight_decay": -1}, ValueError, "'weight_decay' is -1"),
        ([A], {"loss_scale": 0}, ValueError, "'loss_scale' is 0"),
    ],
)
def test_bad_arguments_are_named(params, settings, error, message):
    with pytest.raises(error, match=f"SGD: {message}"):
        nn.SGD(params, **settings)


@pytest.mark.parametrize(
    ("gradients", "error", "message"),
    [
        (Tensor(ONES), TypeError, "'gradients' is a Tensor; expected a tuple of 2"),
        ((Tensor(ONES),), ValueError, "got 1 gradients; expected a tuple of 2"),
        ((Tensor(ONES), None), TypeError, "the gradient of 'b' is a NoneType"),
        ((Tensor(ONES), Tensor([1.0])), ValueError, r"the gradient of 'b' has shape \(1,\)"),
    ],
)
def test_bad_gradients_change_nothing(mode, gradients, error, message):
    optimizer = nn.Adam(weights("a", "b"))
    with pytest.raises(error, match=f"Adam: {message}"):
        optimizer(gradients)
    assert descend(optimizer, steps=0) == [0, 0]
    assert (int(optimizer.global_step), float(optimizer.beta1_power)) == (0, 1)
