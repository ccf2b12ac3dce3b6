"""What helps to find a fault: the NaN check, tracebacks, the reason for a new graph, the tree."""

import traceback
import warnings

import numpy as np
import pytest
from support import INF, NAN, Apply, python

import porcini
from mindspore import Parameter, Tensor, ms_function, nn, ops


def place_of(function):
    return f"{__file__}:{function.__code__.co_firstlineno}"


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize(
    ("function", "through", "message"),
    [
        (lambda x: ops.log(x - 2) * 3, Apply, "Log made a NaN"),
        (lambda x: 1 / x, Apply, r"\w*Div made an infinity"),
        (lambda x: (x.astype("float16") + 300) ** 2, Apply, "Pow made an infinity"),
        (lambda x: (x - INF) * x, Apply, "Mul made a NaN"),
        (lambda x: ops.sqrt(x).sum(), lambda f: ops.grad(Apply(f)), "SqrtGrad made an infinity"),
    ],
)
def test_the_first_operator_to_make_a_nan_is_named(function, through, message):
    net, x = through(function), Tensor([0.0, 1.0])
    net(x)
    stops = pytest.raises(FloatingPointError, match=f"^{place_of(function)}: {message}")
    with stops, porcini.check_nan():
        net(x)
    assert not np.isfinite(net(x).asnumpy()).all()


@pytest.mark.usefixtures("mode")
def test_a_mask_of_infinities_passes_the_check():
    net = Apply(lambda x: ops.Softmax()(ops.masked_fill(x, x > 0, -INF)))
    with porcini.check_nan():
        assert net(Tensor([0.0, 1.0])).asnumpy().tolist() == [1, 0]


def test_a_nan_in_the_data_is_pointed_out_once():
    with pytest.warns(RuntimeWarning, match="Add was given a NaN") as said, porcini.check_nan():
        (Tensor([NAN]) + 1) * 2
    assert len(said) == 1


def test_a_graph_that_the_check_stops_leaves_its_parameters():
    weight = Parameter(1.0)
    with pytest.raises(FloatingPointError), porcini.check_nan():
        ms_function(lambda: ops.log(-ops.assign_add(weight, 1)))()
    assert float(weight) == 1


def test_check_nan_on_the_command_line(tmp_path):
    script = tmp_path / "train.py"
    script.write_text("from mindspore import Tensor\nTensor([0.0, 2.0]) / 0\nprint('went on')")
    done = python("-m", "porcini", "run", "--check-nan", script)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"FloatingPointError: {script}:2: " in done.stderr
    assert "Float32 of shape (2,), from 0 to 2" in done.stderr


class Faulty(nn.Cell):
    def construct(self, x):
        return x.reshape(5)


def frames_of_a_fault():
    step = nn.TrainOneStepCell(nn.SequentialCell([Faulty()]), nn.SGD([Parameter(0.0, "w")]))
    with pytest.raises(ValueError, match="Reshape") as caught:
        step(Tensor([1.0]))
    return traceback.extract_tb(caught.tb)


@pytest.mark.usefixtures("mode")
def test_a_traceback_is_short_and_has_the_users_line(monkeypatch):
    short = frames_of_a_fault()
    assert short[-2].line == "return x.reshape(5)"
    assert [frame.name for frame in short[1:-1]] == ["__call__"] * 2 + ["construct"] * 3
    monkeypatch.setenv("PORCINI_TRACEBACK", "full")
    assert len(frames_of_a_fault()) > 2 * len(short)


def doubled(x, *_, **__):
    return x * 2


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda f, n: f(Tensor([0.0] * n)), r"1 was Float32 of shape \(15,\), and is now .*\(16,"),
        (lambda f, n: f(Tensor(1), rate=n / 4), "'rate' was 3.75, and is now 4.0. Pass a number"),
        (lambda f, n: f(Tensor(1), [0] * n), "argument 2 was of length 15"),
        (lambda f, n: Apply(doubled).compile_and_run(Tensor(1)), "a new object each time"),
    ],
    ids=["shape", "number", "length", "object"],
)
def test_a_function_that_keeps_compiling_says_why_once(call, reason):
    function = ms_function(doubled)
    with pytest.warns(RuntimeWarning, match=f"compiled 16 times here: .*{reason}") as said:
        [call(function, n) for n in range(1, 40)]
    assert [(each.filename, each.lineno) for each in said] == [
        (__file__, call.__code__.co_firstlineno)
    ]


@pytest.mark.parametrize("sizes", [[*range(8)] * 5, sorted([*range(20)] * 3)], ids=["few", "used"])
def test_graphs_that_are_used_again_are_no_cause_for_a_warning(sizes):
    function = ms_function(lambda x: -x)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert [function(Tensor([1] * n)).size for n in sizes] == sizes


NOTEBOOK = """
def helper(x):
    return x + 1

module = type(nn)("module")
module.first = lambda x: x

class Net(nn.Cell):
    def construct(self, x):
        return self.scaled(helper(module.first(x)))

    def scaled(self, x):
        return x * 10

net = Net()
"""


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize(
    ("edit", "result"),
    [
        (NOTEBOOK.replace("x * 10", "x * 100"), 200),
        ("def helper(x): return x + 2", 30),
        ("helper.__code__ = (lambda x: x + 3).__code__", 40),
        ("module.first = lambda x: x * 4", 50),
        ("Net.scaled = lambda self, x: -x", -2),
        ("Net.construct = lambda self, x: x * 7", 7),
    ],
    ids=["class", "function", "code", "module", "method", "construct"],
)
def test_redefined_code_gets_a_new_graph(edit, result):
    names = {"nn": nn}
    exec(NOTEBOOK, names)
    assert int(names["net"](Tensor(1))) == 20
    exec(edit, names)
    assert int(names["net"](Tensor(1))) == result


@pytest.mark.usefixtures("mode")
def test_replaced_parts_get_a_new_graph():
    inner = Apply(lambda x: x * inner.weight)
    inner.weight = Parameter(2.0)
    net, x = nn.SequentialCell([inner]), Tensor(3.0)
    assert float(net(x)) == 6
    inner.weight = Parameter(4.0)
    assert float(net(x)) == 12
    net.append(Apply(doubled))
    assert float(net(x)) == 24


def test_a_cell_prints_as_a_tree():
    shared = nn.Dense(40, 30)
    shared.bias.requires_grad = False
    net = nn.SequentialCell([nn.SequentialCell([shared, nn.ReLU()]), shared])
    assert str(net).splitlines() == [
        "1,230  SequentialCell",
        "1,230  ├─ 0: SequentialCell",
        f"1,230  │  ├─ 0: {shared!r}",
        "       │  └─ 1: ReLU",
        "       └─ 1: the same as 0.0",
        "1,230 parameters, 1,200 of them trainable",
    ]
