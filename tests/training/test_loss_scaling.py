"""Steps on a scaled loss, and what an overflow leaves alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from mindspore import Parameter, Tensor, nn, ops

GOOD, INFINITE, NAN = np.float32([[1, 2, -1], [1, np.inf, -1], [np.nan, 2, -1]])


class Dot(nn.Cell):
    """The gradient of `w` is the input."""

    def __init__(self):
        super().__init__()
        self.b = Parameter(Tensor(GOOD))
        self.w = Parameter(Tensor(GOOD))

    def construct(self, x):
        return (self.w * x + self.b).sum()


class Summing(nn.Optimizer):
    """A user's optimizer, whose state is in a plain list."""

    def __init__(self, params):
        super().__init__(0.1, params)
        self.sums = list(self.parameters.clone("sum", "zeros"))

    def construct(self, gradients):
        rate = self.get_lr()
        for weight, total, gradient in zip(self.parameters, self.sums, gradients, strict=True):
            ops.assign_add(total, gradient)
            ops.assign_sub(weight, rate * total)


def scaled_step(scale_sense, make_optimizer=lambda params: nn.Momentum(params, 0.1, 0.9)):
    net = Dot()
    return nn.TrainOneStepWithLossScaleCell(
        net, make_optimizer(net.trainable_params()), scale_sense
    )


def state(step):
    return {x.name: x.asnumpy().copy() for x in step.optimizer.get_parameters()}


@pytest.mark.parametrize("make_optimizer", [nn.Adam, Summing])
def test_a_step_that_overflows_is_as_if_never_taken(mode, make_optimizer):
    step, net = scaled_step(nn.FixedLossScaleUpdateCell(64), make_optimizer), Dot()
    plain = nn.TrainOneStepCell(net, make_optimizer(net.trainable_params()))
    for bad in INFINITE, NAN:
        before = state(step)
        assert step(Tensor(bad))[1]
        assert_equal(state(step), before)
        loss, overflow, scale = step(Tensor(GOOD))
        assert (bool(overflow), float(scale)) == (False, 64)
        assert_allclose(float(loss), float(plain(Tensor(GOOD))), rtol=1e-6)
    for name, value in state(plain).items():
        assert_allclose(state(step)[name], value, rtol=1e-6)


def test_a_dynamic_scale_falls_to_one_and_rises_after_each_window(mode):
    step = scaled_step(nn.DynamicLossScaleUpdateCell(4, scale_factor=2, scale_window=2))
    inputs = [GOOD, GOOD, GOOD, NAN, GOOD, GOOD, NAN, NAN, NAN, NAN, GOOD, GOOD, GOOD, GOOD]
    scales = [step(Tensor(x))[2] for x in inputs]
    assert list(map(float, scales)) == [4, 8, 8, 4, 4, 8, 4, 2, 1, 1, 1, 2, 2, 4]
    assert int(step.optimizer.global_step) == 9
    names = {"scale_sense", "current_iterator_step", "last_overflow_iterator_step"}
    assert names < set(step.parameters_dict())


def test_a_scale_given_as_a_tensor_can_be_set(mode):
    step = scaled_step(Tensor([8.0]))
    assert not step(Tensor(GOOD))[1]
    step.set_sense_scale(Tensor([3e38]))
    _, overflow, scale = step(Tensor(GOOD))
    assert overflow
    assert_equal(scale.asnumpy(), np.float32([3e38]))
    assert_allclose(step.network.w.asnumpy(), 0.9 * GOOD, rtol=1e-6)


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: scaled_step(8.0), TypeError, "'scale_sense' is 8.0; expected a Tensor or a Cell"),
        (lambda: scaled_step(Tensor(GOOD)), ValueError, r"'scale_sense' has shape \(3,\)"),
        (lambda: scaled_step(Tensor(1.0)).set_sense_scale(2), TypeError, "'sens' is 2"),
        (lambda: nn.FixedLossScaleUpdateCell(0), ValueError, "'loss_scale_value' is 0"),
        (lambda: nn.DynamicLossScaleUpdateCell(8, 2, 0), ValueError, "'scale_window' is 0"),
    ],
)
def test_a_bad_scale_is_named(attempt, error, message):
    with pytest.raises(error, match=f"Cell: {message}"):
        attempt()
