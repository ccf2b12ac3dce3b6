"""A small problem for `Model`: the slope of y = 2x, from batches of two points."""

import numpy as np

from mindspore import Model, Parameter, Tensor, dataset, nn
from mindspore.train.callback import Callback

X = np.arange(1, 7, dtype=np.float32) / 4
BATCHES = X.reshape(3, 2)
RATE = 0.1


class Line(nn.Cell):
    def __init__(self):
        super().__init__()
        self.slope = Parameter(Tensor(np.zeros(1, np.float32)))

    def construct(self, x):
        return x * self.slope


class SquaredError(nn.Cell):
    def construct(self, prediction, label):
        error = prediction - label
        return (error * error).sum()


def points(x=X):
    return dataset.NumpySlicesDataset((x, 2 * x), ["x", "y"], shuffle=False).batch(2)


def new_model(net=None, loss_scale=1.0, **options):
    net = net or Line()
    optimizer = nn.Momentum(net.trainable_params(), RATE, 0.0, loss_scale=loss_scale)
    return Model(net, SquaredError(), optimizer, **options)


def slope_of(model):
    return model.predict_network.slope.asnumpy().item()


def slope_after(steps, rates=None):
    """Gradient descent in NumPy, going round the batches."""
    slope = 0.0
    for step, rate in enumerate(rates or [RATE] * steps):
        slope -= rate * 2 * (slope - 2) * np.sum(BATCHES[step % 3] ** 2)
    return slope


def on(**handlers):
    """A callback that gives the run's context to the function named after an event."""
    callback = Callback()
    vars(callback).update(handlers)
    return callback
