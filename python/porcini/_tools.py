"""Ways to run and look into a compiled network."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from mindspore.common._compiler import Call
from mindspore.parallel import _sharded
from porcini import _core
from porcini._explanation import Explanation, Table
from porcini._nan import check_nan as check_nan


class Choice(NamedTuple):
    """How one operator call is cut."""

    operator: str
    location: str
    strategy: tuple[tuple[int, ...], ...]


class Plan:
    """How a network is spread over the ranks. It prints as a table of its operator calls.

    `seconds` is the cost model's estimate, and no plan that was searched has under `least_seconds`.
    """

    def __init__(self, planned: _sharded.Planned) -> None:
        self._planned = planned
        self.seconds, self.least_seconds = planned.core.seconds, planned.core.least_seconds
        self.is_best = self.seconds == self.least_seconds

    @functools.cached_property
    def choices(self) -> list[Choice]:
        return [Choice(x.operator, x.location, x.strategy) for x in self._planned.calls()]

    def program(self, rank: int) -> str:
        """The primitives that `rank` runs, collectives included."""
        return self._planned.core.program(rank)

    def memory(self, rank: int) -> _core.Footprint:
        """The `parameter_bytes`, `peak_bytes` and `messages` of that program."""
        return self._planned.core.footprint(rank)

    def __str__(self) -> str:
        rows = [(each.operator, str(each.strategy), each.location) for each in self.choices]
        return str(Table("Operators", ("operator", "strategy", "source"), rows))


def simulate(net: Callable[..., Any], *inputs: Any) -> Any:
    """Runs every rank's program for `net` in this process, and returns the global outputs.

    The inputs are global too. The number of ranks, and whether strategies are searched for, come
    from `set_auto_parallel_context`.
    """
    return _sharded.simulate(Call(net, inputs))


def plan(net: Callable[..., Any], *inputs: Any) -> Plan:
    """The plan that `simulate` would run. It computes nothing, unless the Python reads values."""
    return Plan(_sharded.plan(Call(net, inputs)))


def explain(net: Callable[..., Any], *inputs: Any) -> Explanation:
    """That plan, with its collectives and memory. Print it, or `save` it as an HTML page."""
    return Explanation(_sharded.plan(Call(net, inputs)))


def kernels(net: Callable[..., Any], *inputs: Any) -> str:
    """The fused kernel programs that graph mode runs for `net` on one device, as text."""
    call = Call(net, inputs)
    return call.graph().require_function().kernels(call.tensors)


def synchronize() -> None:
    """Waits for the device to finish its work. Only a timing needs this."""
    _core.synchronize()
