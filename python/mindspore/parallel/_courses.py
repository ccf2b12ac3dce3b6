"""Partitioning a function that reads traced values, as an `if` on a tensor does.

A plan needs one graph. So the trace is told what it reads, and the graph returns those values too.
A run that finds others is undone, and the function is traced for what was found.
"""

import collections
import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mindspore.common._compiler import Graph, run_body
from mindspore.common.tensor import Tensor
from porcini import _core

_MOST_READS = 100
_COURSES_KEPT = 32


class _TurnError(Exception):
    """A trace or a run has come to an outcome that its course does not have."""


class _TrialError(Exception):
    """It undoes a run that was made only to find the course."""


@dataclasses.dataclass(frozen=True)
class Course:
    """The bytes of each value that a function reads, in order. There may be more to come."""

    outcomes: tuple[bytes, ...] = ()

    def __call__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """What the function reads, and its result if it ends within these outcomes."""
        reads: list[Tensor] = []

        def read(x: Tensor) -> Tensor:
            reads.append(x.copy())
            if len(reads) > len(self.outcomes):
                raise _TurnError
            elements = np.frombuffer(self.outcomes[len(reads) - 1], x.dtype.numpy)
            return Tensor(elements.reshape(x.shape))

        try:
            return reads, _core.with_reader(read, lambda: run_body(function, *args, **kwargs))
        except _TurnError:
            return reads, None


def read_count(graph: Graph) -> int:
    """Of the graph of a call through a course. They are its first results."""
    return len(graph.returned(itertools.repeat(None))[0])


class Program:
    """A function for one course, with the graph whose results it gives."""

    def __init__(self, course: Course, graph: Graph, function: _core.Function) -> None:
        self.course, self.graph, self.function = course, graph, function
        self.reads = read_count(graph)
        # In that of no outcomes: the courses that calls took. All ranks see the same ones.
        self.taken: collections.deque[Course] = collections.deque(maxlen=_COURSES_KEPT)

    def attempt(self, arguments: Sequence[Tensor], keeps: bool) -> Sequence[Tensor]:
        """Raises with the outcomes up to the first new one. It writes only if it `keeps`."""
        results: list[Tensor] = []

        def run() -> None:
            results.extend(self.function(arguments))
            found = tuple(x.asnumpy().tobytes() for x in results[: self.reads])
            for index, outcome in enumerate(found):
                if (outcome,) != self.course.outcomes[index : index + 1]:
                    raise _TurnError(found[: index + 1])
            if not keeps:
                raise _TrialError

        with contextlib.suppress(_TrialError):
            _core.with_rollback(run)
        return results


_Programs = Callable[[Course], Program]


def _follow(
    first: Program, programs: _Programs, arguments: Sequence[Tensor], keeps: bool
) -> tuple[Program, Sequence[Tensor]]:
    known: tuple[bytes, ...] = ()
    while len(known) <= _MOST_READS:
        likely = (each for each in first.taken if each.outcomes[: len(known)] == known)
        program = programs(next(likely, Course(known)))
        try:
            results = program.attempt(arguments, keeps)
        except _TurnError as turn:
            (known,) = turn.args
        else:
            with contextlib.suppress(ValueError):
                first.taken.remove(program.course)
            first.taken.appendleft(program.course)
            return program, results
    raise NotImplementedError(
        f"A partitioned call has read more than {_MOST_READS} traced values, as a long loop on a "
        "tensor does. That is not implemented."
    )


def course_of(programs: _Programs, arguments: Sequence[Tensor]) -> Course:
    """The one that a call would take. It changes no parameter, and runs only what reads values."""
    first = programs(Course())
    return (_follow(first, programs, arguments, False)[0] if first.reads else first).course


def run(programs: _Programs, arguments: Sequence[Tensor]) -> Any:
    """What the function returns."""
    program = programs(Course())
    if program.reads:
        program, results = _follow(program, programs, arguments, True)
    else:
        results = program.function(arguments)
    return program.graph.outcome(results)[1]
