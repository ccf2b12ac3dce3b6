"""A profile as tables for people, and as a trace for Perfetto."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from mindspore import float32, ops
from porcini import _core

_ROWS = 25


class Limits(NamedTuple):
    """What this device does in a second at best: bytes that it moves, and operations."""

    bytes: float
    operations: float

    def least_seconds(self, steps: Sequence[_core.StepProfile]) -> float:
        """If each step ran at whichever limit binds it."""
        return sum(
            x.runs * max(x.bytes / self.bytes, x.operations / self.operations) for x in steps
        )


def _best_time(work: Callable[[], object]) -> float:
    def timed() -> float:
        start = time.perf_counter()
        work()
        _core.synchronize()
        return time.perf_counter() - start

    return min(timed() for _ in range(4))


def measure_limits() -> Limits:
    """By a copy of 128 MiB, and by a product of large matrices."""
    long, square = ops.ones(2**25, float32), ops.ones((1536, 1536), float32)
    return Limits(
        2 * long.nbytes / _best_time(lambda: -long),
        2 * len(square) ** 3 / _best_time(lambda: square @ square),
    )


def _name(step: _core.StepProfile) -> str:
    return (" + ".join(step.operators) or "a copy") + (" (on the host)" if step.is_on_host else "")


def _line(step: _core.StepProfile) -> str:
    return ", ".join(step.lines) or "no line"


def _table(
    steps: Sequence[_core.StepProfile],
    heading: str,
    key: Callable[[_core.StepProfile], str],
    limits: Limits,
) -> list[str]:
    groups = defaultdict(list)
    for step in steps:
        groups[key(step)].append(step)
    times = {name: sum(step.seconds for step in group) for name, group in groups.items()}
    rows = [
        f"{'ms':>10} {'share':>6} {'runs':>8} {'GB/s':>7} {'GFLOP/s':>8} {'limit':>6}  {heading}"
    ]
    for name in sorted(times, key=times.__getitem__, reverse=True)[:_ROWS]:
        group, seconds = groups[name], times[name]
        moved = sum(x.runs * x.bytes for x in group) / seconds / 1e9
        computed = sum(x.runs * x.operations for x in group) / seconds / 1e9
        least = limits.least_seconds(group)
        rows.append(
            f"{seconds * 1e3:10.3f} {seconds / sum(times.values()):6.1%} "
            f"{sum(x.runs for x in group):8} {moved:7.1f} {computed:8.1f} {least / seconds:6.0%}"
            f"  {name}"
        )
    return rows


def _trace(profile: _core.Profile) -> dict[str, object]:
    """In the Trace Event Format, whose times are microseconds."""
    steps = [
        {"name": _name(x), "args": {"lines": x.lines, "work": x.work.partition("\n")[0]}}
        for x in profile.steps
    ]
    spans = [
        steps[x.step]
        | {"ph": "X", "pid": 0, "tid": x.thread, "ts": x.start * 1e6, "dur": x.seconds * 1e6}
        for x in profile.events
    ]
    return {"traceEvents": spans}


def write(profile: _core.Profile, folder: Path) -> str:
    """Writes report.txt and trace.json, and returns the report."""
    steps, limits = profile.steps, measure_limits()
    lines = [
        f"{sum(x.seconds for x in steps) * 1e3:.1f} ms in {sum(x.runs for x in steps)} runs.",
        f"This device moves {limits.bytes / 1e9:.0f} GB/s and computes "
        f"{limits.operations / 1e9:.0f} GFLOP/s; 'limit' is the share of whichever binds.",
        *("", *_table(steps, "operators", _name, limits)),
        *("", *_table(steps, "source lines", _line, limits)),
        *("", f"Open {folder / 'trace.json'} in Perfetto for the timeline.", ""),
    ]
    report = "\n".join(lines)
    (folder / "report.txt").write_text(report)
    (folder / "trace.json").write_text(json.dumps(_trace(profile)))
    return report
