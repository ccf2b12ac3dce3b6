"""Times the planner on whole training steps, and counts the memory that its plans give a rank.

Nothing is computed, so the batches take no memory. Times are of the processor, in seconds.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import networks
import numpy as np
from kits import Layer, Porcini
from numpy.typing import NDArray

import mindspore as ms
import porcini

BATCH = 2048


class Steps(Porcini):
    """Its `training` gives the step and its inputs."""

    def _run(self, cell: Layer, *arrays: NDArray[Any]) -> Any:
        return cell.set_train(), *map(ms.Tensor.from_numpy, arrays)


def resnet50(kit: Steps) -> Any:
    images = np.zeros((BATCH, 3, 224, 224), np.float32)
    return kit.training(networks.resnet50(kit), images, np.zeros(BATCH, np.int32), adam=False)


def transformer(kit: Steps) -> Any:
    net = networks.bert(kit, width=512, heads=8, depth=32)
    return kit.training(net, np.zeros((BATCH, 128), np.int32), np.zeros(BATCH, np.int32), adam=True)


def timed(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*args), time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", nargs="*", type=int, default=[4, 16, 64, 256, 1024])
    counts = parser.parse_args().ranks
    ms.set_auto_parallel_context(parallel_mode="auto_parallel", enable_parallel_optimizer=True)
    for make in resnet50, transformer:
        step = make(Steps())
        ms.set_auto_parallel_context(device_num=1)
        print(f"{make.__name__}, traced in {timed(porcini.plan, *step)[1]:.2f}")
        print("ranks  planning  proved  lowering  parameters/MiB  peak/MiB  peak x ranks/GiB")
        for ranks in counts:
            ms.set_auto_parallel_context(device_num=ranks)
            plan, planning = timed(porcini.plan, *step)
            memory, lowering = timed(plan.memory, 0)
            print(
                f"{ranks:5}  {planning:8.2f}  {'yes' if plan.is_best else 'no':>6}  {lowering:8.2f}"
                f"  {memory.parameter_bytes / 2**20:14.2f}  {memory.peak_bytes / 2**20:8.0f}"
                f"  {memory.peak_bytes * ranks / 2**30:16.1f}"
            )


if __name__ == "__main__":
    main()
