"""Trains a small convolutional network to tell four shapes apart, on images made on the spot.

python examples/classifier.py [number of images]
"""

import sys

import numpy as np

import mindspore as ms
import mindspore.dataset as ds
from mindspore import nn
from mindspore.train.callback import LossMonitor

SIDE, BATCH, EPOCHS = 20, 32, 3
SHAPES = ("disc", "ring", "square", "cross")


def make_dataset(count: int) -> ds.Dataset:
    """Noisy images, each with one shape of some size in some place."""
    labels = np.random.randint(len(SHAPES), size=count, dtype=np.int32)
    centres = np.random.uniform(7, SIDE - 7, (2, count, 1, 1))
    y, x = abs(np.indices((SIDE, SIDE))[:, None] - centres) / np.random.uniform(4, 7, (count, 1, 1))
    radius, box = np.hypot(x, y), np.maximum(x, y)
    shapes = [radius < 1, abs(4 * radius - 3) < 1, box < 1, (box < 1) & (4 * np.minimum(x, y) < 1)]
    images = np.choose(labels[:, None, None], shapes) + np.random.normal(0, 0.2, x.shape)
    columns = {"image": images[:, None].astype(np.float32), "label": labels}
    return ds.NumpySlicesDataset(columns, shuffle=True).batch(BATCH, drop_remainder=True)


def block(inputs: int, outputs: int) -> nn.SequentialCell:
    """Halves the height and the width."""
    convolution = nn.Conv2d(inputs, outputs, 3, weight_init="he_normal")
    return nn.SequentialCell(convolution, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2, 2))


def main(count: int = 4096) -> None:
    ms.set_seed(1)
    net = nn.SequentialCell(
        block(1, 16), block(16, 32), nn.Flatten(), nn.Dense(32 * (SIDE // 4) ** 2, len(SHAPES))
    )
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    model = ms.Model(net, loss, nn.Adam(net.trainable_params(), 0.003), metrics={"accuracy"})

    model.train(EPOCHS, make_dataset(count), callbacks=LossMonitor(count // BATCH))
    print(f"accuracy on new images: {model.eval(make_dataset(count // 4))['accuracy']:.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
