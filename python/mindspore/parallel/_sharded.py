"""Planning and running a traced network over many ranks, as the parallel settings say."""

import functools
from typing import Any, NamedTuple

from mindspore.common._compiler import Call
from mindspore.common._operators import apply
from mindspore.parallel._auto_parallel_context import ParallelMode, algorithm, settings
from porcini import _caller, _core

_Strategy = tuple[tuple[int, ...], ...]


class _Layout(NamedTuple):
    """All that a plan depends on, besides the graph."""

    ranks: int
    searches: bool
    fully_uses_ranks: bool
    arguments: _Strategy
    delivery: _core.Delivery


def is_enabled() -> bool:
    """Whether the mode is one that partitions."""
    modes = (ParallelMode.SEMI_AUTO_PARALLEL, ParallelMode.AUTO_PARALLEL)
    return settings.get("parallel_mode") in modes


def _argument_pieces(call: Call) -> _Strategy:
    ranks, strategy = settings.get("device_num"), settings.get("dataset_strategy")
    if isinstance(strategy, str):
        first = ranks if strategy == "data_parallel" else 1
        return tuple((first, *[1] * x.ndim)[: x.ndim] for x in call.tensors)
    shapes = tuple(x.shape for x in call.tensors)
    if list(map(len, strategy)) != list(map(len, shapes)) or any(
        sum(n > 1 for n in cuts) > 1 or ranks % max(cuts, default=1) for cuts in strategy
    ):
        raise RuntimeError(
            f"'dataset_strategy' is {strategy}; expected an entry for each dimension of the shapes "
            f"{shapes}, with one cut at most in each input, which divides the {ranks} devices."
        )
    return tuple(strategy)


def _layout(call: Call, delivery: _core.Delivery) -> _Layout:
    ranks, rank = settings.get("device_num"), settings.get("global_rank")
    if rank >= ranks:
        raise RuntimeError(f"'global_rank' is {rank}; expected under 'device_num', {ranks}.")
    if settings.get("pipeline_stages") > 1:
        raise NotImplementedError(
            "'pipeline_stages' is above 1, and pipelines are not implemented."
        )
    searches = settings.get("parallel_mode") == ParallelMode.AUTO_PARALLEL
    fully = algorithm.get("fully_use_devices")
    return _Layout(ranks, searches, fully, _argument_pieces(call), delivery)


def plan_for(call: Call) -> _core.Plan:
    """The plan for a call with global inputs."""
    return _core.Plan(call.graph().require_function(), *_layout(call, _core.Delivery.AS_COMPUTED))


def _run(call: Call, layout: _Layout, rank: int | None) -> Any:
    graph = call.graph()
    function = graph.derived.get(
        (layout, rank), lambda: _core.Plan(graph.require_function(), *layout).simulated(rank)
    )
    return graph.outcome(function(call.tensors))


def simulate(call: Call) -> Any:
    """The global outputs for global inputs."""
    return _run(call, _layout(call, _core.Delivery.AS_COMPUTED), None)


@functools.cache
def _warn_of_simulation() -> None:
    _caller.warn(
        "'device_num' is above 1, but this process is the only rank. Every rank is simulated here, "
        "each on the given input, and the call returns the output of 'global_rank'."
    )


def run_as_rank(call: Call, training: bool) -> Any:
    """This rank's output for its own batch, if every other rank had the same batch."""
    strategy = settings.get("dataset_strategy")
    if training or not isinstance(strategy, str):
        delivery = _core.Delivery.AS_COMPUTED
    else:
        delivery = _core.Delivery.WHOLE if strategy == "full_batch" else _core.Delivery.BY_BATCH
    layout = _layout(call, delivery)
    if layout.ranks > 1:
        _warn_of_simulation()
    batches = [
        apply("Tile", x, cuts) for x, cuts in zip(call.tensors, layout.arguments, strict=True)
    ]
    return _run(call.with_tensors(batches), layout, settings.get("global_rank"))
