"""Times data-parallel ResNet-18 training on ranks of one thread, beside PyTorch's DDP over gloo.

usage: python benchmarks/ranks.py [--ranks 2] [--batch 16] [--size 224] [--steps 5] [--rounds 3]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

import kits
import networks
import numpy as np
from timing import Run, print_row

from porcini._launch import find_launcher

WARMING_STEPS = 2


def porcini_step(batch: tuple[np.ndarray, np.ndarray], _meeting_place: str) -> Run:
    kit = kits.Porcini()
    kit.ms.set_context(device_target="CPU")
    kit.ms.communication.init()
    kit.ms.set_auto_parallel_context(parallel_mode="data_parallel", gradients_mean=True)
    return kit.training(networks.resnet18(kit), *batch, adam=False)


def pytorch_step(batch: tuple[np.ndarray, np.ndarray], meeting_place: str) -> Run:
    kit = kits.PyTorch(channels_last=True)
    torch, size = kit.torch, int(os.environ["RANK_SIZE"])
    net = networks.resnet18(kit).to(memory_format=torch.channels_last)
    if size > 1:
        place = {"rank": int(os.environ["RANK_ID"]), "world_size": size}
        torch.distributed.init_process_group("gloo", f"file://{meeting_place}", **place)
        net = torch.nn.parallel.DistributedDataParallel(
            net, broadcast_buffers=False, gradient_as_bucket_view=True
        )
    return kit.training(net, *batch, adam=False)


FRAMEWORKS = {"Porcini": porcini_step, "PyTorch": pytorch_step}


def be_a_rank(options: argparse.Namespace) -> None:
    """Prints its median step. The ranks wait for each other in every one."""
    random = np.random.default_rng(int(os.environ["RANK_ID"]))
    images = random.standard_normal((options.batch, 3, options.size, options.size), np.float32)
    labels = random.integers(1000, size=options.batch, dtype=np.int32)
    framework, meeting_place = options.be
    step, times = FRAMEWORKS[framework]((images, labels), meeting_place), []
    for _ in range(WARMING_STEPS + options.steps):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    os.write(1, f"{statistics.median(times[WARMING_STEPS:])}\n".encode())


def seconds_per_step(framework: str, ranks: int) -> float:
    settings = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "THP_MEM_ALLOC_ENABLE": "1"}
    settings["PYTHONWARNINGS"] = "ignore:`broadcast_buffers`"
    with tempfile.TemporaryDirectory() as folder:
        command = [find_launcher(), "-n", str(ranks), sys.executable, "-m", "porcini", "run"]
        command += [__file__, *sys.argv[1:], "--be", framework, f"{folder}/meeting"]
        output = subprocess.check_output(command, env=os.environ | settings, text=True)
    return max(map(float, output.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"ranks": 2, "batch": 16, "size": 224, "steps": 5, "rounds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--be", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.be:
        be_a_rank(options)
        return

    # The contenders take turns, so that a noisy moment hits them alike.
    rates = {(name, ranks): [] for name in FRAMEWORKS for ranks in (1, options.ranks)}
    for _ in range(options.rounds):
        for (name, ranks), found in rates.items():
            found.append(ranks * options.batch / seconds_per_step(name, ranks))
    print(f"Images a second, of {options.size} x {options.size}, {options.batch} to a rank\n")
    print_row("framework", "1 rank", f"{options.ranks} ranks", "speed-up")
    print_row(*["---"] * 4)
    for name in FRAMEWORKS:
        one, many = (statistics.median(rates[name, ranks]) for ranks in (1, options.ranks))
        print_row(name, f"{one:.1f}", f"{many:.1f}", f"{many / one:.2f}x")


if __name__ == "__main__":
    main()
