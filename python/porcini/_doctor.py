"""`porcini doctor`."""

import importlib.util
import platform
from importlib import metadata
from pathlib import Path

from porcini import __version__, _core
from porcini._devices import gpus
from porcini._launch import find_launcher

_MINDSPORE_DISTRIBUTIONS = ("mindspore", "mindspore-gpu", "mindspore-ascend", "mindspore-dev")


def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _package_problem() -> str | None:
    """Both projects install a package named `mindspore`, so the later overwrites the earlier."""
    rivals = [name for name in _MINDSPORE_DISTRIBUTIONS if _version(name)]
    spec = importlib.util.find_spec("mindspore")
    remedy = "install Porcini again with `pip install --force-reinstall`"
    if rivals:
        return (
            f"MindSpore itself ({rivals[0]} {_version(rivals[0])}) is installed too, and the two "
            f"overwrite each other. Run `pip uninstall {' '.join(rivals)}`, then {remedy}."
        )
    if spec is None or spec.origin is None:
        return f"it is missing; {remedy}."
    if b"Porcini" not in Path(spec.origin).read_bytes():
        return (
            f"{spec.origin} is not Porcini's: it has overwritten or hides it. Remove it; {remedy}."
        )
    return None


def _huge_pages() -> str:
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if setting.exists() and "[never]" not in setting.read_text():
        return "yes"
    return f"no; large results are slower. Write 'madvise' to {setting}."


def _gpu() -> str:
    found = gpus()
    if not found.devices:
        return f"none: {found.problem}"
    versions = f"driver {found.driver}, NVRTC {found.nvrtc}"
    return "; ".join([", ".join(found.devices), versions, *_core.gpu_library_problems()])


def _ranks() -> str:
    version, launcher = _version("mpi4py"), find_launcher()
    if version is None or launcher is None:
        return "one only; for more, run `pip install porcini[mpi]`."
    return f"mpi4py {version}, started by {launcher}"


def examine() -> int:
    """Prints the findings, and returns 1 if programs cannot run."""
    problem = _package_problem()
    findings = {
        "Porcini": __version__,
        "Python": platform.python_version(),
        "NumPy": _version("numpy") or "missing",
        "instruction set": _core.instruction_set().replace("AVX3", "AVX-512"),
        "threads": f"{_core.thread_count()} (OMP_NUM_THREADS sets it)",
        "huge pages": _huge_pages(),
        "GPU": _gpu(),
        "ranks": _ranks(),
        "mindspore package": problem or "Porcini's own",
    }
    for subject, finding in findings.items():
        print(f"{subject:18} {finding}")
    return 1 if problem else 0
