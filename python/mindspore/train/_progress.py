"""A progress bar: on a terminal's last line, below what the program prints, or in a notebook."""

import contextlib
import importlib
import logging
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, TextIO, cast

from mindspore.train._outputs import loss_of

# Hears of each step: the epoch's number, and what the step returned.
Report = Callable[[int, Any], None]
_Show = Callable[[str], None]

_REFRESH_SECONDS = 0.1  # Reading the loss waits for the device, so not every step does it.
_MARGIN = 3  # A line that wraps cannot be erased, and the terminal may add "^C" to it.
_ERASE_LINE = "\r\x1b[K"
_LAYOUT = "{desc} step {n_fmt}/{total_fmt}{postfix} |{bar}| {remaining} left, {rate_fmt}"


class _StatusLine:
    """Text that gives way to other output, and returns once that has ended its line."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._text = self._drawn = ""
        self._has_room = True

    def show(self, text: str) -> None:
        self._text = text
        if self._has_room:
            self._draw(text)

    def write_above(self, stream: TextIO, text: str) -> int:
        self._draw("")
        count = stream.write(text)
        stream.flush()
        if text:
            self._has_room = text.endswith("\n")
        self.show(self._text)
        return count

    def _draw(self, text: str) -> None:
        if text != self._drawn:
            self._drawn = text
            self._terminal.write(_ERASE_LINE + text)
            self._terminal.flush()


class _SharedStream:
    """Stands in for a stream that leads to the same terminal as a status line."""

    def __init__(self, stream: TextIO, status: _StatusLine) -> None:
        self._stream, self._status = stream, status

    def write(self, text: str) -> int:
        return self._status.write_above(self._stream, text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _handlers_of(stream: TextIO) -> set["logging.StreamHandler[TextIO]"]:
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        handler
        for logger in loggers
        for handler in getattr(logger, "handlers", ())
        if isinstance(handler, logging.StreamHandler) and vars(handler).get("stream") is stream
    }


@contextlib.contextmanager
def _in_terminal() -> Iterator[_Show]:
    """While it lasts, the standard streams write above it, and so do the loggers that hold them."""
    status = _StatusLine(sys.stderr)
    redirections = (
        (sys.stdout, contextlib.redirect_stdout),
        (sys.stderr, contextlib.redirect_stderr),
    )
    with contextlib.ExitStack() as stack:
        for stream, redirect in redirections:
            shared = cast(TextIO, _SharedStream(stream, status))
            stack.enter_context(redirect(shared))
            for handler in _handlers_of(stream):
                stack.callback(handler.setStream, stream)
                handler.setStream(shared)
        stack.callback(status.show, "")
        yield status.show


@contextlib.contextmanager
def _in_notebook() -> Iterator[_Show]:
    """An output of its own, which is replaced in place. What is printed goes below it."""
    display = importlib.import_module("IPython.display").display
    handle = display({"text/plain": ""}, raw=True, display_id=True)
    try:
        yield lambda text: handle.update({"text/plain": text}, raw=True)
    finally:
        handle.update({"text/plain": ""}, raw=True)


class _Bar:
    """Counts the steps of a whole run. The first compiles, so the clock starts after it."""

    def __init__(self, show: _Show, epochs: int, steps: int | None) -> None:
        self._show, self._epochs, self._steps = show, epochs, steps
        self._done = 0
        self._start = self._due = 0.0

    def report(self, epoch: int, outputs: Any) -> None:
        self._done += 1
        now = time.monotonic()
        if self._done == 1:
            self._start = now
        if now >= self._due:
            self._due = now + _REFRESH_SECONDS
            self._show(self._text(epoch, loss_of(outputs), now - self._start))

    def _text(self, epoch: int, loss: Any, seconds: float) -> str:
        from tqdm import tqdm  # noqa: PLC0415

        return tqdm.format_meter(
            self._done,
            self._steps or 0,
            seconds,
            ncols=shutil.get_terminal_size().columns - _MARGIN,
            prefix=f"epoch {epoch}/{self._epochs},",
            ascii=not (sys.stderr.encoding or "").lower().startswith("utf"),
            unit="step",
            bar_format=_LAYOUT if self._steps else "{desc} step {n_fmt}{postfix}, {rate_fmt}",
            postfix=f"loss {loss:.4g}" if isinstance(loss, float) else None,
            initial=1,
        )


def _is_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def _is_free_terminal() -> bool:
    return os.environ.get("TERM") != "dumb" and all(
        not isinstance(stream, _SharedStream) and hasattr(stream, "isatty") and stream.isatty()
        for stream in (sys.stdout, sys.stderr)
    )


@contextlib.contextmanager
def progress(epochs: int, steps_per_epoch: int) -> Iterator[Report]:
    """Shows the steps that are reported, in a notebook or on a terminal that has no bar yet."""
    place = _in_notebook if _is_notebook() else _in_terminal if _is_free_terminal() else None
    if place is None or os.environ.get("PORCINI_PROGRESS") == "0":
        yield lambda epoch, outputs: None
        return
    with place() as show:
        yield _Bar(show, epochs, epochs * steps_per_epoch if steps_per_epoch > 0 else None).report
