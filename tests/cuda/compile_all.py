"""Compiles the kernels that the test double has recorded, with the real NVRTC, for each target."""

import argparse
import ctypes
import functools
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from wheels import nvrtc_library

TARGETS = ("sm_80", "sm_90", "sm_100")
# Kernels in one program share the cost of parsing the headers.
BATCH_SIZE = 16


@functools.cache
def nvrtc() -> ctypes.CDLL:
    library = nvrtc_library()
    for builtins in library.parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(builtins)
    return ctypes.CDLL(library)


def c_strings(strings: list[str]) -> ctypes.Array:
    return (ctypes.c_char_p * len(strings))(*(string.encode() for string in strings))


def compile_source(source: str, folder: Path, target: str, *more: str) -> str:
    """What NVRTC says of `source`, given the headers and options recorded in `folder`."""
    recorded = (folder / "options.txt").read_text().split()
    options = [re.sub(r"sm_\d+", target, option) for option in recorded] + list(more)
    include = folder / "include"
    headers = [path for path in include.rglob("*") if path.is_file()]
    texts = c_strings([header.read_text() for header in headers])
    names = c_strings([str(header.relative_to(include)) for header in headers])

    program = ctypes.c_void_p()
    status = nvrtc().nvrtcCreateProgram(
        ctypes.byref(program), source.encode(), None, len(headers), texts, names
    )
    status = status or nvrtc().nvrtcCompileProgram(program, len(options), c_strings(options))
    size = ctypes.c_size_t(1)
    nvrtc().nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc().nvrtcGetProgramLog(program, log)
    nvrtc().nvrtcDestroyProgram(ctypes.byref(program))
    return log.value.decode().strip() or (f"NVRTC status {status}" if status else "")


def joined(kernels: list[Path]) -> str:
    """One source that holds each kernel in a namespace of its own."""
    includes, bodies = [], []
    for kernel in kernels:
        include, body = kernel.read_text().split("\n", 1)
        body = body.replace('extern "C" ', "")
        includes.append(include)
        bodies.append(f'namespace kernel_{kernel.stem} {{\n#line 2 "{kernel}"\n{body}}}')
    return "\n".join(includes + bodies)


def check(kernels: list[Path], target: str) -> str:
    complaint = compile_source(joined(kernels), kernels[0].parent, target)
    return complaint and f"{target}: {complaint}"


def features(source: str) -> set[tuple]:
    """What a kernel asks of the compiler: its loops, its size, and each template with its types."""
    types = {name: kind for kind, name in re.findall(r"const (\w+) (v\d+) =", source)}
    calls = re.findall(r"scalar::([\w<>]+)\((.*)\)|(scatter\w*)\(.* (v\d+, v\d+)\)", source)
    templates = r"\b(?:load|store|gather|overlap|same_bits|Sum|Product|Best|Extreme)<.*?>"
    return {
        tuple(re.findall(r"(?:Index|rank|unroll) = \w+|run_[^(]+", source)),
        tuple(re.findall(r".*\(buffers, plan\)", source)),  # Each that is written by hand.
        ("lines", source.count("\n").bit_length()),
        *((template,) for template in re.findall(templates, source)),
        *(tuple(types.get(word, word) for word in re.findall(r"\w+", " ".join(x))) for x in calls),
    }


def covering(kernels: list[Path]) -> list[Path]:
    """A few that have every feature of them all. The same kernels always give the same few."""
    unseen = {kernel: features(kernel.read_text()) for kernel in kernels}
    chosen = []
    while unseen:
        chosen.append(max(unseen, key=lambda kernel: len(unseen[kernel])))
        seen = unseen[chosen[-1]]
        unseen = {kernel: rest for kernel, each in unseen.items() if (rest := each - seen)}
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorded", type=Path, help="what PORCINI_DOUBLE_RECORD named")
    parser.add_argument("--sample", action="store_true", help="only enough to cover each feature")
    options = parser.parse_args()
    recorded = options.recorded.resolve()

    batches, total = [], 0
    for folder in sorted(recorded.glob("*/")):
        kernels = sorted(folder.glob("*.cu"))
        total += len(kernels)
        kernels = covering(kernels) if options.sample else kernels
        batches += [kernels[i : i + BATCH_SIZE] for i in range(0, len(kernels), BATCH_SIZE)]
    if not batches:
        sys.exit(f"No kernels are recorded in {recorded}. Run the tests on the double first.")

    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(check, batch, target) for batch in batches for target in TARGETS]
        complaints = [job.result() for job in jobs if job.result()]
    if complaints:
        sys.exit("\n\n".join(complaints))
    count = sum(map(len, batches))
    print(f"{count} of {total} kernels compile without a warning for {', '.join(TARGETS)}.")


if __name__ == "__main__":
    main()
