"""Graphs whose course depends on their data."""

import builtins
import gc
import threading
import warnings
import weakref

import numpy as np
import pytest
from support import Apply, assert_same, f32, ramp

import mindspore as ms
from mindspore import Parameter, Tensor, ms_function, nn, ops

pytestmark = pytest.mark.filterwarnings("error:.*runs eagerly")


def counted(function):
    """A compiled function, and a list that grows whenever its Python runs."""
    runs = []
    return ms_function(lambda *inputs: (runs.append(None), function(*inputs))[1]), runs


def collatz(n):
    steps, peak = n * 0, n
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps, peak = steps + 1, ops.maximum(peak, n)
    return steps, peak


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def with_exits(n):
    total = n * 0
    for i in range(6):
        if n == i:
            continue
        if total > 2 * n:
            break
        total += i
    return None if total == 1 else (total, "text")


PROGRAMS = [
    collatz,
    fibonacci,
    with_exits,
    lambda n: (n > 2 and n < 5) or not n - 1,
    lambda n: [ops.neg, ops.square, ops.ones_like][n % 3](n),
    lambda n: ops.tile(n.reshape(1), (int(n),)),
    lambda n: sum(n * i for i in range(n)),
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_course_is_traced_once_and_gives_what_eager_mode_does(program):
    compiled, runs = counted(program)
    for attempt in range(2):
        for n in map(Tensor, (3, 1, 6, 2, 5, 4)):
            assert repr(compiled(n)) == repr(program(n))
        if attempt == 0:
            assert 1 < len(runs) <= 6
            runs.clear()
    assert not runs


def test_a_float_is_guarded_by_its_truth():
    compiled, runs = counted(lambda x: x + 1 if x else x - 1)
    assert [float(compiled(Tensor(x))) for x in (1.0, 2.0, 0.0, -3.0, 0.0)] == [2, 3, -1, -2, -1]
    assert len(runs) == 2


@pytest.mark.usefixtures("mode")
@pytest.mark.device
def test_only_the_taken_branch_stores():
    def step(x):
        net.total += x
        if net.total > 4:
            net.flushed += net.total
            net.total = 0
        return net.total

    net = Apply(step)
    net.total, net.flushed = Parameter(0), Parameter(0)
    assert [int(net(Tensor(2, ms.int32))) for _ in range(7)] == [2, 4, 0, 2, 4, 0, 2]
    assert int(net.flushed) == 12


@pytest.mark.usefixtures("mode")
@pytest.mark.device
def test_gradients_flow_through_loops():
    def power_over_100(x):
        y = x
        while y < 100:
            y = y * x
        return y

    slope, curvature = ops.grad(power_over_100), ops.grad(ops.grad(power_over_100))
    for x, n in (2, 7), (5, 3), (3, 5), (2, 7):
        assert float(slope(Tensor(float(x)))) == n * x ** (n - 1)
        assert float(curvature(Tensor(float(x)))) == n * (n - 1) * x ** (n - 2)


def test_what_ran_before_a_new_outcome_does_not_run_again():
    calls = []
    noted = ops.Custom(lambda x: (calls.append(None), x + 1)[1], (), ms.int64, "pyfunc")

    @ms_function
    def program(x):
        y = noted(x)
        doubled = y * 2
        while x > 0:
            x, y = x - 1, y + 1
        return doubled if y > 3 else y

    assert [int(program(Tensor(n))) for n in (1, 3, 0, 3, 1)] == [3, 8, 1, 8, 3]
    assert len(calls) == 5


def test_a_late_branch_sees_the_attributes_of_the_first_trace():
    child = Apply(lambda x: x * child.scale if child.training else -x)
    child.scale = 2
    net = Apply(lambda x: net.child(x) if x > 0 else x)
    net.child = child
    net.set_train()
    assert int(net(Tensor(-1))) == -1
    child.set_train(False).scale = 5
    assert int(net(Tensor(3))) == 6
    assert (child.training, child.scale) == (False, 5)


def test_weights_made_in_a_trace_are_the_same_on_every_branch():
    starts = iter([10.0, 20.0])

    @ms_function
    def program(x):
        weight = Parameter(next(starts))
        ops.assign_add(weight, 1)
        return weight + 0 if x > 0 else -weight

    assert [float(program(Tensor(x))) for x in (1, -1, 1)] == [11, -12, 13]


def test_a_parameter_may_change_shape_under_guards():
    weight = Parameter(ramp(2))
    program = ms_function(lambda x: weight + 1 if x else x)
    assert_same(program(Tensor(True)), f32([1, 2]))
    weight.set_data(Tensor(ramp(3)), slice_shape=True)
    assert_same(program(Tensor(True)), f32([1, 2, 3]))


def test_a_guarded_cell_can_be_freed():
    net = Apply(lambda x: x if x else -x)
    net(Tensor(1))
    reference = weakref.ref(net)
    del net
    gc.collect()
    assert reference() is None


def test_threads_may_share_a_guarded_function():
    program, results = ms_function(collatz), {}

    def work(n):
        results[n] = [int(program(Tensor(n))[0]) for _ in range(3)]

    threads = [threading.Thread(target=work, args=(n,)) for n in (3, 6, 7, 9)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {3: [7] * 3, 6: [8] * 3, 7: [16] * 3, 9: [19] * 3}


def test_what_a_guard_read_cannot_be_written():
    with pytest.raises(ValueError, match="read-only"):
        ms_function(lambda x: x.asnumpy().fill(0))(Tensor([1]))


def count_down(n):
    while n > 0:
        n = n - 1
    return n


def drifting(n, offsets=iter(range(100))):  # noqa: B008
    return n - n if n + next(offsets) * 0.001 > 0.5 else n * 0


@pytest.mark.parametrize(
    ("program", "inputs", "reason"),
    [
        (lambda n: n - int(n), range(40), "32 different courses"),
        (count_down, [1001, 3], "more than 1000"),
        (lambda x: x - float(x), [1.0, 2.0], "elements of a float32"),
        (drifting, [1, 0, 1], "did not do what it had done"),
    ],
    ids=["courses", "guards", "floats", "drift"],
)
def test_past_its_bounds_a_function_runs_eagerly_with_one_warning(program, inputs, reason):
    calls = Parameter(0)
    compiled = ms_function(lambda x: (ops.assign_add(calls, 1), program(x))[1])
    with pytest.warns(RuntimeWarning, match=rf"guards\.py:\d+: .*{reason}.*runs eagerly") as caught:
        assert not any(compiled(Tensor(x)) for x in inputs)
    assert [warning.filename for warning in caught] == [__file__]
    assert int(calls) == len(inputs)


@pytest.mark.parametrize("read", [bool, float], ids=["guarded", "eager"])
def test_a_step_runs_forward_once_and_stores_nothing_if_it_raises(read):
    def forward(x):
        ops.assign_add(passes, 1)
        return x * x

    def step(x):
        loss = net(x)
        if not read(loss):
            raise ArithmeticError
        return ops.grad(net)(x)

    passes, net, train = Parameter(0), Apply(forward), Apply(step)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert float(train(Tensor(3.0))) == 6
        with pytest.raises(ArithmeticError):
            train(Tensor(0.0))
        assert float(train(Tensor(4.0))) == 8
    assert int(passes) == 2


def test_a_subclass_may_extend_call():
    class Shifted(nn.Cell):
        def __call__(self, x):
            return super().__call__(x + 1)

        def construct(self, x):
            return x * 2

    assert int(Shifted()(Tensor(1))) == 4


@pytest.mark.usefixtures("mode")
@pytest.mark.device
def test_prints_come_on_each_call_and_in_order(capsys):
    def program(x):
        print("start", [x.shape], end=";")
        while x > 0:
            ops.assign_add(total, x)
            print(x, total + 0, sep="/")
            x = x - 1
        ops.Print()("total:", total)

    original, total, net = print, Parameter(0.0), Apply(program)
    for x in 2.0, 0.0, 2.0:
        net(Tensor(x))
    summary = "total:\nTensor(shape=[], dtype=Float32, value={})\n\n".format
    assert capsys.readouterr().out == (
        f"start [()];2.0/2.0\n1.0/3.0\n{summary(3)}start [()];{summary(3)}"
        f"start [()];2.0/5.0\n1.0/6.0\n{summary(6)}"
    )
    assert builtins.print is original


def test_a_trace_that_fails_still_prints(capsys):
    with pytest.raises(ValueError, match="Reshape"):
        ms_function(lambda x: (print("got", x), x.reshape(5)))(Tensor(ramp(2)))
    assert capsys.readouterr().out == "got <Float32[2]>\n"


@pytest.mark.usefixtures("mode")
def test_assert():
    net = Apply(lambda x: (ops.Assert(2)((x > 0).all(), [x]), -x)[1])
    assert_same(net(Tensor([1, 2, 3])), np.array([-1, -2, -3]))
    with pytest.raises(RuntimeError, match=r"Assert.*\[\[1, 0\]\]"):
        net(Tensor([1, 0, 3]))
