"""A network and its data: what the manual's programs take the reader to have."""

import struct
from pathlib import Path

import numpy as np

from mindspore import Tensor, dataset, nn

_pixels = np.random.default_rng(0).random((8, 1, 4, 4), np.float32)
_classes = np.arange(8, dtype=np.int32) % 3


def make_dataset(**options):
    return dataset.NumpySlicesDataset((_pixels, _classes), ["image", "label"], **options).batch(4)


def write_mnist(folder):
    Path(folder).mkdir()
    for name, shape in ("images-idx3", (40, 28, 28)), ("labels-idx1", (40,)):
        header = struct.pack(f">{len(shape) + 1}I", 0x800 + len(shape), *shape)
        Path(folder, f"train-{name}-ubyte").write_bytes(header + bytes(int(np.prod(shape))))


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc1, self.fc3 = nn.Dense(16, 8), nn.Dense(8, 3)

    def construct(self, x):
        return self.fc3(self.fc1(x.reshape(-1, 16)))


net = Net()
loss_fn = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
optimizer = nn.Momentum(net.trainable_params(), 0.1, 0.9)
loss_net = nn.WithLossCell(net, loss_fn)
step = nn.TrainOneStepCell(loss_net, optimizer)

train_data, test_data = make_dataset(), make_dataset()
images, labels, sens = Tensor(_pixels), Tensor(_classes), Tensor(1.0)
anchors, boxes = (Tensor(np.float32([[0, 0, 9, 9]] * count)) for count in (64, 32))
