"""A plan, in words and tables."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mindspore.parallel._sharded import Planned
from porcini import _page


class Table(NamedTuple):
    title: str
    columns: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]

    def __str__(self) -> str:
        rows = [self.columns, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def in_units(count: float) -> str:
    """Of bytes."""
    power = min(max(int(count).bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.1f} {' KMGT'[power]}iB" if power else f"{count:.0f} B"


class Explanation:
    """Each operator's strategy, each collective and each rank's memory.

    It prints as tables, and `save` writes them and their pictures as one HTML page.
    """

    def __init__(self, planned: Planned) -> None:
        self._planned = planned
        ranks, stages = planned.terms.ranks, planned.terms.stages
        self._calls = planned.calls(only_leaders=True)
        self._footprints = {
            _span(first, ranks): planned.core.footprint(first)
            for first in range(0, ranks * stages, ranks)
        }
        self.summary = f"{ranks * stages} ranks" + (
            f" in {stages} stages. " if stages > 1 else ". "
        )
        self.summary += _verdict(planned)
        self.tables = [self._memory(), self._operators(), self._parameters(), self._collectives()]

    def _operators(self) -> Table:
        rows = [
            (call.operator, str(call.strategy), _stage(call.stage), call.location)
            for call in self._calls
        ]
        return Table("Operators", ("operator", "strategy", "stage", "source"), rows)

    def _parameters(self) -> Table:
        rows = [
            (
                *map(str, (each.name, layout.shape, layout.tile_shape)),
                in_units(layout.tile_size * each.itemsize),
                _stage(layout.stage),
            )
            for each, layout in self._planned.parameters()
        ]
        return Table("Parameters", ("parameter", "shape", "slice", "bytes", "stage"), rows)

    def _collectives(self) -> Table:
        alike: defaultdict[tuple[str, ...], int] = defaultdict(int)
        for ranks, footprint in self._footprints.items():
            for each in footprint.messages:
                sent, call = in_units(each.bytes), each.operator or "an output"
                alike[ranks, each.collective, str(each.peers), sent, call, each.location] += 1
        rows = [(*row[:4], str(times), *row[4:]) for row, times in alike.items()]
        columns = ("ranks", "collective", "among", "each sends", "times", "for", "source")
        return Table("Collectives", columns, rows)

    def _memory(self) -> Table:
        rows = [
            (
                ranks,
                *map(in_units, (each.parameter_bytes, each.peak_bytes)),
                in_units(sum(message.bytes for message in each.messages)),
            )
            for ranks, each in self._footprints.items()
        ]
        return Table("Each rank", ("ranks", "parameters", "peak memory", "sends"), rows)

    def __str__(self) -> str:
        return "\n\n".join([self.summary, *(str(table) for table in self.tables if table.rows)])

    __repr__ = __str__

    def save(self, path: str | os.PathLike[str]) -> None:
        """The page needs no other file, and runs no script."""
        Path(path).write_text(_page.page(self._planned, self.summary, self.tables), "utf-8")


def _span(first: int, count: int) -> str:
    return f"{first}-{first + count - 1}" if count > 1 else str(first)


def _stage(stage: int | None) -> str:
    return "all" if stage is None else str(stage)


def _verdict(planned: Planned) -> str:
    seconds, least = planned.core.seconds, planned.core.least_seconds
    estimate = f"The cost model gives {seconds * 1e3:.3g} ms."
    if not planned.terms.searches:
        return estimate
    if seconds == least:
        return f"{estimate} No plan that was searched is cheaper."
    return f"{estimate} It is not proved best, but no plan can take under {least * 1e3:.3g} ms."
