"""Takes a training step with each model of MindSpore's zoo, in both modes, and compares them."""

import argparse
import contextlib
import io
import json
import multiprocessing
import os
import random
import sys
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import detection
import language
import numpy as np
import others
import vision
from cases import Case, Step, weights_of

import mindspore as ms
import mindspore.dataset  # Slow to import, so the forks share it.
import porcini.numpy_aliases  # noqa: F401
from mindspore.common import _tree

MODELS = vision.MODELS | detection.MODELS | language.MODELS | others.MODELS
# docs/compatibility.md gives the causes.
KNOWN_TO_FAIL = {"cv/essay-recogination", "cv/pvnet", "cv/se_resnext50"}
# The greatest distances between the modes, relative to the norm.
OUTPUTS, UPDATES = 1e-2, 1e-2
# One ReLU that rounding tips over may change a whole update. So the updates may also differ by
# MARGIN times what they do in one mode, in any of TRIES with each weight off by NUDGE of itself.
NUDGE, MARGIN, TRIES = 1e-6, 3, 8
COLUMNS = "model", "network", "own step", "moved", "outputs", "updates", "nudged", "CPU s", "fault"
FORK = multiprocessing.get_context("fork")

_T = TypeVar("_T")
_tasks: list[Callable[[], Any]] = []


class Outcome(NamedTuple):
    moved: str
    outputs: Any
    updates: Any


def sampled(weight: ms.Parameter) -> Any:
    array = weight.asnumpy().ravel()
    if not np.isfinite(array).all():
        raise ArithmeticError(f"{weight.name} is not finite")
    return array[:: array.size // 1000 + 1].astype(float)


def train(case: Case, mode: int) -> Outcome:
    ms.set_context(mode=mode)
    weights = weights_of(case.network)
    before = list(map(sampled, weights))
    results = _tree.tensors_in(case.step.set_train()(*case.inputs))[0]
    outputs = np.concatenate([y.asnumpy().ravel() for y in results], dtype=float)
    if not np.isfinite(outputs).all():
        raise ArithmeticError("an output is not finite")
    updates = [sampled(weight) - old for weight, old in zip(weights, before, strict=True)]
    if not (moved := sum(each.any() for each in updates)):
        raise ArithmeticError("no weight has moved")
    return Outcome(f"{moved} of {len(weights)}", outputs, np.concatenate(updates))


def nudged(case: Case, seed: int) -> Outcome:
    generator = np.random.default_rng(seed)
    for weight in weights_of(case.network):
        noise = ms.Tensor(generator.standard_normal(weight.shape, np.float32) * NUDGE, weight.dtype)
        weight.set_data(weight + weight * noise)
    return train(case, ms.PYNATIVE_MODE)


def in_a_fork(task: Callable[[], _T]) -> _T:
    _tasks.append(task)  # The fork finds it there, so it need not be pickled.
    with ProcessPoolExecutor(1, FORK) as pool:
        result: _T = pool.submit(_run_last_task).result()
    return result


def _run_last_task() -> Any:
    return _tasks[-1]()


def distance(a: Any, b: Any) -> float:
    return float(np.linalg.norm(a - b) / np.linalg.norm(a))


def compare(zoo: Path, name: str, target: str, folder: str) -> list[str]:
    """It runs in a process of its own: the models' modules share names, and read `sys.argv`."""
    os.chdir(folder)
    sys.path[0], sys.argv[1:], sys.dont_write_bytecode = str(zoo / name), [], True
    warnings.simplefilter("ignore")
    warnings.filterwarnings("error", ".*runs eagerly")
    ms.set_context(device_target=target)
    ms.set_seed(1)
    random.seed(1)
    with contextlib.redirect_stdout(io.StringIO()):
        case = MODELS[name]()
        eager = in_a_fork(lambda: train(case, ms.PYNATIVE_MODE))
        graph = in_a_fork(lambda: train(case, ms.GRAPH_MODE))
        outputs = distance(graph.outputs, eager.outputs)
        updates, control = distance(graph.updates, eager.updates), 0.0
        for seed in range(TRIES):
            if updates <= max(UPDATES, MARGIN * control):
                break
            control = distance(in_a_fork(partial(nudged, case, seed)).updates, eager.updates)
    agree = outputs <= OUTPUTS and updates <= max(UPDATES, MARGIN * control)
    names = case.network.cls_name, "" if isinstance(case.step, Step) else case.step.cls_name
    seconds = f"{sum(os.times()[:4]):.0f}"
    figures = f"{outputs:.0e}", f"{updates:.0e}", f"{control:.0e}" if control else ""
    return [name, *names, graph.moved, *figures, seconds, "" if agree else "the modes differ"]


def row_of(zoo: Path, name: str, target: str) -> list[str]:
    """Its last cell is empty if the model passes."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            return in_a_fork(lambda: compare(zoo, name, target, folder))
    except (Exception, SystemExit) as error:
        print(name, error.__cause__ or error, file=sys.stderr)
        return [name, *[""] * (len(COLUMNS) - 2), repr(error)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder `official` of the zoo's branch r1.7")
    parser.add_argument("models", nargs="*", help="such as cv/lenet; by default all")
    parser.add_argument("--target", default="Ascend", help="the device target that they are told")
    parser.add_argument("--keep", type=Path, help="a file of results; what passed there is not run")
    parser.add_argument("--jobs", type=int, default=1, help="how many models run at once")
    options = parser.parse_intermixed_args()
    names = options.models or sorted(MODELS, key=str.lower)
    for name in names:
        if name not in MODELS or not (options.zoo / name).is_dir():
            parser.error(f"{name} is not both in the table and a folder of {options.zoo}")

    rows = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    with ProcessPoolExecutor(options.jobs, FORK) as pool:
        due = [name for name in names if name not in rows or rows[name][-1]]
        runs = {x: pool.submit(row_of, options.zoo.resolve(), x, options.target) for x in due}
        for name in names:
            if name in runs:
                rows[name] = runs[name].result()
            if options.keep:
                options.keep.write_text(json.dumps(rows))
            print(f"| {' | '.join(rows[name])} |", flush=True)
    failed = {name for name in names if rows[name][-1]}
    print(f"\n{len(names) - len(failed)} of {len(names)} pass.")
    return bool(failed - KNOWN_TO_FAIL)


if __name__ == "__main__":
    sys.exit(main())
