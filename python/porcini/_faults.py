"""Ending a whole job when one of its ranks fails, or goes out of step."""

import contextlib
import io
import os
import signal
import sys
import time
from typing import NoReturn

_process = os.getpid()


class Steps:
    """Those that this rank has taken with others."""

    def __init__(self) -> None:
        self.count = 0
        self._is_repeating = False

    def go_back_to(self, count: int) -> None:
        """The program starts again from there. So must that of the ranks that it meets next."""
        self._is_repeating |= count != self.count

    def note(self, name: str) -> str:
        """Counts one. Returns its name, as other ranks are to hear it."""
        self.count += 1
        is_repeating, self._is_repeating = self._is_repeating, False
        return f"a repeat, as its graph runs eagerly instead, of {name}" if is_repeating else name


steps = Steps()


def end_job(error: BaseException) -> NoReturn:
    """Prints the error in one piece, and stops every rank."""
    with contextlib.redirect_stderr(io.StringIO()) as report:
        sys.__excepthook__(type(error), error, error.__traceback__)
    if os.getpid() != _process:
        sys.exit(report.getvalue())
    world = getattr(sys.modules.get("mpi4py.MPI"), "COMM_WORLD", None)
    rank = os.environ.get("PMI_RANK") if world is None else world.rank
    for stream, text in (
        (sys.stdout, ""),
        (sys.stderr, f"Rank {rank} ends the job:\n{report.getvalue()}"),
    ):
        with contextlib.suppress(OSError, ValueError):
            stream.write(text)
            stream.flush()
    time.sleep(0.1)  # The launcher drops what it has not yet passed on.
    if world is not None:
        world.Abort(1)
    # Before MPI has started, MPICH's launcher heeds a signal but no exit status.
    signal.raise_signal(signal.SIGTERM)
    os._exit(1)


def end_job_on_errors() -> None:
    sys.excepthook = lambda _kind, error, _frames: end_job(error)


def watch_before_init() -> None:
    """Under MPICH's launcher, the other ranks would wait in `init` for one that has failed."""
    if "PMI_FD" in os.environ and os.environ.get("PMI_SIZE") != "1":
        end_job_on_errors()
