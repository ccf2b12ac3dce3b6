"""Times whole networks beside PyTorch, torch.compile, JAX and ONNX Runtime, in Markdown tables.

usage: python benchmarks/models.py [--eager-peers] [WORD ...]   (the rows that hold every WORD)
"""

import os

# PyTorch reads this as it loads. It gives PyTorch the huge pages that Porcini uses.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

import argparse
import functools
import multiprocessing
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import networks
import numpy as np
from kits import Jax, Kit, Layer, OnnxRuntime, Porcini, PyTorch
from timing import Run, print_row, seconds_per_call

Maker = Callable[[], Kit]


class Model(NamedTuple):
    name: str
    network: Callable[[Kit], Layer]
    # Of a batch of images, or of tokens.
    shape: tuple[int, ...]
    trains: bool = True
    rounds: int = 5

    @property
    def has_images(self) -> bool:
        return self.network is not networks.bert

    def run_with(self, kit: Kit) -> Run:
        random = np.random.default_rng(1)
        if self.has_images:
            x = random.standard_normal(self.shape, np.float32)
        else:
            x = random.integers(0, 30_000, self.shape, np.int32)
        if not self.trains:
            return kit.inference(self.network(kit), x)
        labels = random.integers(0, 2, len(x), np.int32)
        return kit.training(self.network(kit), x, labels, adam=not self.has_images)


MODELS = [
    Model("LeNet-5 training, batch 32", networks.lenet, (32, 1, 32, 32), rounds=15),
    Model("ResNet-50 inference, batch 1", networks.resnet50, (1, 3, 224, 224), False, rounds=15),
    Model("ResNet-50 training, batch 8", networks.resnet50, (8, 3, 224, 224)),
    Model("MobileNetV2 training, batch 16", networks.mobilenet_v2, (16, 3, 224, 224)),
    Model("BERT-base training, batch 4 x 128", networks.bert, (4, 128)),
]

OURS = ("Porcini", "eager", "float16")
PEERS = ("PyTorch", "torch.compile", "jax.jit", "ONNX Runtime")


def contenders(model: Model, eager_peers: bool) -> dict[str, Maker]:
    """A name may go on after a comma. Its column then shows the best of those that share it."""
    makers: dict[str, Maker] = {
        "Porcini": Porcini,
        "eager": functools.partial(Porcini, eager=True),
        "float16": functools.partial(Porcini, half=True),
        "PyTorch": PyTorch,
    }
    if model.has_images:
        makers["PyTorch, channels last"] = functools.partial(PyTorch, channels_last=True)
    if not eager_peers:
        makers["torch.compile"] = functools.partial(PyTorch, model.has_images, compiled=True)
        makers["jax.jit"] = Jax
        makers |= {} if model.trains else {"ONNX Runtime": OnnxRuntime}
    return makers


def time_row(model: Model, eager_peers: bool) -> None:
    runs = {name: model.run_with(make()) for name, make in contenders(model, eager_peers).items()}
    ours, *others = (np.asarray(run()) for run in runs.values())
    for name, theirs in zip(list(runs)[1:], others, strict=True):
        if abs(theirs - ours).max() > abs(ours).max() * (0.03 if name == "float16" else 1e-3):
            sys.exit(f"Porcini and {name} disagree on {model.name}.")
    times: dict[str, float] = {}
    for name, seconds in seconds_per_call(runs, rounds=model.rounds).items():
        column = name.partition(",")[0]
        times[column] = min(seconds, times.get(column, seconds))
    best = min(times[name] for name in PEERS if name in times)
    print_row(
        model.name,
        *(f"{times[name] * 1e3:.4g}" if name in times else "" for name in OURS + PEERS),
        *(f"{peer / times['Porcini']:.2f}x" for peer in (times["PyTorch"], best)),
    )


def mebibytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def start_and_peak(model: Model, make: Maker) -> tuple[float, float]:
    """What the first step takes beyond a steady one, and the most memory beyond the library's."""
    kit = make()
    # A virtual machine's host may back free pages only when touched, whoever touches them.
    np.ones(3 * 2**30, np.uint8)
    Path("/proc/self/clear_refs").write_text("5")
    before = mebibytes("VmRSS")
    run, times = model.run_with(kit), []
    for _ in range(3):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return times[0] - min(times[1:]), mebibytes("VmHWM") - before


def in_new_process(function: Callable[..., object], *arguments: object) -> object:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_heads(*heads: str) -> None:
    print()
    print_row(*heads)
    print_row(*["---"] * len(heads))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eager-peers", action="store_true", help="leave out those that compile")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    models = [each for each in MODELS if all(word in each.name for word in options.words)]

    print_heads("work (times in ms)", *OURS, *PEERS, "to PyTorch", "to the best peer")
    for model in models:
        in_new_process(time_row, model, options.eager_peers)

    print_heads("work", "first step adds", "peak MiB", "PyTorch's", "ratio")
    for model in models:
        (start, ours), (_, theirs) = (
            in_new_process(start_and_peak, model, make) for make in (Porcini, PyTorch)
        )
        print_row(
            model.name, f"{start:.2f} s", f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}"
        )


if __name__ == "__main__":
    main()
