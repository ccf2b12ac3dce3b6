"""Starting the ranks of a job, and knowing that this process is one."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from porcini._mpi import Link

_REMEDY = "run `pip install porcini[mpi]`"


def _launchers_number(*names: str) -> int | None:
    return next((int(os.environ[name]) for name in names if name in os.environ), None)


def launched_size() -> int | None:
    """The number of ranks, as MPICH's launcher, Open MPI's or Slurm's gives it."""
    return _launchers_number("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")


def join() -> "Link | None":
    """The link to the other ranks, if there are any. From then on, an error ends them all."""
    size = launched_size()
    if size in (None, 1):
        return None
    try:
        from porcini._mpi import Link  # noqa: PLC0415
    except (ImportError, RuntimeError) as error:
        raise RuntimeError(
            f"This is one of {size} ranks, but MPI did not load; {_REMEDY}."
        ) from error
    link = Link()
    if link.size != size:
        raise RuntimeError(
            f"The launcher started {size} ranks, but MPI counts {link.size}; expected the mpirun "
            "of the MPI that mpi4py has loaded."
        )
    return link


def name_this_rank() -> None:
    """Sets the variables by which scripts for MindSpore's own launchers know their place."""
    for name, number in {
        "RANK_SIZE": launched_size(),
        "RANK_ID": _launchers_number("PMI_RANK", "OMPI_COMM_WORLD_RANK"),
        "DEVICE_ID": _launchers_number("MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK"),
    }.items():
        if number is not None:
            os.environ.setdefault(name, str(number))


def find_launcher() -> str | None:
    """That of this Python's own MPI, or else the system's."""
    return shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or shutil.which("mpiexec")


def launch(count: int, arguments: Sequence[str]) -> NoReturn:
    """Becomes the launcher of that many `python *arguments`."""
    launcher = find_launcher()
    if launcher is None:
        sys.exit(f"porcini: there is no mpiexec to start {count} ranks with; {_REMEDY}.")
    os.execv(launcher, [launcher, "-n", str(count), sys.executable, *arguments])
