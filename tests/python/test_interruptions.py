"""Runs that end early: by a signal, for want of memory, or because the interpreter exits."""

import signal

import numpy as np
import pytest
from support import Apply, python

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops


@pytest.fixture
def interrupt_soon():
    """Has what Ctrl-C does happen a moment after it is called."""
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield lambda: signal.setitimer(signal.ITIMER_REAL, 0.05)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def products(x):
    for _ in range(500):
        x = ops.matmul(x, x)
    return x


def recurrence(x):
    return nn.RNN(1, 1024)(x.reshape(-1, 1, 1)[: 1 << 15])[1]


@pytest.mark.parametrize("long_work", [products, recurrence])
def test_ctrl_c_ends_a_graph_and_leaves_its_parameters(interrupt_soon, long_work):
    # Had the graph run to its end, Python would raise just the same, but with `calls` written.
    calls, x = Parameter(0.0), Tensor(np.zeros((1024, 1024), np.float32))
    net = Apply(lambda x: ops.assign_add(calls, 1 + long_work(x).sum()))
    net.compile(x)
    interrupt_soon()
    with pytest.raises(KeyboardInterrupt):
        net.compile_and_run(x)
    assert float(calls) == 0


@pytest.mark.usefixtures("mode")
def test_a_lack_of_memory_names_the_operator():
    net = Apply(lambda x: ops.Tile()(x, (1 << 50,)))
    in_graph = ms.get_context("mode") == ms.GRAPH_MODE
    place = r"test_interruptions\.py:\d+: " if in_graph else "^"
    with pytest.raises(MemoryError, match=f"{place}Tile: the .* has no room"):
        net(Tensor([1.0, 2.0]))


DAEMONS = """
import threading, time
import numpy as np
from mindspore import Tensor, ms_function, nn, ops

net, x = nn.Conv2d(8, 8, 3), Tensor(np.ones((4, 8, 64, 64), np.float32))
sleepy = ops.Custom(lambda x: (time.sleep(0.001), x)[1], lambda s: s, lambda d: d, "pyfunc")
works = [
    net,
    net.compile_and_run,
    ms_function(lambda x: sleepy(x)),
    ops.grad(lambda x: [time.sleep(0.001), x * 2][1]),
]
started = threading.Barrier(len(works) + 1)

def forever(work):
    work(x)
    started.wait()
    while True:
        work(x)

for work in works:
    threading.Thread(target=forever, args=[work], daemon=True).start()
started.wait()
time.sleep(0.02)
raise SystemExit(7)
"""


def test_the_interpreter_exits_while_daemon_threads_compute():
    done = python("-c", DAEMONS)
    assert (done.returncode, done.stderr) == (7, "")
