"""From the same weights, whole networks and optimizers follow PyTorch's for ten steps."""

import numpy as np
import pytest
from pytorch_oracle import F, assert_close, normal, torch, twin

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

STEPS, BATCH, WIDTH, HEADS, CLASSES = 10, 6, 8, 2, 3


def convolutional():
    return nn.SequentialCell(
        nn.Conv2d(2, 4, 3),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(2, 2),
        nn.Conv2d(4, 4, 3, pad_mode="valid", has_bias=True),
        nn.Tanh(),
        nn.Flatten(),
        nn.Dense(16, CLASSES),
    )


def their_convolutional(x, first, gamma, beta, second, bias, weight, offset, *averages):
    x = F.batch_norm(F.conv2d(x, first, padding=1), *averages, gamma, beta, training=True)
    x = F.conv2d(F.max_pool2d(x.relu(), 2), second, bias)
    return F.linear(x.tanh().flatten(1), weight, offset)


class Transformer(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(11, WIDTH)
        self.projection = nn.Dense(WIDTH, 3 * WIDTH, has_bias=False)
        self.norm = nn.LayerNorm((WIDTH,))
        self.up, self.down = nn.Dense(WIDTH, 12, activation="gelu"), nn.Dense(12, WIDTH)
        self.head = nn.Dense(WIDTH, CLASSES)

    def construct(self, ids):
        x = self.embedding(ids)
        heads = self.projection(x).reshape(*ids.shape, 3, HEADS, -1).transpose(2, 0, 3, 1, 4)
        query, key, value = ops.unstack(heads)
        scores = ops.BatchMatMul(transpose_b=True)(query, key) / (WIDTH / HEADS) ** 0.5
        attended = ops.BatchMatMul()(ops.Softmax()(scores), value)
        x = self.norm(x + attended.transpose(0, 2, 1, 3).reshape(x.shape))
        return self.head((x + self.down(self.up(x))).mean(1))


def their_transformer(ids, table, projection, gamma, beta, *dense):
    x = table[ids]
    heads = F.linear(x, projection).reshape(*ids.shape, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
    attended = F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    x = F.layer_norm(x + attended, (WIDTH,), gamma, beta, 1e-7)
    hidden = F.gelu(F.linear(x, *dense[:2]), approximate="tanh")
    return F.linear((x + F.linear(hidden, *dense[2:4])).mean(1), *dense[4:])


class Recurrent(nn.Cell):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = nn.LSTM(3, WIDTH, batch_first=True), nn.Dense(WIDTH, CLASSES)

    def construct(self, x):
        return self.head(self.lstm(x)[0].mean(1))


def their_recurrent(x, *weights):
    names = "weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"
    lstm = torch.nn.LSTM(3, WIDTH, batch_first=True).double()
    outputs, _ = torch.func.functional_call(lstm, dict(zip(names, weights[:4], strict=True)), x)
    return F.linear(outputs.mean(1), *weights[4:])


RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(CLASSES, size=(STEPS, BATCH), dtype=np.int32)
NETWORKS = {
    "convolutional": (convolutional, their_convolutional, normal(STEPS, BATCH, 2, 8, 8)),
    "transformer": (Transformer, their_transformer, RANDOM.integers(11, size=(STEPS, BATCH, 5))),
    "recurrent": (Recurrent, their_recurrent, normal(STEPS, BATCH, 5, 3)),
}


class Step(nn.TrainOneStepCell):
    """Returns the gradients too."""

    def construct(self, *inputs):
        loss = self.network(*inputs)
        gradients = self.grad(self.network, self.weights)(*inputs, self.sens)
        self.optimizer(gradients)
        return loss, gradients


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_trains_as_in_pytorch(mode, name):
    make, theirs, batches = NETWORKS[name]
    net = make()
    weights = net.trainable_params()
    for seed, weight in enumerate(weights):
        weight.set_data(Tensor(normal(*weight.shape, seed=seed) / 3))
    twins = [twin(each.asnumpy()) for each in weights]
    averages = net.untrainable_params()
    their_averages = [twin(each.asnumpy()).detach() for each in averages]
    with_loss = nn.WithLossCell(net, nn.SoftmaxCrossEntropyWithLogits(True, "mean"))
    step = Step(with_loss, nn.Momentum(weights, 0.05, 0.9)).set_train()
    optimizer = torch.optim.SGD(twins, 0.05, 0.9)
    for x, labels in zip(batches, LABELS, strict=True):
        loss, gradients = step(Tensor(x), Tensor(labels))
        optimizer.zero_grad()
        their_loss = F.cross_entropy(theirs(twin(x), *twins, *their_averages), twin(labels))
        their_loss.backward()
        optimizer.step()
        assert_close(loss, their_loss, "the loss")
        for weight, gradient, their_weight in zip(weights, gradients, twins, strict=True):
            assert_close(gradient, their_weight.grad, f"the gradient of {weight.name}")
            assert_close(weight, their_weight, weight.name)
        for average, their_average in zip(averages, their_averages, strict=True):
            assert_close(average, their_average, average.name)


# Our optimizer and PyTorch's, and the settings that follow the parameters in both.
OPTIMIZERS = {
    "Adadelta": (nn.Adadelta, torch.optim.Adadelta, (0.5, 0.8, 1e-2)),
    "AdaMax": (nn.AdaMax, torch.optim.Adamax, (0.1,)),
    "AdamOffload": (nn.AdamOffload, torch.optim.Adam, (0.1,)),
    "ASGD": (nn.ASGD, torch.optim.ASGD, (0.1, 0.5, 0.75, 3.0)),
    "LazyAdam": (nn.LazyAdam, torch.optim.Adam, (0.1,)),
    "Rprop": (nn.Rprop, torch.optim.Rprop, (0.1, (0.4, 1.5), (0.02, 0.2))),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimizer_steps_as_in_pytorch(mode, name):
    kind, their_kind, settings = OPTIMIZERS[name]
    weight, their_weight = Parameter(Tensor(normal(2, 3), ms.float32), "w"), twin(normal(2, 3))
    ours, theirs = kind([weight], *settings), their_kind([their_weight], *settings)
    for gradient in normal(STEPS, 2, 3):
        ours((Tensor(gradient),))
        their_weight.grad = torch.tensor(gradient).double()
        theirs.step()
        assert_close(weight, their_weight)
    if name == "ASGD":
        assert_close(ours.ax[0], theirs.state[their_weight]["ax"])
