"""A long run holds no more memory than a short one."""

import gc
import sys
from pathlib import Path

import numpy as np
import pytest

from mindspore import Tensor, nn

STEPS = 10_000
STATUS = Path("/proc/self/statm")


def held():
    """Python's objects, and the pages of data. Resident ones grow when Linux makes huge pages."""
    gc.collect()
    return np.array([sys.getallocatedblocks(), int(STATUS.read_text().split()[5])])


@pytest.mark.skipif(not STATUS.exists(), reason="it reads Linux's count of pages")
def test_memory_stays_flat(mode):
    net = nn.Dense(2, 1, has_bias=False, activation="tanh")
    optimizer = nn.Momentum(net.trainable_params(), 0.01, 0.9)
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), optimizer)

    def held_after(count):
        for x in np.linspace(0, 1, 3 * count, dtype=np.float32).reshape(count, 1, 3):
            step(Tensor(x[:, :2]), Tensor(x[:, 2:]))
        return held()

    start = held_after(500)
    objects, pages = held_after(STEPS) - start
    assert objects < STEPS / 20
    assert pages < 200  # With pages of 4 KiB, some 80 bytes a step.
