"""Threads, forks, and one run beside another."""

import contextlib
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import Apply, assert_same, output_of, python, ramp

from mindspore import Parameter, Tensor, ms_function, ops

THREADED_WORK = """
    import hashlib, os
    import numpy as np
    from mindspore import Tensor, context, ops
    context.set_context(device_target="CPU")
    x = Tensor(np.random.default_rng(0).normal(size=(67, 129, 131)).astype(np.float32))

    def digest():
        results = [ops.tanh(x), x.sum(), ops.concat([x, x.astype("float16") * x], 1)]
        results += [x.mean(axis) for axis in (0, 1, 2, (0, 1), (0, 2))]
        results += [x.reshape(-1, 3).sum(0), x.reshape(3, -1).sum(1), x.argmax(1)]
        return hashlib.sha256(b"".join(each.asnumpy().tobytes() for each in results)).hexdigest()
"""


def test_results_do_not_depend_on_the_number_of_threads():
    program = THREADED_WORK + "\n    print(digest())"
    assert len({output_of(program, OMP_NUM_THREADS=count) for count in "123"}) == 1


def test_a_child_forked_after_threaded_work_computes():
    program = """
    import signal
    before = digest()
    if os.fork() == 0:
        signal.alarm(60)
        os._exit(digest() != before)
    print(os.wait()[1], digest() == before)
    """
    assert output_of(THREADED_WORK + program, OMP_NUM_THREADS="2") == "0 True\n"


CHILDREN = """
import multiprocessing, threading
import numpy as np
from mindspore import Tensor, context, nn

context.set_context(device_target="CPU")

def total(net):
    return float(net(Tensor(np.ones((2, 8, 32, 32), np.float32))).sum())

def forever(net):
    while True:
        total(net)

if __name__ == "__main__":
    net = nn.SequentialCell([nn.Conv2d(8, 8, 1, weight_init="ones"), nn.ReLU()])
    expected = total(net)
    threading.Thread(target=forever, args=[net], daemon=True).start()
    for method in ["fork"] * 5 + ["spawn"]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.apply_async(total, [net]).get(100) == expected)
"""


def test_children_get_a_net_that_another_thread_is_running(tmp_path):
    (tmp_path / "children.py").write_text(CHILDREN)
    done = python("-W", "ignore::DeprecationWarning", tmp_path / "children.py")
    assert (done.returncode, done.stdout, done.stderr) == (0, "True\n" * 6, "")


def test_training_repeats_bit_for_bit():
    program = """
    import hashlib
    import mindspore as ms
    from mindspore import nn, ops
    ms.set_context(device_target="CPU")
    for mode in ms.GRAPH_MODE, ms.PYNATIVE_MODE:
        ms.set_context(mode=mode)
        ms.set_seed(1)
        net = nn.SequentialCell([
            nn.Embedding(9, 16), nn.Conv2d(16, 16, 3), nn.BatchNorm2d(16), nn.ReLU(),
            nn.MaxPool2d(2, 2), nn.Dropout(), nn.Flatten(), nn.Dense(16 * 8 * 8, 3),
        ])
        loss = nn.WithLossCell(net, nn.MSELoss())
        step = nn.TrainOneStepCell(loss, nn.Adam(net.trainable_params())).set_train()
        for _ in range(3):
            step(ops.UniformInt()((16, 16, 16), ms.Tensor(0, ms.int32), ms.Tensor(9, ms.int32)),
                 ops.StandardNormal()((16, 3)))
        print(hashlib.sha256(b"".join(x.asnumpy() for x in net.get_parameters())).hexdigest())
    """
    assert len({output_of(program, OMP_NUM_THREADS="2", PYTHONHASHSEED=n) for n in "12"}) == 1


@pytest.mark.usefixtures("mode")
def test_several_threads_run_one_net():
    weight = Parameter(ramp(300))
    net = Apply(lambda x: (x + weight).max(1))

    def work(seed):
        x = ramp(250 + seed % 3, 300) * seed
        assert_same(net(Tensor(x)), (x + ramp(300)).max(1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))


@pytest.mark.usefixtures("mode")
def test_several_threads_differentiate_one_net():
    weight = Parameter(ramp(5))
    net = Apply(lambda x: (x * weight * weight).sum() if x.sum() > 9 else x.sum() * weight.sum())
    step = Apply(lambda x: (net(x), ops.GradOperation(get_by_list=True)(net, [weight])(x)[0])[1])

    def work(seed):
        x = ramp(1 + seed % 7, 1)
        assert_same(step(Tensor(x)), x.sum() * (2 * ramp(5) if x.sum() > 9 else ramp(5) * 0 + 1))

    with switching_every(1e-5), ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(100)))


def test_a_trace_captures_only_its_own_thread():
    weight = Parameter(2.0)

    @ms_function
    def program(x):
        with ThreadPoolExecutor(1) as pool:
            return x + pool.submit(lambda: float(weight * 3)).result()

    assert float(program(Tensor(1.0))) == 7


@contextlib.contextmanager
def switching_every(seconds):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(seconds)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)


@pytest.fixture
def no_preemption():
    """Another thread runs only when this one gives up the interpreter's lock."""
    with switching_every(1000):
        yield


@pytest.mark.usefixtures("mode", "no_preemption")
def test_other_threads_run_during_large_work():
    net, x = Apply(ops.Exp()), Tensor(np.zeros(1 << 20, np.float32)) + 0
    net(x)
    gate, passed = threading.Event(), []
    other = threading.Thread(target=lambda: passed.append(gate.wait()))
    other.start()
    gate.set()
    ran_meanwhile = any(net(x) is not None and passed for _ in range(10000))
    other.join()
    assert ran_meanwhile
