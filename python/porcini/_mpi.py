"""The link between the ranks of a job: MPI, through mpi4py. Importing this starts MPI."""

import atexit
import functools
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from porcini._faults import end_job, end_job_on_errors, steps
from porcini._waits import Need, Waits

_T = TypeVar("_T")
_Ranks = Sequence[int]
_Parcels = Sequence[tuple[int, int]]
_Wait = Callable[[], None] | None
# MPI's requests. Those of a round must end before the next round is asked for.
_Rounds = Iterable[Sequence[Any]]

_FOLDS = {"add": MPI.SUM, "multiply": MPI.PROD, "maximum": MPI.MAX, "minimum": MPI.MIN}
_HEADER, _PAYLOAD, _BLOCK = range(3)
_HEADER_BYTES = 256
# A smaller transfer takes less time than handing it to another thread would.
_BACKGROUND_BYTES = 1 << 18
# With this much for each rank, an AllReduce is bound by its copies and not by its latency.
_RING_BYTES = 1 << 18
# After this long, a wait for a rank, and one for data that moves only while MPI is asked, sleep.
_RANK_SECONDS, _DATA_SECONDS = 0.002, 1.0

_process = os.getpid()


def _or_end_job(work: Callable[[], _T]) -> _T:
    """No program can go on after a transfer that only some ranks have finished."""
    try:
        return work()
    except BaseException as error:
        end_job(error)


def _header(step: str) -> bytes:
    encoded = step.encode()
    if len(encoded) > _HEADER_BYTES:
        encoded = b"%s... (%08x)" % (encoded[: _HEADER_BYTES - 14], zlib.crc32(encoded))
    return encoded.ljust(_HEADER_BYTES)


def _parts(memory: memoryview, parcels: _Parcels) -> Iterator[tuple[int, memoryview]]:
    for peer, size in parcels:
        yield peer, memory[:size]
        memory = memory[size:]


def _counted(memory: memoryview, dtype: str) -> str:
    return f"{len(memory)} bytes of {dtype}"


def _round_a_ring(members: Any, x: NDArray[Any], y: NDArray[Any], fold: Any) -> _Rounds:
    """An AllReduce that copies less than MPI's own: each block goes round once to be folded where
    it arrives, and once more to be handed out.
    """
    place, size = members.rank, members.size
    terms, totals = np.array_split(x, size), np.array_split(y, size)
    for turn in range(2 * (size - 1)):
        leaving, arriving = (place - turn) % size, (place - turn - 1) % size
        yield (
            members.Isend((totals if turn else terms)[leaving], (place + 1) % size, _BLOCK),
            members.Irecv(totals[arriving], (place - 1) % size, _BLOCK),
        )
        if turn < size - 1:
            fold.Reduce_local(terms[arriving], totals[arriving])


