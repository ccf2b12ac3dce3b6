"""Runs clang-tidy on every source file of a build, and fails if it finds anything.

usage: python tidy.py BUILD_FOLDER

Nearly all its time goes into the system's headers, so files with the same flags are checked joined
together. Only where that finds something are they checked one by one, which gives the verdict.
"""

import dataclasses
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_FILES = 20


@dataclasses.dataclass
class Batch:
    flags: list[str]
    files: list[Path] = dataclasses.field(default_factory=list)
    names: set[str] = dataclasses.field(default_factory=set)


def private_names(source: str) -> set[str]:
    """What it defines in unnamed namespaces, which no other file of its batch may define too."""
    text = "".join(re.findall(r"^namespace \{\n(.*?)^\}  // namespace$", source, re.S | re.M))
    types = re.findall(r"^(?:struct|class|enum class|enum|using) (\w+)", text, re.M)
    others = re.findall(r"^(?!using|template)[\w\[][^(={\n]*?[ &*](\w+) ?[(={;]", text, re.M)
    return {*types, *others}


def batches_of(build: Path) -> list[Batch]:
    batches: list[Batch] = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if not any(file.is_relative_to(ROOT / folder) for folder in ("src", "tests")):
            continue
        flags = shlex.split(entry["command"])[1:-4]  # Without the compiler, -o and -c.
        if "foreach_target.h" in (source := file.read_text()):  # It includes itself.
            batches.append(Batch([], [file]))
            continue
        if file.is_relative_to(ROOT / "tests"):  # Each folder has headers of its own.
            flags.append(f"-iquote{file.parent}")
        names = private_names(source)
        fits = (x for x in batches if x.flags == flags and len(x.files) < MOST_FILES)
        batch = next((x for x in fits if not x.names & names), None)
        if batch is None:
            batches.append(batch := Batch(flags))
        batch.files.append(file)
        batch.names |= names
    return sorted(batches, key=lambda batch: -len(batch.files))


def findings(*arguments: object) -> str:
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    return done.stdout + done.stderr if done.returncode else ""


def check(build: Path, batch: Batch) -> str:
    if len(batch.files) > 1:
        joined = build / f"joined_{id(batch)}.cc"
        joined.write_text("".join(file.read_text() for file in batch.files))
        found = findings(joined, "--", *batch.flags)
        joined.unlink()
        if not found:
            return ""
        print(
            f"Checking {len(batch.files)} files apart, after:", found.partition("\n")[0], flush=True
        )
    return "".join(findings("-p", build, file) for file in batch.files)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit("".join(pool.map(lambda batch: check(folder, batch), batches_of(folder))) or None)
