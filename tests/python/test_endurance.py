"""Training that is killed while it saves, and a tensor whose indices need more than 32 bits."""

import multiprocessing
import random
import signal
import time

import numpy as np
import pytest
from support import IS_LONG

import mindspore as ms
from mindspore import Tensor, nn, ops

KILLS = 200 if IS_LONG else 6


def train(path, steps, report=lambda seconds: None):
    """It resumes if it can. As each save begins, it reports how long the last one took."""
    ms.set_seed(1)
    layers = nn.Dense(64, 2048), nn.BatchNorm1d(2048), nn.Dropout(), nn.Dense(2048, 2)
    net = nn.WithLossCell(nn.SequentialCell(*layers), nn.MSELoss())
    optimizer = nn.Adam(net.trainable_params(), nn.ExponentialDecayLR(0.01, 0.5, 100))
    one_step = nn.TrainOneStepCell(net, optimizer).set_train()
    done, seconds = int(ms.load_checkpoint(path, one_step)["done"]) if path.exists() else 0, None
    for step in range(done + 1, steps + 1):
        ms.set_seed(step)
        x = ops.StandardNormal()((8, 64))
        one_step(x, x[:, :2])
        report(seconds)
        start = time.perf_counter()
        ms.save_checkpoint(one_step, path, append_dict={"done": step})
        seconds = time.perf_counter() - start


def training(*arguments):
    """A process that has only imported the modules, which is most of what a start costs."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", "mindspore.train._checkpoint_file"])
    process = context.Process(target=train, args=arguments)
    process.start()
    return process


def kill_while_saving(path, fraction):
    """In its second save or later, at that fraction of the time that the first took."""
    reports, reporter = multiprocessing.Pipe(duplex=False)
    process = training(path, 10**9, reporter.send)
    reporter.close()
    try:
        _, seconds = reports.recv(), reports.recv()
        time.sleep(fraction * min(seconds, 0.1))
    finally:
        process.kill()
        process.join()
    assert process.exitcode == -signal.SIGKILL


def finished(path, steps):
    process = training(path, steps)
    process.join()
    assert process.exitcode == 0
    return {name: x.asnumpy() for name, x in ms.load_checkpoint(path).items()}


@pytest.mark.parametrize("suffix", [".ckpt", ".safetensors"])
def test_training_resumes_as_if_never_killed(tmp_path, suffix):
    path, fractions = tmp_path / f"killed{suffix}", random.Random(0)
    done = drafts = kills = 0
    # In the long run, only a kill that leaves a draft counts: no other was surely inside a save.
    while (drafts if IS_LONG else kills) < KILLS // 2:
        kill_while_saving(path, fractions.random())
        kills += 1
        before, done = done, int(ms.load_checkpoint(path)["done"])
        assert done > before
        for draft in tmp_path.glob(".saving-*"):
            drafts += 1
            draft.unlink()
    print(f"{kills} kills in {done} steps, {drafts} of them with a file half written")
    got, want = (finished(each, done + 2) for each in (path, tmp_path / f"whole{suffix}"))
    assert all(np.isfinite(x).all() for x in want.values())
    np.testing.assert_equal(got, want)


@pytest.mark.skipif(not IS_LONG, reason="it takes 7 GB")
@pytest.mark.usefixtures("mode")
def test_a_tensor_of_more_than_2_to_the_31_elements(tmp_path):
    period, half = 101, 2**30 + 2**20
    part = np.resize(np.arange(period, dtype=np.int8), half)
    places = np.array([0, half - 1, half, 2**31 - 1, 2**31, 2**31 + 7, 2 * half - 1])
    best = 2 * half - 5

    @ms.ms_function
    def found_in(x, indices):
        rows = x.reshape(-1, 2**20)
        whole = ops.Argmax(0, ms.int64)(x), ops.gather(x, indices, 0)
        return *whole, ops.Argmax(1)(rows)[-1], ops.gather(rows, Tensor(len(rows) - 1), 0)[-5]

    def check(x):
        function = found_in if ms.get_context("mode") == ms.GRAPH_MODE else found_in.__wrapped__
        found = [each.asnumpy().tolist() for each in function(x, Tensor(places))]
        assert found == [best, (places % half % period).tolist(), 2**20 - 5, 127]

    def check_every_element(array):
        for start in range(0, 2 * half, 2**20):
            wrong = np.flatnonzero(array[start:][: 2**20] != part[start % half :][: 2**20])
            assert (wrong + start).tolist() == [best] * (start == 2 * half - 2**20)

    x = ops.concat((Tensor.from_numpy(part),) * 2)
    x.asnumpy()[best] = 127
    check(x)
    check_every_element(x.asnumpy())
    with pytest.raises(ValueError, match="Argmax"):
        ops.Argmax(0)(x)
    for name in "large.ckpt", "large.safetensors":
        ms.save_checkpoint({"x": x}, tmp_path / name)
        del x
        x = ms.load_checkpoint(tmp_path / name)["x"]
        (tmp_path / name).unlink()
        check(x)
        check_every_element(x.asnumpy())
