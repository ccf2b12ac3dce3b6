"""Times Porcini on a GPU beside PyTorch and torch.compile, and says which targets are met."""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import networks
import numpy as np
import torch
import workloads
from contender import Model
from kits import Porcini, PyTorch
from run import ENOUGH_BANDWIDTH, as_arrays, check
from timing import Run, print_row, seconds_per_call
from workloads import Workload

import porcini
from mindspore import Tensor, context
from porcini import _core

DEVICE = "cuda"
MODELS = {
    "resnet": Model("ResNet-50 training, batch 128", networks.resnet50, (128, 3, 224, 224)),
    "bert": Model("BERT-base training, batch 32 x 128", networks.bert, (32, 128)),
}
TIMES_THE_BEST_AT_ASSIGNMENT = 2
TIMES_EAGER_AT_TRAINING = 1.1
FIRST_STEP_SECONDS = {"cold": 15, "from the cache": 3}
# Enough for each variant of a step to be captured.
WARM_STEPS = 12
PEERS = ("PyTorch", "torch.compile")

# Prints one, and returns whether its targets are met.
Row = Callable[[], bool]


def wait() -> None:
    porcini.synchronize()
    torch.cuda.synchronize()


def streaming() -> list[Workload]:
    """Each moves more than a gigabyte."""
    planes: list[tuple[int, ...]] = [(256, channels, 224, 224) for channels in (4, 8, 10, 5)]
    return [
        workloads.concat("Concat (256, c, 224, 224), axis 1", 1, planes, 1, "float32"),
        workloads.unstack(1, (8192, 8192, 4)),
        *(workloads.arg_max(1, (1024, 512, 512), axis) for axis in range(3)),
        workloads.iou("IOU, 245,520 x 1,152", 1, workloads.ANCHORS, 1152),
    ]


def show(name: str, times: dict[str, float], target: str, found: str, is_met: bool) -> bool:
    cells = [f"{times[each] * 1e3:.4g}" if each in times else "" for each in ("Porcini", *PEERS)]
    print_row(name, *cells, target, found, "met" if is_met else "MISSED")
    return is_met


def race(work: Workload) -> tuple[dict[str, float], int]:
    """The times, of which one is that of a copy that moves as much; and the bytes moved."""
    inputs = work.inputs()
    ours = partial(work.porcini, *map(Tensor, inputs))
    tensors = [torch.from_numpy(x).to(DEVICE) for x in inputs]
    torch.compiler.reset()
    runs: dict[str, Run] = {
        "PyTorch": partial(work.torch, *tensors),
        "torch.compile": partial(torch.compile(work.torch, dynamic=False), *tensors),
    }
    outputs = as_arrays(ours())
    for name, run in runs.items():
        check(name, outputs, as_arrays(run()), work.tolerance)
    moved = sum(x.nbytes for x in inputs + outputs)
    source = torch.rand(moved // 8, device=DEVICE)
    runs |= {"Porcini": ours, "copy": partial(torch.empty_like(source).copy_, source)}
    return seconds_per_call(runs, wait), moved


def lead(times: dict[str, float], *peers: str) -> float:
    return min(times[peer] for peer in peers) / times["Porcini"]


def streaming_row(work: Workload) -> bool:
    times, moved = race(work)
    share, ratio = lead(times, "copy"), lead(times, *PEERS)
    target = f"{ENOUGH_BANDWIDTH:.0%} of a copy's bandwidth; 1x the best peer"
    found = f"{share:.0%} of {moved / times['copy'] / 1e9:.0f} GB/s; {ratio:.2f}x"
    return show(work.name, times, target, found, share >= ENOUGH_BANDWIDTH and ratio >= 1)


def assignment_row() -> bool:
    work, least = workloads.anchor_assignment(), TIMES_THE_BEST_AT_ASSIGNMENT
    times, _ = race(work)
    ratio = lead(times, *PEERS)
    return show(work.name, times, f"{least}x the best peer", f"{ratio:.2f}x", ratio >= least)


class MixedPyTorch(PyTorch):
    """On the card. Like Porcini's kit, it computes in float16 from float32 weights, unscaled."""

    def __init__(self, channels_last: bool, compiled: bool) -> None:
        super().__init__(channels_last, compiled)
        torch.backends.cudnn.benchmark = True
        optimize = self.compile
        self.compile = lambda loss_of: optimize(torch.autocast(DEVICE, torch.float16)(loss_of))

    def _placed(self, net: Any, x: Any) -> tuple[Any, Any]:
        net, tensor = super()._placed(net, x)
        return net.to(DEVICE), tensor.to(DEVICE)


def training_row(model: Model) -> bool:
    runs = {"Porcini": model.run_with(Porcini(half=True))}
    for peer in PEERS:
        runs[peer] = model.run_with(MixedPyTorch(model.has_images, compiled=peer != "PyTorch"))
    ours, *theirs = (float(run()) for run in runs.values())
    np.testing.assert_allclose(theirs, ours, rtol=0.03, err_msg="The first losses disagree.")
    for run in [*runs.values()] * WARM_STEPS:
        run()
    before = _core.gpu_activity(0)
    runs["Porcini"]()
    after = _core.gpu_activity(0)
    times = seconds_per_call(runs, wait, rounds=15)
    eager, compiled = (lead(times, peer) for peer in PEERS)
    found = (
        f"{eager:.2f}x; {compiled:.2f}x torch.compile; a step replays "
        f"{after.replays - before.replays} graphs, and launches "
        f"{after.launches - before.launches} kernels of ours"
    )
    least = TIMES_EAGER_AT_TRAINING
    return show(model.name, times, f"{least}x PyTorch", found, eager >= least)


def first_step_seconds(model: Model, cache: str) -> float:
    os.environ["PORCINI_CACHE_DIR"] = cache
    run = model.run_with(Porcini(half=True))
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def first_step_row(model: Model, cache: str, kind: str) -> bool:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds = pool.submit(first_step_seconds, model, cache).result()
    limit = FIRST_STEP_SECONDS[kind]
    return show(f"its first step, {kind}", {}, f"{limit} s", f"{seconds:.1f} s", seconds < limit)


def holds(row: Row) -> bool:
    try:
        return row()
    except (Exception, SystemExit):
        traceback.print_exc()
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["operators", *MODELS])
    model = MODELS.get(parser.parse_args().table)
    os.environ["PORCINI_REQUIRE_GPU"] = "1"
    context.set_context(mode=context.PYNATIVE_MODE, device_target="GPU")

    heads = ("work (times in ms)", "Porcini", *PEERS, "target", "found", "")
    print_row(*heads)
    print_row(*["---"] * len(heads))
    with tempfile.TemporaryDirectory() as cache:
        if model is None:
            rows = [*(partial(streaming_row, work) for work in streaming()), assignment_row]
        else:
            rows = [partial(first_step_row, model, cache, kind) for kind in FIRST_STEP_SECONDS]
            rows.append(partial(training_row, model))
        return int(sum(map(holds, rows)) < len(rows))


if __name__ == "__main__":
    sys.exit(main())
