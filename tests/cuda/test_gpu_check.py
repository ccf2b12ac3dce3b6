"""`make gpu-check` goes on past a failure, and keeps one report over several runs."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PARTS = {
    "fails": [sys.executable, "-c", "exit('a reason')"],
    "is-missing": ["./no-such-program"],
    "hangs": [sys.executable, "-c", "import signal; signal.pause()"],
    "passes": [sys.executable, "-c", "print('a figure')"],
}


@pytest.fixture
def tool(monkeypatch):
    path = ROOT / "tools/gpu_check.py"
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    monkeypatch.setattr(module, "parts", lambda kit: PARTS)
    monkeypatch.setattr(module, "install", lambda kit, site: site.mkdir(parents=True))
    return module


def test_the_report_has_every_part(tool, tmp_path, monkeypatch):
    report = tmp_path / "report.md"

    def check(*parts):
        options = ["--kit", str(tmp_path / "kit"), "--report", str(report)]
        monkeypatch.setattr(sys, "argv", ["gpu_check", *options, *parts])
        return tool.main()

    assert check("passes") == 0
    assert "| fails | not run |" in report.read_text()
    assert check("fails", "is-missing", "passes") == 1
    monkeypatch.setattr(tool, "PATIENCE_SECONDS", 0.1)
    assert check("hangs") == 1
    for expected in (
        "| fails | FAILED with status 1 |",
        "| is-missing | FAILED to start",
        "| hangs | FAILED: out of time |",
        "| passes | passed |",
        "a reason",
        "a figure",
    ):
        assert expected in report.read_text()


@pytest.mark.usefixtures("double")
def test_each_kind_of_benchmark_row_reaches_a_verdict():
    """Every contender is given the same time, which meets only the target of a tie."""
    path = os.pathsep.join([str(ROOT / "benchmarks"), *sys.path])
    done = subprocess.run(
        [sys.executable, ROOT / "tests/cuda/rehearse_benchmarks.py"],
        env=os.environ | {"PYTHONPATH": path, "TORCHDYNAMO_DISABLE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    verdicts = dict(re.findall(r"^\| (.*?) \|.*\| (met|MISSED) \|$", done.stdout, re.MULTILINE))
    assert verdicts.pop("its first step, cold", None), done.stderr
    assert list(verdicts.values()) == ["met", "MISSED", "MISSED"], done.stderr
