"""Runs the tests and the benchmarks on a real GPU, in parts, and writes one report.

A part that fails or runs out of time stops no other. The report also has the parts of earlier runs
with the same kit, so they may be run a few at a time.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# A part is interrupted then, so that it can say what it found, and is killed a little later.
PATIENCE_SECONDS, GRACE_SECONDS = 440, 20
TEST_PARTS = 6
REPORTED_LINES = 300


def parts(kit: Path) -> dict[str, list[str]]:
    """The most telling come first."""
    python = sys.executable
    pytest = [python, "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "12", "--tb", "line"]
    pytest += ["-rfE", "--continue-on-collection-errors", "--max-worker-restart", "100"]
    commands = {
        "doctor": [python, "-m", "porcini", "doctor"],
        "engine": [str(kit / "cuda_tests"), "--gtest_brief=1"],
        "back-end": [*pytest, "tests/cuda", "--ignore", "tests/cuda/test_declarations.py"],
    }
    for table in "operators", "resnet", "bert":
        commands[table] = [python, "benchmarks/gpu.py", table]
    for part in range(1, TEST_PARTS + 1):
        # The jobs in tests/ranks hide the cards.
        others = ["tests", "--ignore", "tests/cuda", "--ignore", "tests/ranks"]
        commands[f"tests-{part}"] = [*pytest, *others, f"--part={part}/{TEST_PARTS}"]
    return commands


def install(kit: Path, site: Path) -> None:
    wheels = sorted(kit.glob("*.whl"))
    if not wheels:
        sys.exit(f"{kit} has no wheels; expected `make gpu-kit` to have filled it.")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps"]
    if subprocess.run([*pip, "--target", site, *wheels], check=False).returncode != 0:
        sys.exit(f"The kit does not install; expected one that was made for Python {sys.version}.")


def settings_for(part: str, kit: Path, site: Path) -> dict[str, str]:
    settings = dict(os.environ, PORCINI_REQUIRE_GPU="1", PYTHONPATH=str(site), OMP_NUM_THREADS="2")
    settings["PYTHONUNBUFFERED"] = "1"
    if part == "engine":  # It has no Python to find its libraries with.
        wheels = [folder for entry in sys.path for folder in Path(entry).glob("nvidia/*/lib")]
        folders = [settings.get("LD_LIBRARY_PATH"), kit, site / "porcini", *wheels]
        settings["LD_LIBRARY_PATH"] = ":".join(str(folder) for folder in folders if folder)
    return settings


def run(command: list[str], settings: dict[str, str], log: Path) -> str:
    """Its verdict. Nothing that it started is left running."""
    with log.open("w") as out:
        try:
            process = subprocess.Popen(
                command, stdout=out, stderr=out, cwd=ROOT, env=settings, start_new_session=True
            )
        except OSError as error:
            return f"FAILED to start: {error}"
    try:
        status = process.wait(PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        return "FAILED: out of time"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    return "passed" if status == 0 else f"FAILED with status {status}"


def report(names: list[str], folder: Path) -> str:
    summary = ["# GPU check", "", "| part | result | seconds |", "|---|---|---|"]
    details = []
    for name in names:
        verdict = folder / f"{name}.verdict"
        summary.append(f"| {name} | {verdict.read_text() if verdict.exists() else 'not run |'} |")
        if verdict.exists():
            lines = (folder / f"{name}.log").read_text(errors="replace").splitlines()
            details += ["", f"## {name}", "", "```", *lines[-REPORTED_LINES:], "```"]
    return "\n".join(summary + details) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kit", type=Path, default=ROOT / "build/gpu-kit")
    parser.add_argument("--report", type=Path, default=ROOT / "build/gpu-report.md")
    parser.add_argument("parts", nargs="*", help="by default, all")
    options = parser.parse_args()
    kit = options.kit.resolve()
    commands = parts(kit)
    if unknown := [name for name in options.parts if name not in commands]:
        parser.error(f"there is no part {unknown[0]!r}; expected one of {', '.join(commands)}")

    folder = kit.with_name("gpu-check")
    site = folder / "site"
    if not site.exists() or any(x.stat().st_mtime > site.stat().st_mtime for x in kit.glob("*")):
        shutil.rmtree(folder, ignore_errors=True)
        install(kit, site)

    verdicts = []
    for name in options.parts or commands:
        start = time.monotonic()
        verdicts.append(run(commands[name], settings_for(name, kit, site), folder / f"{name}.log"))
        (folder / f"{name}.verdict").write_text(f"{verdicts[-1]} | {time.monotonic() - start:.0f}")
        options.report.write_text(report(list(commands), folder))
        print(f"{name}: {verdicts[-1]}", flush=True)
    print(f"The report is {options.report}.")
    return int(set(verdicts) != {"passed"})


if __name__ == "__main__":
    sys.exit(main())
