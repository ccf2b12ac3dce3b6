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
# The greatest distances between the modes, relative to the norm.
OUTPUTS, UPDATES = 1e-2, 1e-1
COLUMNS = "model", "network", "own step", "weights moved", "outputs", "updates", "CPU s", "fault"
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
        graph = train(case, ms.GRAPH_MODE)
    gaps = distance(graph.outputs, eager.outputs), distance(graph.updates, eager.updates)
    fault = "" if gaps[0] <= OUTPUTS and gaps[1] <= UPDATES else "the modes differ"
    names = case.network.cls_name, "" if isinstance(case.step, Step) else case.step.cls_name
    seconds = f"{sum(os.times()[:4]):.0f}"
    return [name, *names, graph.moved, *(f"{x:.0e}" for x in gaps), seconds, fault]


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
    passed = sum(not rows[name][-1] for name in names)
    print(f"\n{passed} of {len(names)} pass.")
    return passed < len(names)


if __name__ == "__main__":
    sys.exit(main())
