"""Waiting for MPI's requests, and finding ranks that wait for each other in a circle.

A rank that has waited long sends a probe to those that it waits for. One that has not begun its
part, and itself waits, passes the probe on. If it comes back, none of them can ever go on.
"""

import os
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from mpi4py import MPI

_NAP_SECONDS = 0.0002
_PROBE_SECONDS = 2.0


class Need(NamedTuple):
    """That each of `peers` begin its `number`-th step of that kind."""

    peers: Sequence[int]
    kind: Hashable
    number: int


class Waits:
    """Those of one rank, which waits for one step at a time."""

    def __init__(self, world: Any) -> None:
        self._world = world.Dup()
        self._begun: Counter[Hashable] = Counter()
        self._probes: list[Any] = []

    def begin(self, kind: Hashable) -> int:
        """Returns how many steps of that kind this rank has now begun."""
        self._begun[kind] += 1
        return self._begun[kind]

    def as_they_end(
        self, step: str, requests: Sequence[tuple[Any, Need]], patience: float
    ) -> Iterator[int]:
        """Their positions. MPI's own waits would keep the core from the rank that is awaited."""
        handles, start = [handle for handle, _ in requests], time.monotonic()
        own, passed_on = (self._world.rank, start, step), set()
        while (ended := MPI.Request.Testsome(handles)) is not None:
            yield from ended
            waited = time.monotonic() - start
            for trail in self._trails(own) + [[]] * (waited > _PROBE_SECONDS):
                if (origin := (trail or [own])[0]) not in passed_on:
                    passed_on.add(origin)
                    self._probe([*trail, own], [need for handle, need in requests if handle])
            if ended:
                continue
            if waited < patience:
                os.sched_yield()
            else:
                time.sleep(_NAP_SECONDS)

    def _trails(self, own: tuple[int, float, str]) -> list[list[Any]]:
        """Of the probes that have come from ranks that still wait for this one."""
        trails = []
        while (message := self._world.improbe()) is not None:
            kind, number, trail = message.recv()
            if self._begun[kind] >= number:
                continue
            if trail[0] == own:
                waits = "; ".join(f"rank {rank} has come to {step}" for rank, _, step in trail)
                raise RuntimeError(
                    f"The ranks disagree on the program, and each waits for the next: {waits}."
                )
            trails.append(trail)
        return trails

    def _probe(self, trail: list[Any], needs: Sequence[Need]) -> None:
        self._probes = [each for each in self._probes if not each.Test()]
        for peers, kind, number in needs:
            self._probes += [self._world.isend((kind, number, trail), peer) for peer in peers]
