"""`mindspore.Profiler`, and `porcini run --profile`."""

import inspect
import json

import pytest
from support import Apply, python, ramp

from mindspore import Profiler, Tensor, nn, ops
from porcini import _core, _profile


@pytest.fixture(autouse=True)
def quick_and_stopped(monkeypatch):
    monkeypatch.setattr(_profile, "measure_limits", lambda: _profile.Limits(1e9, 1e9))
    yield
    _core.stop_profiling()


def network(x):
    product = ops.MatMul()(x, x)
    return ops.tanh(product)


FIRST = inspect.getsourcelines(network)[1]
PRODUCT_LINE, TANH_LINE = (f"{__file__}:{FIRST + offset}" for offset in (1, 2))
X = Tensor(ramp(8, 8))


def events_in(folder):
    return json.loads((folder / "profiler/trace.json").read_text())["traceEvents"]


def profiled(folder, work):
    profiler = Profiler(folder)
    work()
    return profiler.analyse(), events_in(folder)


def lines_of(events, operator):
    named = [event for event in events if operator in event["name"].split(" + ")]
    return {line for event in named for line in event["args"]["lines"]}


def test_the_report_names_operators_and_lines(mode, tmp_path):
    report, _ = profiled(tmp_path, lambda: [Apply(network)(X) for _ in range(3)])
    assert (tmp_path / "profiler/report.txt").read_text() == report
    runs = {row[-1]: row[2] for row in map(str.split, report.splitlines()) if len(row) == 7}
    assert [runs[key] for key in ("MatMul", "Tanh", PRODUCT_LINE, TANH_LINE)] == ["3"] * 4


def test_a_gradient_counts_for_the_line_of_its_forward_call(mode, tmp_path):
    _, events = profiled(tmp_path, lambda: Apply(ops.grad(network))(X))
    assert PRODUCT_LINE in lines_of(events, "MatMulGrad")
    assert TANH_LINE in lines_of(events, "TanhGrad")


def test_the_trace_holds_complete_events_that_count_no_time_twice(mode, tmp_path):
    layer, x = nn.GRU(2, 3), Tensor(ramp(5, 1, 2))
    _, events = profiled(tmp_path, lambda: layer(x))
    assert events
    end = 0
    for event in events:
        assert (event["ph"], type(event["pid"]), type(event["tid"])) == ("X", int, int)
        assert event["ts"] >= end
        assert event["dur"] > 0
        end = event["ts"] + event["dur"]


def test_only_what_runs_between_start_and_stop_counts(tmp_path):
    profiler = Profiler(tmp_path, start_profile=False)
    ops.sin(X)
    profiler.start()
    ops.cos(X)
    profiler.stop()
    ops.exp(X)
    profiler.analyse()
    assert [event["name"] for event in events_in(tmp_path)] == ["Cos"]


def test_a_profile_of_nothing(tmp_path):
    report, events = profiled(tmp_path, lambda: None)
    assert (report.splitlines()[0], events) == ("0.0 ms in 0 runs.", [])


def test_calls_out_of_order_raise_and_spoil_nothing(tmp_path):
    first, second = (Profiler(tmp_path, start_profile=False) for _ in range(2))
    first.start()
    ops.cos(X)
    for call in second.stop, second.analyse:
        with pytest.raises(RuntimeError, match=r"expected start\(\) first"):
            call()
    for call in first.start, second.start:
        with pytest.raises(RuntimeError, match="one at a time"):
            call()
    assert "Cos" in first.analyse()
    with pytest.raises(RuntimeError, match="has run already"):
        first.start()


def test_a_folder_that_cannot_be_made_is_refused_before_the_run(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError):
        Profiler(tmp_path / "file")
    assert profiled(tmp_path, lambda: ops.cos(X))[1]


def test_the_command_reports_even_if_the_script_moves_and_exits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "script.py").write_text(
        "import os, sys, mindspore\n"
        "print(mindspore.Tensor([1.0]) * 2)\n"
        "os.chdir('elsewhere')\n"
        "sys.exit(3)"
    )
    done = python("-m", "porcini", "run", "--profile", "script.py")
    assert (done.returncode, done.stdout) == (3, "[2.]\n")
    assert (tmp_path / "profiler/report.txt").read_text() in done.stderr
    assert lines_of(events_in(tmp_path), "Mul") == {"script.py:2"}