class Link:
    """Before each step a rank tells a neighbour what it is about to do, so that none waits for a
    step that never comes. The engine calls the methods that take memory.
    """

    def __init__(self) -> None:
        end_job_on_errors()
        self._world = MPI.COMM_WORLD.Dup()
        self.rank, self.size = self._world.rank, self._world.size
        self._groups = {tuple(range(self.size)): self._world}
        self._waits = Waits(self._world)
        self._courier = ThreadPoolExecutor(1, "porcini-transfers")
        self._last: Future[None] | None = None
        atexit.register(self.close)

    def close(self) -> None:
        """Waits until every rank has come here."""
        atexit.unregister(self.close)
        if os.getpid() == _process:
            self._courier.shutdown()
            _or_end_job(lambda: self._meet("the end of its program", range(self.size)))

    def gather(self, subject: str, value: _T) -> list[_T]:
        """Every rank's `value`."""
        everyone = range(self.size)
        return list(self._in_turn(lambda: self._meet(subject, everyone)[0].allgather(value)))

    def share(self, group: _Ranks, value: _T) -> _T:
        """The `value` of the group's first rank."""
        return self._in_turn(lambda: self._meet("the start of NCCL", group)[0].bcast(value))  # type: ignore[no-any-return]

    def all_reduce(self, x: memoryview, y: memoryview, dtype: str, group: _Ranks, op: str) -> _Wait:
        def post(members: Any) -> _Rounds:
            typed = np.frombuffer(x, dtype), np.frombuffer(y, dtype)
            if 1 < len(group) <= len(x) // _RING_BYTES:
                return _round_a_ring(members, *typed, _FOLDS[op])
            return [[members.Iallreduce(*typed, _FOLDS[op])]]

        return self._collective(f"an AllReduce ({op})", x, dtype, group, post)

    def reduce_scatter(
        self, x: memoryview, y: memoryview, dtype: str, group: _Ranks, op: str
    ) -> _Wait:
        def post(members: Any) -> _Rounds:
            typed = np.frombuffer(x, dtype), np.frombuffer(y, dtype)
            return [[members.Ireduce_scatter_block(*typed, _FOLDS[op])]]

        return self._collective(f"a ReduceScatter ({op})", x, dtype, group, post)

    def all_gather(self, x: memoryview, y: memoryview, dtype: str, group: _Ranks) -> _Wait:
        return self._collective("an AllGather", x, dtype, group, lambda m: [[m.Iallgather(x, y)]])

    def all_to_all(self, x: memoryview, y: memoryview, dtype: str, group: _Ranks) -> _Wait:
        return self._collective("an AlltoAll", x, dtype, group, lambda m: [[m.Ialltoall(x, y)]])

    def exchange(
        self,
        x: memoryview,
        y: memoryview,
        dtype: str,
        sends: _Parcels,
        receives: _Parcels,
        tag: int,
    ) -> _Wait:
        kind = steps.note("a message")

        def described(parts: Iterator[tuple[int, memoryview]]) -> list[tuple[int, memoryview, str]]:
            return [
                (r, part, f"{kind} of {_counted(part, dtype)}, tagged {tag}") for r, part in parts
            ]

        def work() -> None:
            leaving, arriving = described(_parts(x, sends)), described(_parts(y, receives))
            ways = [f"to rank {peer}" for peer, _ in sends] + [
                f"from rank {r}" for r, _ in receives
            ]
            step, requests = f"{kind} {', '.join(ways)}", []
            for peer, part, words in leaving:
                need = Need([peer], ("receive", self.rank), self._waits.begin(("send", peer)))
                requests.append((self._world.Isend(_header(words), peer, _HEADER), need))
                requests.append((self._world.Isend(part, peer, _PAYLOAD), need))
            expected = [
                (
                    peer,
                    words,
                    Need([peer], ("send", self.rank), self._waits.begin(("expect", peer))),
                )
                for peer, _, words in arriving
            ]
            self._hear(step, expected)
            for (peer, part, _), (*_, need) in zip(arriving, expected, strict=True):
                self._waits.begin(("receive", peer))
                requests.append((self._world.Irecv(part, peer, _PAYLOAD), need))
            self._finish(step, requests)

        return self._start(len(x) + len(y), work)

    def _collective(
        self, name: str, x: memoryview, dtype: str, group: _Ranks, post: Callable[[Any], _Rounds]
    ) -> _Wait:
        step = f"{steps.note(name)} of {_counted(x, dtype)} among the ranks {group}"

        def work() -> None:
            members, need = self._meet(step, group, blocks=False)
            for requests in post(members):
                self._finish(step, [(each, need) for each in requests])

        return self._start(len(x), work)

    def _start(self, size: int, work: Callable[[], None]) -> _Wait:
        if size < _BACKGROUND_BYTES and (self._last is None or self._last.done()):
            return _or_end_job(work)
        self._last = self._courier.submit(_or_end_job, work)
        return functools.partial(_or_end_job, self._last.result)

    def _in_turn(self, work: Callable[[], _T]) -> _T:
        if self._last is not None:
            self._last.result()
        return _or_end_job(work)

    def _meet(self, step: str, group: _Ranks, blocks: bool = True) -> tuple[Any, Need]:
        """The group's communicator, once the rank before this one has come to the same step.

        A call that `blocks` inside MPI hears of no fault, so for that they all must have come.
        """
        place, key = group.index(self.rank), tuple(group)
        need = Need(group, hash(key), self._waits.begin(hash(key)))
        if blocks or key not in self._groups:
            told = heard = group
        else:
            told, heard = [group[(place + 1) % len(group)]], [group[place - 1]]
        leaving = [(self._world.Isend(_header(step), peer, _HEADER), need) for peer in told]
        self._hear(step, [(peer, step, need._replace(peers=[peer])) for peer in heard])
        self._finish(step, leaving)
        if key not in self._groups:
            self._groups[key] = self._world.Create_group(self._world.group.Incl(key))
        return self._groups[key], need

    def _hear(self, step: str, expected: Sequence[tuple[int, str, Need]]) -> None:
        """Each of these ranks must tell of that step."""
        heard = [bytearray(_HEADER_BYTES) for _ in expected]
        arriving = [
            (self._world.Irecv(header, peer, _HEADER), need)
            for header, (peer, _, need) in zip(heard, expected, strict=True)
        ]
        for index in self._waits.as_they_end(step, arriving, _RANK_SECONDS):
            peer, words, _ = expected[index]
            if heard[index] != _header(words):
                raise RuntimeError(
                    f"The ranks disagree on the program: rank {peer} has come to "
                    f"{heard[index].decode(errors='replace').strip()}, and rank {self.rank} to "
                    f"{words}."
                )

    def _finish(self, step: str, requests: Sequence[tuple[Any, Need]]) -> None:
        for _ in self._waits.as_they_end(step, requests, _DATA_SECONDS):
            pass
