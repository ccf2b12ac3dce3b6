"""Work on other threads and processes, with results in the order of the inputs."""

import collections
import dataclasses
import functools
import multiprocessing
import os
import queue
import signal
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, TypeVar

from mindspore.dataset import _random
from mindspore.dataset._rows import Row
from mindspore.dataset.core import config
from mindspore.dataset.engine._epoch import Epoch, Stage
from porcini import _devices

_T = TypeVar("_T")
_Work = Callable[[Any], list[Row]]

# How long closing an iterator waits for a call of the user's code that is under way.
_PATIENCE_SECONDS = 0.5

_inherited: list[_Work] = []  # In a worker process, its work. Forking spares pickling it.


def _run(work: _Work, task: Any, seed: int) -> list[Row]:
    with _random.seeded(seed):
        return work(task)


def _run_inherited(task: Any, seed: int) -> list[Row]:
    _random.seed_globals(seed)
    return _run(_inherited[-1], task, seed)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_process(work: _Work) -> None:
    _inherited.append(work)
    _devices.selection.request(wants_gpu=False, device_id=0)  # The card is the parent's.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


@dataclasses.dataclass(frozen=True)
class Workers:
    """Who does a stage's work: `count` threads or processes. One alone is the calling thread."""

    count: int = 1
    processes: bool = False

    @classmethod
    def for_built_in(cls, count: int | None) -> "Workers":
        return cls(min(count or config.get_num_parallel_workers(), os.cpu_count() or 1))

    @classmethod
    def for_users_code(cls, count: int | None, processes: bool) -> "Workers":
        """It may keep state or draw global random numbers, so it is spread only on request."""
        return cls(count or 1, processes)

    def rows(self, work: _Work, tasks: Iterable[_T], seeds: Iterable[int]) -> Iterator[Row]:
        """The rows that `work` makes of each task. A task's seed goes with it to any worker."""
        seeded_tasks = zip(tasks, seeds, strict=False)
        if self.count == 1:
            for task, seed in seeded_tasks:
                yield from _run(work, task, seed)
            return
        pool, run = self._pool(work)
        pending: collections.deque[futures.Future[list[Row]]] = collections.deque()
        try:
            for task, seed in seeded_tasks:
                pending.append(pool.submit(run, task, seed))
                if len(pending) > self.count:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _pool(self, work: _Work) -> tuple[futures.Executor, Callable[[Any, int], list[Row]]]:
        if not self.processes:
            return futures.ThreadPoolExecutor(self.count, "dataset"), functools.partial(_run, work)
        fork = multiprocessing.get_context("fork")
        pool = futures.ProcessPoolExecutor(self.count, fork, _start_process, (work,))
        pool.submit(int)  # Forks now, before the stages upstream have threads that hold locks.
        return pool, _run_inherited


class Prefetcher:
    """Reads one epoch on a thread of its own, a bounded number of rows ahead."""

    def __init__(self, stage: Stage, epoch: Epoch) -> None:
        # Unlike Queue, SimpleQueue may be used by a finalizer that interrupts one of its calls.
        ready: queue.SimpleQueue[Row | BaseException | None] = queue.SimpleQueue()
        room: queue.SimpleQueue[None] = queue.SimpleQueue()
        ahead = config.get_prefetch_size()

        def produce() -> None:
            try:
                with epoch.reading(stage) as rows:
                    for made, row in enumerate(epoch.until_stopped(rows), start=1):
                        ready.put(row)
                        if made >= ahead:
                            room.get()
                ready.put(None)
            except BaseException as error:
                ready.put(error)

        def stop() -> None:
            epoch.stop.set()
            room.put(None)
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join(_PATIENCE_SECONDS)

        thread = threading.Thread(target=produce, name="dataset", daemon=True)
        self._ready, self._room = ready, room
        self.start = thread.start
        self.close = weakref.finalize(self, stop)

    def get(self) -> Row | None:
        """The next row, or None after the last."""
        item = self._ready.get()
        self._room.put(None)
        if isinstance(item, BaseException):
            raise item
        return item
