"""Times whole networks beside PyTorch, torch.compile, JAX and ONNX Runtime, in a Markdown table."""

import argparse
import atexit
import json
import os
import signal
import subprocess
import sys
from typing import Any

import contender
import numpy as np
from contender import ANSWER, MODELS, Model, Targets
from timing import in_turns, print_row

OURS = ("Porcini", "eager", "float16")
PEERS = ("PyTorch", "torch.compile", "jax.jit", "ONNX Runtime", "MindSpore")
RESULTS = ("to PyTorch", "to the best peer", "of the limit", "compiling", "peak MiB")
RESULTS += ("of PyTorch's", "targets")


class Contender:
    """The other end of contender.py. It is stopped between its turns, since idle threads spin."""

    def __init__(self, model: Model, kit: str, python: str) -> None:
        # This gives PyTorch the huge pages that Porcini uses.
        settings = os.environ | {"THP_MEM_ALLOC_ENABLE": "1"}
        self._name, self.said = f"{kit} at {model.name}", dict[str, Any]()
        self._process = subprocess.Popen(
            [python, *["-E"] * (python != sys.executable), contender.__file__, model.name, kit],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=settings,
            text=True,
        )
        atexit.register(self._process.kill)
        self._listen()

    def _listen(self) -> None:
        self._process.send_signal(signal.SIGCONT)
        line = next((line for line in self._process.stdout if line.startswith(ANSWER)), None)
        if line is None:
            sys.exit(f"{self._name} failed.")
        self.said |= json.loads(line.removeprefix(ANSWER))
        self._process.send_signal(signal.SIGSTOP)

    def turn(self) -> list[float]:
        print(file=self._process.stdin, flush=True)
        self._listen()
        return self.said["samples"]

    def close(self) -> None:
        self._process.stdin.close()
        self._listen()
        self._process.kill()
        self._process.wait()


def kits_for(model: Model, options: argparse.Namespace) -> list[str]:
    layout = ", channels last" if model.has_images else ""
    kits = [*OURS, *dict.fromkeys(["PyTorch", "PyTorch" + layout])]
    if not options.eager_peers:
        kits += ["torch.compile" + layout, "jax.jit", *["ONNX Runtime"] * (not model.trains)]
    kits += ["MindSpore"] * bool(options.mindspore)
    return [kit for kit in kits if kit not in options.without]


def verdict(reached: Targets, wanted: Targets) -> str:
    misses = {
        f"{wanted.best_peer:g}x the best peer": reached.best_peer < wanted.best_peer,
        f"{wanted.pytorch:g}x PyTorch": reached.pytorch < wanted.pytorch,
        f"{wanted.memory:g} of the memory": reached.memory > wanted.memory,
        f"{wanted.start:g} s of compiling": reached.start > wanted.start,
    }
    missed = ", ".join(target for target, is_missed in misses.items() if is_missed)
    return f"MISSED {missed}" if missed else "met"


def time_row(model: Model, options: argparse.Namespace) -> None:
    field = {
        kit: Contender(model, kit, options.mindspore if kit == "MindSpore" else sys.executable)
        for kit in kits_for(model, options)
    }
    ours = field["Porcini"].said
    for kit, other in field.items():
        error = abs(np.subtract(other.said["result"], ours["result"])).max()
        if error > np.abs(ours["result"]).max() * (0.03 if kit == "float16" else 1e-3):
            sys.exit(f"Porcini and {kit} disagree on {model.name}.")
    turns = {kit: each.turn for kit, each in field.items()}
    times: dict[str, float] = {}
    for kit, seconds in in_turns(turns, options.rounds).items():
        field[kit].close()
        column = kit.partition(",")[0]
        times[column] = min(seconds, times.get(column, seconds))
    step = times["Porcini"]
    peaks = [each.said["peak"] for kit, each in field.items() if kit.startswith("PyTorch")]
    reached = Targets(
        best_peer=min(times[name] for name in PEERS if name in times) / step,
        pytorch=times["PyTorch"] / step,
        memory=ours["peak"] / min(peaks),
        start=ours["first_two"] - 2 * step,
    )
    print_row(
        model.name,
        *(f"{times[name] * 1e3:.4g}" if name in times else "" for name in OURS + PEERS),
        f"{reached.pytorch:.2f}x",
        f"{reached.best_peer:.2f}x",
        f"{ours['least'] / step:.0%}",
        f"{reached.start:.2f} s",
        f"{ours['peak']:.0f}",
        f"{reached.memory:.2f}",
        verdict(reached, model.targets),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eager-peers", action="store_true", help="leave out those that compile")
    parser.add_argument("--without", action="append", default=[], choices=list(contender.KITS))
    parser.add_argument("--mindspore", metavar="PYTHON", help="one that has MindSpore itself")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("words", nargs="*", help="only the rows that hold every one")
    options = parser.parse_args()

    heads = ("work (times in ms)", *OURS, *PEERS, *RESULTS)
    print()
    print_row(*heads)
    print_row(*["---"] * len(heads))
    for model in MODELS:
        if all(word in model.name for word in options.words):
            time_row(model, options)


if __name__ == "__main__":
    main()
