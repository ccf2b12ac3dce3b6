import contextlib
import importlib.util
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
PATIENCE_SECONDS = 600


@pytest.fixture
def job(tmp_path):
    """Runs one of the programs under `porcini run -n`, or under `launcher`, in a new folder."""
    if importlib.util.find_spec("mpi4py") is None:
        pytest.skip("real ranks need mpi4py: pip install porcini[mpi]")

    def run(ranks, program, *arguments, launcher=None, status=0, **environment):
        start = [sys.executable, "-m", "porcini", "run"]
        start = [*launcher, "-n", ranks, sys.executable] if launcher else [*start, "-n", ranks]
        command = list(map(str, [*start, PROGRAMS / program, *arguments]))
        own = {"OMP_NUM_THREADS": None, "PORCINI_REQUIRE_GPU": None, "CUDA_VISIBLE_DEVICES": ""}
        merged = {k: v for k, v in (os.environ | own | environment).items() if v is not None}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(
            command, cwd=tmp_path, env=merged, stdin=subprocess.DEVNULL, **pipes
        ) as process:
            try:
                output, _ = process.communicate(timeout=PATIENCE_SECONDS)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    process.send_signal(signal.SIGTERM)  # The launcher passes it on.
        assert (process.returncode == 0) == (status == 0), output
        return output

    return run
