"""Ending a whole job when one of its ranks fails."""

import contextlib
import io
import os
import signal
import sys
import time
from typing import NoReturn

_process = os.getpid()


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
