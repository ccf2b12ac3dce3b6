"""Graphs that read a dataset's queue."""

import numpy as np
import pytest
from support import assert_same

import mindspore as ms
import porcini
from mindspore import context, nn

ROWS = np.arange(24, dtype="float32").reshape(6, 4)


def reader(num_epochs, shape=(2, 4)):
    queue = ms.dataset.NumpySlicesDataset({"x": ROWS}, shuffle=False).batch(2).device_que()
    queue.send(num_epochs)
    return queue, nn.GetNextSingleOp([ms.float32], [shape], queue.queue_name)


def test_each_call_takes_the_next_batch(mode):
    _queue, cell = reader(2)
    for want in np.split(ROWS, 3) * 2:
        assert_same(cell()[0], want)
    with pytest.raises(RuntimeError, match="the queue is empty"):
        cell()


def test_the_ranks_of_a_simulation_share_one_batch():
    context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=2)
    _queue, cell = reader(-1)
    for want in np.split(ROWS, 3) * 2:
        assert_same(porcini.simulate(cell)[0], want)


def test_a_wrong_name_or_shape_is_refused():
    queue, cell = reader(1, (3, 4))
    with pytest.raises(ValueError, match=r"expected \(3, 4\)"):
        cell()
    del queue
    with pytest.raises(RuntimeError, match="expected the 'queue_name'"):
        cell()
