"""The host stays ahead of the card: it waits only for values, and replays steps that repeat."""

import os
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mindspore as ms
from mindspore import Tensor, context, dataset, ms_function, nn, ops
from porcini import _core

pytestmark = pytest.mark.usefixtures("on_gpu")
needs_graphs = pytest.mark.skipif(os.environ.get("PORCINI_CUDA_PLAIN") == "1", reason="plain")


def activity():
    counts = _core.gpu_activity(0)
    return np.array([counts.launches, counts.replays, counts.waits])


def network():
    random = np.random.default_rng(0)
    first, last = (Tensor(random.normal(size=(8, 8)).astype("float32")) for _ in range(2))
    net = nn.SequentialCell(nn.Dense(8, 8, first), nn.BatchNorm1d(8), nn.Dense(8, 8, last))
    return net, nn.MSELoss(), nn.Momentum(net.trainable_params(), 0.01, 0.9)


def batches(count):
    return np.random.default_rng(1).normal(size=(count, 2, 16, 8)).astype("float32")


def train(steps):
    """The last loss, and what the last four steps asked of the card."""
    net, loss, optimizer = network()
    step = nn.TrainOneStepCell(nn.WithLossCell(net, loss), optimizer).set_train()
    for index, (x, y) in enumerate(batches(steps)):
        if index == steps - 4:
            before = activity()
        result = step(Tensor(x), Tensor(y))
    asked = activity() - before
    return result.asnumpy(), asked


@needs_graphs
def test_steady_steps_are_replayed_and_never_waited_for():
    context.set_context(mode=context.GRAPH_MODE)
    loss, (launches, replays, waits) = train(14)
    assert (launches, waits) == (0, 0)
    assert replays >= 4
    context.set_context(device_target="CPU")
    assert_allclose(loss, train(14)[0], rtol=1e-4)


def centered(x):
    """Several kernels, of which some need scratch memory."""
    for _ in range(3):
        x = x * 2 - ops.ReduceMax()(x)
    return x


def centered_by_numpy(x):
    for _ in range(3):
        x = x * 2 - x.max()
    return x


@needs_graphs
def test_a_replay_reads_new_inputs_and_spares_old_results():
    function, kept, before = ms_function(centered), [], activity()
    xs = np.random.default_rng(0).integers(100, size=(12, 20000), dtype="int32")
    for index, x in enumerate(xs):
        result = function(Tensor(x))
        kept.append(result if index % 5 == 0 else result.asnumpy())
        del result
    assert (activity() - before)[1] > 0
    for x, result in zip(xs, kept, strict=True):
        assert_array_equal(np.asarray(result), centered_by_numpy(x))


def test_threads_may_run_one_graph_at_once():
    function, results = ms_function(centered), {}
    xs = np.random.default_rng(0).integers(100, size=(3, 70000), dtype="int32")
    function(Tensor(xs[0]))

    def work(index):
        results[index] = [function(Tensor(xs[index])).asnumpy() for _ in range(4)]

    threads = [threading.Thread(target=work, args=[index]) for index in range(3)]
    for action in threading.Thread.start, threading.Thread.join:
        for thread in threads:
            action(thread)
    assert_array_equal([results[i] for i in range(3)], [[centered_by_numpy(x)] * 4 for x in xs])


def test_a_batch_is_on_its_way_before_the_last_steps_callbacks_wait(monkeypatch):
    events = []

    class Listener(ms.Callback):
        def step_end(self, run_context):
            events.append("end")

    monkeypatch.setattr(_core, "send_ahead", lambda tensor: events.append("send"))
    context.set_context(mode=context.GRAPH_MODE)
    rows = dataset.GeneratorDataset([tuple(pair) for pair in batches(3)], ["x", "y"])
    ms.Model(*network()).train(1, rows, Listener(), dataset_sink_mode=False)
    assert events == ["send", "send", "end", "send", "send", "end", "end"]


def test_a_forked_data_worker_computes_on_the_host():
    (Tensor([1]) + 1).asnumpy()
    rows = dataset.NumpySlicesDataset(np.arange(4), ["x"], shuffle=False).map(
        lambda x: (Tensor(x) * 2).asnumpy(), num_parallel_workers=2, python_multiprocessing=True
    )
    assert [x for (x,) in rows.create_tuple_iterator(output_numpy=True)] == [0, 2, 4, 6]
