"""Ways to run and look into a compiled network."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mindspore.common._compiler import Call
from mindspore.parallel import _sharded
from porcini import _core


class Choice(NamedTuple):
    """How one operator call is cut."""

    operator: str
    location: str
    strategy: tuple[tuple[int, ...], ...]


class Plan:
    """How a network is spread over the ranks. It prints as a table of its operator calls."""

    def __init__(self, plan: _core.Plan) -> None:
        self._plan = plan
        self.choices = [
            Choice(operator, location, tuple(map(tuple, strategy)))
            for operator, location, strategy in plan.choices()
        ]

    def program(self, rank: int) -> str:
        """The primitives that `rank` runs, collectives included."""
        return self._plan.program(rank)

    def __str__(self) -> str:
        rows = [("operator", "strategy", "source")]
        rows += [(each.operator, str(each.strategy), each.location) for each in self.choices]
        widths = [max(len(row[column]) for row in rows) for column in range(2)]
        return "\n".join(f"{a:{widths[0]}}  {b:{widths[1]}}  {c}" for a, b, c in rows)


def simulate(net: Callable[..., Any], *inputs: Any) -> Any:
    """Runs every rank's program for `net` in this process, and returns the global outputs.

    The inputs are global too. The number of ranks, and whether strategies are searched for, come
    from `set_auto_parallel_context`.
    """
    return _sharded.simulate(Call(net, inputs))


def plan(net: Callable[..., Any], *inputs: Any) -> Plan:
    """The plan that `simulate` would run. It computes nothing."""
    return Plan(_sharded.plan_for(Call(net, inputs)))


def kernels(net: Callable[..., Any], *inputs: Any) -> str:
    """The fused kernel programs that graph mode runs for `net` on one device, as text."""
    call = Call(net, inputs)
    return call.graph().require_function().kernels(call.tensors)


def synchronize() -> None:
    """Waits for the device to finish its work. Only a timing needs this."""
    _core.synchronize()
