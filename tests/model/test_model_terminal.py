"""What a user sees of training: the progress bar, and the imports that wait until it is needed."""

import contextlib
import io
import logging
import re
import subprocess
import sys
from unittest import mock

import pytest
from line_fitting import new_model, on, points

from mindspore.train import _progress
from mindspore.train.callback import LossMonitor


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def screen(self):
        """What is left of each line after the erasures."""
        return [line.rpartition("\r\x1b[K")[2] for line in self.getvalue().split("\n")]


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(_progress, "_REFRESH_SECONDS", 0)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("PORCINI_PROGRESS", raising=False)
    return Terminal()


def train(stdout, stderr, *callbacks, **options):
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            new_model().train(2, points(), list(callbacks), **options)
        finally:
            assert (sys.stdout, sys.stderr) == (stdout, stderr)


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize("device", ["CPU", "GPU"])
def test_the_bar_shows_every_step_and_then_goes(terminal, target, device):
    target(device)
    train(terminal, terminal)
    bars = [text for text in terminal.getvalue().split("\r\x1b[K") if text]
    shown = [re.match(r"epoch (\d)/2, step (\d)/6, loss [\d.]+ \|.*\| \S+ left", x) for x in bars]
    assert [found[1] + found[2] for found in shown] == ["11", "12", "13", "24", "25", "26"]
    assert max(map(len, bars)) < 80
    assert terminal.screen() == [""]


def test_all_that_is_printed_stays_whole(terminal):
    logger, handler = logging.getLogger(__name__), logging.StreamHandler(terminal)
    chatter = on(
        step_begin=lambda run: print(".", end=""),
        epoch_end=lambda run: logger.warning("logged"),
    )
    logger.addHandler(handler)
    try:
        train(terminal, terminal, LossMonitor(3), chatter, dataset_sink_mode=False)
    finally:
        logger.removeHandler(handler)
    lines = [re.sub(r"is [\d.]+$", "is L", line) for line in terminal.screen()]
    first, second = (f"...epoch: {epoch} step: 3, loss is L" for epoch in (1, 2))
    assert lines == [first, "logged", second, "logged", ""]
    assert handler.stream is terminal


def test_a_failure_erases_the_bar(terminal):
    with pytest.raises(ZeroDivisionError):
        train(terminal, terminal, on(epoch_end=lambda run: 1 / 0))
    assert "step 3/6" in terminal.getvalue()
    assert terminal.screen() == [""]


@pytest.mark.parametrize("setting", [None, ("PORCINI_PROGRESS", "0"), ("TERM", "dumb")])
def test_no_bar_beside_a_pipe_or_when_unwanted(terminal, monkeypatch, setting):
    if setting:
        monkeypatch.setenv(*setting)
    train(terminal if setting else io.StringIO(), terminal)
    assert terminal.getvalue() == ""


def test_a_notebook_has_one_output_that_is_replaced(terminal, monkeypatch):
    ipython = mock.Mock()
    for name in "IPython", "IPython.display":
        monkeypatch.setitem(sys.modules, name, ipython)
    train(terminal, terminal)
    ipython.display.assert_called_once()
    shown = [call.args[0]["text/plain"] for call in ipython.display().update.call_args_list]
    assert [text[10:19] for text in shown] == [*(f" step {n}/6" for n in range(1, 7)), ""]
    assert terminal.getvalue() == ""


def test_slow_imports_wait_for_their_use():
    program = """
import sys, mindspore
assert not {"tqdm", "PIL", "mindspore.dataset"} & set(sys.modules)
assert mindspore.dataset.GeneratorDataset and not hasattr(mindspore, "datasets")
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
