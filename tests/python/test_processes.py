"""Threads and forks."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import Apply, assert_same, output_of, ramp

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


@pytest.mark.usefixtures("mode")
def test_several_threads_run_one_net():
    weight = Parameter(ramp(300))
    net = Apply(lambda x: (x + weight).max(1))

    def work(seed):
        x = ramp(250 + seed % 3, 300) * seed
        assert_same(net(Tensor(x)), (x + ramp(300)).max(1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))


def test_a_trace_captures_only_its_own_thread():
    weight = Parameter(2.0)

    @ms_function
    def program(x):
        with ThreadPoolExecutor(1) as pool:
            return x + pool.submit(lambda: float(weight * 3)).result()

    assert float(program(Tensor(1.0))) == 7


@pytest.fixture
def no_preemption():
    """Another thread runs only when this one gives up the interpreter's lock."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)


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
