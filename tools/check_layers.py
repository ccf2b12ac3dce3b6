"""Fails if a folder of src/ includes a header from one that it may not use."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"

# A folder may use those before it.
LAYERS = [
    "core",
    "ir",
    "primitives",
    "transforms",
    "operators",
    "parallel",
    "runtime",
    "exchange",
    "backends/common",
    "backends/cpu",
    "backends/cuda",
    "library",
    "bindings",
]
# Back ends know neither operators nor each other.
BARRED = {
    "backends/cpu": {"operators", "parallel", "exchange"},
    "backends/cuda": {"operators", "parallel", "exchange", "backends/cpu"},
}


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS if path.startswith(f"{layer}/")), None)


def breaches(file: Path) -> list[str]:
    name = file.relative_to(SOURCE).as_posix()
    layer = layer_of(name)
    if layer is None:
        return [f"src/{name} is in no layer"]
    allowed = set(LAYERS[: LAYERS.index(layer) + 1]) - BARRED.get(layer, set())
    headers = re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
    return [
        f"src/{name} includes {header}" for header in headers if layer_of(header) not in allowed
    ]


if __name__ == "__main__":
    files = sorted(file for file in SOURCE.rglob("*") if file.suffix in (".h", ".cc", ".cuh"))
    sys.exit("\n".join(breach for file in files for breach in breaches(file)) or None)
