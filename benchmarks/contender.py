"""One framework at one model, in a process that no other framework's threads or settings reach.

usage: python benchmarks/contender.py MODEL KIT   (it times a round for each line that it reads)
"""

import json
import math
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import networks
import numpy as np
from kits import Jax, Kit, Layer, OnnxRuntime, Porcini, PyTorch
from timing import Run, one_round


class Targets(NamedTuple):
    # The least speed, as a multiple of theirs.
    best_peer: float = 0
    pytorch: float = 1
    # The most memory, as a multiple of PyTorch's, and the most seconds of compiling.
    memory: float = math.inf
    start: float = 2


class Model(NamedTuple):
    name: str
    network: Callable[[Kit], Layer]
    # Of a batch of images, or of tokens.
    shape: tuple[int, ...]
    targets: Targets = Targets()
    trains: bool = True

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


IMAGE = (3, 224, 224)
MODELS = [
    Model("LeNet-5 training, batch 32", networks.lenet, (32, 1, 32, 32), Targets(2.5)),
    Model(
        "ResNet-50 inference, batch 1",
        networks.resnet50,
        (1, *IMAGE),
        Targets(1, pytorch=1.5),
        trains=False,
    ),
    Model("ResNet-50 training, batch 8", networks.resnet50, (8, *IMAGE), Targets(1.3, memory=0.75)),
    Model("MobileNetV2 training, batch 16", networks.mobilenet_v2, (16, *IMAGE), Targets(1.5)),
    Model("BERT-base training, batch 4 x 128", networks.bert, (4, 128), Targets(1.2, memory=1)),
    Model("SqueezeNet training, batch 16", networks.squeezenet, (16, *IMAGE)),
    Model("VGG-16 training, batch 64", networks.vgg16, (64, 3, 32, 32)),
]

# A name may go on after a comma. A table then shows the best of those that share it.
KITS: dict[str, Callable[[], Kit]] = {
    "Porcini": Porcini,
    "eager": partial(Porcini, eager=True),
    "float16": partial(Porcini, half=True),
    "PyTorch": PyTorch,
    "PyTorch, channels last": partial(PyTorch, channels_last=True),
    "torch.compile": partial(PyTorch, compiled=True),
    "torch.compile, channels last": partial(PyTorch, channels_last=True, compiled=True),
    "jax.jit": Jax,
    "ONNX Runtime": OnnxRuntime,
    "MindSpore": partial(Porcini, eager=True),
}
ANSWER = "answer: "


def mebibytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def answer(**fields: object) -> None:
    print(ANSWER + json.dumps(fields), flush=True)


def least_seconds(run: Run) -> float:
    """That Porcini's steps would take at the machine's limits, as its profiler counts them."""
    from porcini import _core, _profile  # noqa: PLC0415 (the peers' processes do not load it)

    _core.start_profiling(str)
    run()
    steps = _core.stop_profiling().steps
    return _profile.measure_limits().least_seconds(steps)


def serve(model: Model, name: str) -> None:
    kit = KITS[name]()
    # A virtual machine's host may back free pages only when touched, whoever touches them.
    np.ones(2**31, np.uint8)
    Path("/proc/self/clear_refs").write_text("5")
    before = mebibytes("VmRSS")
    run = model.run_with(kit)
    start = time.perf_counter()
    result = np.asarray(run()).tolist()
    run()
    answer(result=result, first_two=time.perf_counter() - start)
    for _ in sys.stdin:
        answer(samples=one_round(run), peak=mebibytes("VmHWM") - before)
    answer(least=least_seconds(run) if name == "Porcini" else None)


if __name__ == "__main__":
    serve(next(each for each in MODELS if each.name == sys.argv[1]), sys.argv[2])
