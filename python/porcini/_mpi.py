"""The link between the ranks of a job: MPI, through mpi4py. Importing this starts MPI."""

import atexit
import functools
import os
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from mpi4py import MPI

from porcini._faults import end_job, end_job_on_errors

_T = TypeVar("_T")
_Ranks = Sequence[int]
_Parcels = Sequence[tuple[int, int]]
_Wait = Callable[[], None] | None

_FOLDS = {"add": MPI.SUM, "multiply": MPI.PROD, "maximum": MPI.MAX, "minimum": MPI.MIN}
_HEADER, _PAYLOAD = 0, 1
_HEADER_BYTES = 256
# A smaller transfer takes less time than handing it to another thread would.
_BACKGROUND_BYTES = 1 << 18
# After this long, a wait for a rank, and one for data that moves only while MPI is asked, sleep.
_RANK_SECONDS, _DATA_SECONDS = 0.002, 1.0
_NAP_SECONDS = 0.0002

_process = os.getpid()


def _or_end_job(work: Callable[[], _T]) -> _T:
    """No program can go on after a transfer that only some ranks have finished."""
    try:
        return work()
    except BaseException as error:
        end_job(error)


def _as_they_end(requests: list[Any], patience: float) -> Iterator[int]:
    """Their positions. MPI's own waits would keep the core from the rank that is awaited."""
    sleeps_from = time.monotonic() + patience
    while (ended := MPI.Request.Testsome(requests)) is not None:
        yield from ended
        if ended:
            continue
        if time.monotonic() < sleeps_from:
            os.sched_yield()
        else:
            time.sleep(_NAP_SECONDS)


def _finish(*requests: Any) -> None:
    for _ in _as_they_end(list(requests), _DATA_SECONDS):
        pass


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


class Link:
    """Before each step a rank tells a neighbour what it is about to do, so that none waits for a
    step that never comes. The engine calls the methods that take memory.
    """

    def __init__(self) -> None:
        end_job_on_errors()
        self._world = MPI.COMM_WORLD.Dup()
        self.rank, self.size = self._world.rank, self._world.size
        self._groups = {tuple(range(self.size)): self._world}
        self._courier = ThreadPoolExecutor(1, "porcini-transfers")
        self._last: Future[None] | None = None
        atexit.register(self.close)

    def close(self) -> None:
        """Waits until every rank has come here."""
        atexit.unregister(self.close)
        if os.getpid() == _process:
            self._courier.shutdown()
            ends = [(rank, "the end of its program") for rank in range(self.size)]
            _or_end_job(lambda: self._agree(ends, ends))

    def gather(self, subject: str, value: _T) -> list[_T]:
        """Every rank's `value`."""
        return list(self._in_turn(lambda: self._meet(subject, range(self.size)).allgather(value)))

    def share(self, group: _Ranks, value: _T) -> _T:
        """The `value` of the group's first rank."""
        return self._in_turn(lambda: self._meet("the start of NCCL", group).bcast(value))  # type: ignore[no-any-return]

    def all_reduce(self, x: memoryview, y: memoryview, dtype: str, group: _Ranks, op: str) -> _Wait:
        def post(members: Any) -> Any:
            return members.Iallreduce(np.frombuffer(x, dtype), np.frombuffer(y, dtype), _FOLDS[op])

        return self._collective(f"an AllReduce ({op})", x, dtype, group, post)

    def reduce_scatter(
        self, x: memoryview, y: memoryview, dtype: str, group: _Ranks, op: str
    ) -> _Wait:
        def post(members: Any) -> Any:
            typed = np.frombuffer(x, dtype), np.frombuffer(y, dtype)
            return members.Ireduce_scatter_block(*typed, _FOLDS[op])

        return self._collective(f"a ReduceScatter ({op})", x, dtype, group, post)

    def all_gather(self, x: memoryview, y: memoryview, dtype: str, group: _Ranks) -> _Wait:
        return self._collective("an AllGather", x, dtype, group, lambda m: m.Iallgather(x, y))

    def all_to_all(self, x: memoryview, y: memoryview, dtype: str, group: _Ranks) -> _Wait:
        return self._collective("an AlltoAll", x, dtype, group, lambda m: m.Ialltoall(x, y))

    def exchange(
        self,
        x: memoryview,
        y: memoryview,
        dtype: str,
        sends: _Parcels,
        receives: _Parcels,
        tag: int,
    ) -> _Wait:
        def steps(parts: list[tuple[int, memoryview]]) -> list[tuple[int, str]]:
            return [(r, f"a message of {_counted(part, dtype)}, tagged {tag}") for r, part in parts]

        def work() -> None:
            leaving, arriving = list(_parts(x, sends)), list(_parts(y, receives))
            self._agree(steps(leaving), steps(arriving))
            _finish(
                *(self._world.Irecv(part, peer, _PAYLOAD) for peer, part in arriving),
                *(self._world.Isend(part, peer, _PAYLOAD) for peer, part in leaving),
            )

        return self._start(len(x) + len(y), work)

    def _collective(
        self, name: str, x: memoryview, dtype: str, group: _Ranks, post: Callable[[Any], Any]
    ) -> _Wait:
        step = f"{name} of {_counted(x, dtype)} among the ranks {group}"
        return self._start(len(x), lambda: _finish(post(self._meet(step, group))))

    def _start(self, size: int, work: Callable[[], None]) -> _Wait:
        if size < _BACKGROUND_BYTES and (self._last is None or self._last.done()):
            return _or_end_job(work)
        self._last = self._courier.submit(_or_end_job, work)
        return functools.partial(_or_end_job, self._last.result)

    def _in_turn(self, work: Callable[[], _T]) -> _T:
        if self._last is not None:
            self._last.result()
        return _or_end_job(work)

    def _meet(self, step: str, group: _Ranks) -> Any:
        """The group's communicator, once the rank before this one has come to the same step."""
        place, key = group.index(self.rank), tuple(group)
        self._agree([(group[(place + 1) % len(group)], step)], [(group[place - 1], step)])
        if key not in self._groups:
            self._groups[key] = self._world.Create_group(self._world.group.Incl(key))
        return self._groups[key]

    def _agree(self, told: Sequence[tuple[int, str]], expected: Sequence[tuple[int, str]]) -> None:
        heard = [bytearray(_HEADER_BYTES) for _ in expected]
        pairs = zip(heard, expected, strict=True)
        arriving = [self._world.Irecv(header, peer, _HEADER) for header, (peer, _) in pairs]
        leaving = [self._world.Isend(_header(step), peer, _HEADER) for peer, step in told]
        for index in _as_they_end(arriving, _RANK_SECONDS):
            peer, step = expected[index]
            if heard[index] != _header(step):
                raise RuntimeError(
                    f"The ranks disagree on the program: rank {peer} has come to "
                    f"{heard[index].decode(errors='replace').strip()}, and rank {self.rank} to "
                    f"{step}."
                )
        _finish(*leaving)
