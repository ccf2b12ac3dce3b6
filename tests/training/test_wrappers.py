"""The cells that wrap a network, other than the training steps."""

import numpy as np
import pytest

import mindspore as ms
from mindspore import Parameter, ParameterTuple, Tensor, nn

X = Tensor(np.float32([1, 2, 3, 4]))


class Scale(nn.Cell):
    def __init__(self):
        super().__init__()
        self.factor = Parameter(Tensor(2.0, ms.float32))

    def construct(self, x):
        return (self.factor * x).mean()


def test_with_grad_cell(mode):
    assert float(nn.WithGradCell(Scale())(X)[0]) == 2.5
    cell = nn.WithGradCell(Scale(), nn.MSELoss(), Tensor(0.5, ms.float32))
    assert float(cell(X, Tensor(1.0, ms.float32))[0]) == 0.5 * 2 * (5 - 1) * 2.5


def test_forward_value_and_grad(mode):
    net = Scale()
    value, gradient = nn.ForwardValueAndGrad(net)(X)
    assert (float(value), gradient.asnumpy().tolist()) == (5, [0.5] * 4)
    cell = nn.ForwardValueAndGrad(net, ParameterTuple([net.factor]), False, True, True)
    assert float(cell(X, Tensor(2.0, ms.float32))[1][0]) == 5
    with pytest.raises(TypeError, match="'weights' is None; expected a ParameterTuple"):
        nn.ForwardValueAndGrad(net, get_by_list=True)


def test_parameter_update(mode):
    net = Scale()
    nn.ParameterUpdate(net.factor)(Tensor(4.0, ms.float32))
    assert float(net(X)) == 10


@pytest.mark.parametrize("kind", [nn.PipelineCell, nn.MicroBatchInterleaved])
def test_the_results_of_micro_batches_are_summed(mode, kind):
    assert float(kind(Scale(), 2)(X)) == 3 + 7
