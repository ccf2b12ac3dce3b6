"""The cells that join a network to its loss and its optimizer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

X, Y, W = np.float32([1, 2, -1]), np.float32([0, 1, 2]), np.float32([0.5, -1, 2])


class Line(nn.Cell):
    def __init__(self):
        super().__init__()
        self.w = Parameter(Tensor(W))
        self.calls = Parameter(0, requires_grad=False)

    def construct(self, x):
        self.calls += 1
        return self.w * x


def squared_error(outputs, label):
    return ops.square(outputs - label).sum()


def parts():
    net = Line()
    return net, nn.WithLossCell(net, squared_error), nn.Momentum(net.trainable_params(), 0.1, 0.0)


@pytest.mark.parametrize("sens", [1.0, 0.5])
def test_a_step_runs_the_network_once_and_returns_the_earlier_loss(mode, sens):
    net, with_loss, optimizer = parts()
    step, w = nn.TrainOneStepCell(with_loss, optimizer, sens), W
    for _ in range(3):
        assert_allclose(step(Tensor(X), Tensor(Y)).asnumpy(), np.sum((w * X - Y) ** 2), rtol=1e-5)
        w = w - 0.1 * sens * 2 * (w * X - Y) * X
    assert_allclose(net.w.asnumpy(), w, rtol=1e-5)
    assert int(net.calls) == 3


def test_wrapping_renames_nothing():
    net, with_loss, optimizer = parts()
    assert with_loss.backbone_network is net
    names = set(nn.TrainOneStepCell(with_loss, optimizer).parameters_dict())
    assert names == {"w", "calls", "global_step", "learning_rate", "momentum", "moments.w"}


def test_a_subclass_builds_its_own_step_from_the_attributes(mode):
    class Clipped(nn.TrainOneStepCell):
        def construct(self, x, y):
            loss = self.network(x, y)
            sens = ops.fill(loss.dtype, loss.shape, self.sens)
            gradients = self.grad_reducer(self.grad(self.network, self.weights)(x, y, sens))
            return ops.depend(loss, self.optimizer([each.clip(-2, 2) for each in gradients]))

    net, with_loss, optimizer = parts()
    Clipped(with_loss, optimizer)(Tensor(X), Tensor(Y))
    assert_allclose(net.w.asnumpy(), W - 0.1 * np.clip(2 * (W * X - Y) * X, -2, 2), rtol=1e-5)


@pytest.mark.parametrize(("given", "seen"), [(ms.float16, ms.float32), (ms.int32, ms.int32)])
def test_evaluation_returns_loss_outputs_and_label(mode, given, seen):
    evaluate = nn.WithEvalCell(ops.neg, squared_error, add_cast_fp32=True)
    loss, outputs, label = evaluate(Tensor(X, ms.float16), Tensor(Y, given))
    assert (outputs.dtype, label.dtype) == (ms.float32, seen)
    assert (outputs.asnumpy().tolist(), float(loss)) == ((-X).tolist(), np.sum((X + Y) ** 2))


def test_swapped_or_missing_arguments_are_named():
    _, with_loss, optimizer = parts()
    with pytest.raises(TypeError, match=r"TrainOneStepCell: 'optimizer' is .*an Optimizer"):
        nn.TrainOneStepCell(optimizer, with_loss)
    with pytest.raises(TypeError, match="TrainOneStepCell: 'network' is None; expected a Cell"):
        nn.TrainOneStepCell(None, optimizer)
