"""Three training steps agree with the CPU's."""

import numpy as np
import pytest
from both import on_both, reals
from numpy.testing import assert_allclose

import mindspore as ms
from mindspore import Tensor, amp, context, nn, ops

pytestmark = pytest.mark.usefixtures("on_gpu")

CLASSES = 4


def convolutional_net():
    return nn.SequentialCell(
        nn.Conv2d(3, 8, 3, stride=2),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, "same"),
        nn.Conv2d(8, 8, 3, has_bias=True),
        nn.AvgPool2d(3),
        nn.Flatten(),
        nn.Dense(8, CLASSES),
    )


class TransformerBlock(nn.Cell):
    def __init__(self, width=16):
        super().__init__()
        self.embed = nn.Embedding(10, width)
        self.project = nn.Dense(width, 3 * width, has_bias=False)
        self.feed = nn.SequentialCell(nn.Dense(width, 32), nn.GELU(), nn.Dense(32, width))
        self.first_norm, self.second_norm = nn.LayerNorm([width]), nn.LayerNorm([width])
        self.classify = nn.Dense(width, CLASSES)

    def construct(self, tokens):
        x = self.embed(tokens)
        heads = self.project(x).reshape(*tokens.shape, 3, 2, -1).transpose(2, 0, 3, 1, 4)
        scores = ops.BatchMatMul(transpose_b=True)(heads[0], heads[1]) / 8**0.5
        mixed = ops.BatchMatMul()(ops.Softmax()(scores), heads[2])
        x = self.first_norm(x + mixed.swapaxes(1, 2).reshape(x.shape))
        return self.classify(self.second_norm(x + self.feed(x))[:, 0])


IMAGES = reals((3, 4, 3, 12, 12))
TOKENS = np.random.default_rng(0).integers(10, size=(3, 4, 8), dtype="int32")


def train(make_net, batches, level):
    """The losses, and how each parameter has changed."""
    net = make_net()
    for index, parameter in enumerate(net.trainable_params()):
        values = np.random.default_rng(index).normal(scale=0.3, size=parameter.shape)
        parameter.set_data(Tensor(values, ms.float32))
    before = [parameter.asnumpy().copy() for parameter in net.get_parameters()]
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    optimizer = nn.Momentum(net.trainable_params(), 0.05, 0.9)
    step = amp.build_train_network(net, optimizer, loss, level=level).set_train()
    labels = Tensor(np.arange(CLASSES, dtype="int32"))
    losses = [step(Tensor(batch), labels).asnumpy() for batch in batches]
    after = [parameter.asnumpy() for parameter in net.get_parameters()]
    return np.array(losses), *(new - old for new, old in zip(after, before, strict=True))


@pytest.mark.parametrize(("level", "tolerance"), [("O0", 1e-4), ("O3", 3e-2)])
@pytest.mark.parametrize(
    ("make_net", "batches"), [(convolutional_net, IMAGES), (TransformerBlock, TOKENS)]
)
def test_three_steps(make_net, batches, level, tolerance):
    context.set_context(mode=context.GRAPH_MODE)
    for got, expected in zip(*on_both(lambda: train(make_net, batches, level)), strict=True):
        assert np.abs(expected).max() > 0
        assert_allclose(got, expected, rtol=0, atol=tolerance * np.abs(expected).max())
