"""Planning and running a traced network over many ranks, as the parallel settings say."""

import math
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mindspore.common._compiler import Call, Graph, Recent
from mindspore.common._generators import shared
from mindspore.common._operators import apply
from mindspore.common.parameter import Parameter
from mindspore.communication._collectives import share_parameters
from mindspore.communication._world import warn_of_simulation, world
from mindspore.parallel import _layouts
from mindspore.parallel._auto_parallel_context import ParallelMode, algorithm, settings
from mindspore.parallel._cost_model_context import memory_limit
from mindspore.parallel._layouts import Layout
from porcini import _core

_Strategy = tuple[tuple[int, ...], ...]
_PROGRAMS_PER_CELL = 64


class _Terms(NamedTuple):
    """All that a plan depends on, besides the graph and its parameters."""

    ranks: int
    stages: int
    searches: bool
    fully_uses_ranks: bool
    memory_limit: int | None
    sums_in_float32: bool
    arguments: _Strategy
    delivery: _core.Delivery
    # These two are for each parameter to apply.
    optimizer_sharding: tuple[int, int]
    averages_gradients: bool


def is_enabled() -> bool:
    """Whether the mode is one that partitions."""
    modes = (ParallelMode.SEMI_AUTO_PARALLEL, ParallelMode.AUTO_PARALLEL)
    return settings.get("parallel_mode") in modes


def _ranks_in_stage() -> int:
    devices, rank, stages = map(settings.get, ("device_num", "global_rank", "pipeline_stages"))
    if rank >= devices:
        raise RuntimeError(f"'global_rank' is {rank}; expected under 'device_num', {devices}.")
    if devices % stages:
        raise RuntimeError(f"'pipeline_stages' is {stages}; expected a divisor of {devices}.")
    return int(devices // stages)


def _argument_pieces(call: Call, ranks: int) -> _Strategy:
    strategy = settings.get("dataset_strategy")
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


def _optimizer_sharding(ranks: int) -> tuple[int, int]:
    """Among how many copies at most, and the fewest bytes that are worth it."""
    size = settings.get("optimizer_weight_shard_size")
    kilobytes = settings.get("parallel_optimizer_config")["parallel_optimizer_threshold"]
    is_on = settings.get("enable_parallel_optimizer")
    return (size if size > 0 else ranks) if is_on else 1, kilobytes * 1024


def _delivery(training: bool) -> _core.Delivery:
    strategy = settings.get("dataset_strategy")
    if training or not isinstance(strategy, str):
        return _core.Delivery.AS_COMPUTED
    return _core.Delivery.WHOLE if strategy == "full_batch" else _core.Delivery.BY_BATCH


def _terms(call: Call, delivery: _core.Delivery) -> _Terms:
    ranks = _ranks_in_stage()
    return _Terms(
        ranks,
        settings.get("pipeline_stages"),
        settings.get("parallel_mode") == ParallelMode.AUTO_PARALLEL,
        algorithm.get("fully_use_devices") and not _propagates(),
        memory_limit(),
        settings.get("gradient_fp32_sync"),
        _argument_pieces(call, ranks),
        delivery,
        _optimizer_sharding(ranks),
        settings.get("gradients_mean"),
    )


def _propagates() -> bool:
    by_mode = settings.get("search_mode") == "sharding_propagation"
    return bool(by_mode or settings.get("sharding_propagation"))


def _parameters_of(call: Call) -> list[Parameter]:
    return list(getattr(call.owner, "get_parameters", tuple)())


class PlannedCall(NamedTuple):
    """One operator call. Each operand and result has its number in the graph, and its layout."""

    operator: str
    location: str
    # Its strategy was given or decided, and does not just follow another's.
    leads: bool
    is_gradient: bool
    operands: list[tuple[int, Layout]]
    results: list[tuple[int, Layout]]

    @property
    def strategy(self) -> _Strategy:
        return tuple(layout.pieces for _, layout in self.operands)

    @property
    def stage(self) -> int | None:
        return (self.results or self.operands)[0][1].stage


class Planned:
    """The plan for a call with global inputs. Parameters that are slices stay as they are cut."""

    def __init__(self, call: Call, terms: _Terms | None = None) -> None:
        self.terms = terms or _terms(call, _core.Delivery.AS_COMPUTED)
        self._parameters = _parameters_of(call)
        with _layouts.as_if_whole(self._parameters) as held:
            self.graph = call.graph()
            described = [self._described(each, held) for each in self._parameters]
            self.core = _core.Plan(self.graph.require_function(), described, *self.terms[:-2])

    def _described(self, parameter: Parameter, held: Mapping[int, Layout]) -> Any:
        shards, fewest_bytes = self.terms.optimizer_sharding
        is_sharded = parameter.requires_grad and parameter.parallel_optimizer
        layout = held.get(id(parameter))
        return (
            parameter,
            parameter.name,
            layout and (layout.cuts, layout.stage),
            shards if is_sharded and parameter.nbytes >= fewest_bytes else 1,
            self.terms.averages_gradients,
        )

    def calls(self, only_leaders: bool = False) -> list[PlannedCall]:
        def laid_out(ports: Any) -> list[tuple[int, Layout]]:
            return [(number, Layout.of(spread, self.terms.ranks)) for number, spread in ports]

        rows = self.core.calls(only_leaders)
        return [PlannedCall(*row[:4], laid_out(row[4]), laid_out(row[5])) for row in rows]

    def parameters(self) -> list[tuple[Parameter, Layout]]:
        """Those of the cell that the graph reads."""
        spreads = ((each, self.core.parameter(each)) for each in self._parameters)
        return [(each, Layout.of(spread, self.terms.ranks)) for each, spread in spreads if spread]

    def layout_dict(self) -> dict[str, tuple[Any, ...]]:
        """A cell's `parameter_layout_dict`."""
        found = {}
        for parameter, layout in self.parameters():
            shards = self.core.optimizer_shards(parameter)
            group = f"{shards}-optimizer" if shards > 1 else ""
            shape = list(layout.tile_shape)
            found[parameter.name] = (*layout.as_device_matrix(), shape, 0, True, group)
        return found


def compile_all(call: Call, training: bool) -> None:
    """Plans a call with global inputs, builds every rank's program, and lowers this rank's."""
    planned = Planned(call, _terms(call, _delivery(training)))
    planned.core.partition_all()
    planned.core.footprint(settings.get("global_rank"))
    _note(call, planned)


# In one process


def _run_simulated(call: Call, terms: _Terms, rank: int | None) -> Any:
    def make() -> _core.Function:
        planned = Planned(call, terms)
        if rank is not None:
            _note(call, planned)
        return planned.core.simulated(rank)

    graph = call.graph()
    return graph.outcome(graph.derived.get((terms, rank), make)(call.tensors))


def simulate(call: Call) -> Any:
    """The global outputs for global inputs."""
    return _run_simulated(call, _terms(call, _core.Delivery.AS_COMPUTED), None)


def run_as_rank(call: Call, training: bool) -> Any:
    """This rank's output for its own batch. Alone, it takes every rank to have that batch."""
    if world.link is not None:
        return own_program(call, training, world.rank)(call)
    terms = _terms(call, _delivery(training))
    if settings.get("device_num") > 1:
        warn_of_simulation()
    batches = [
        apply("Tile", x, cuts) if math.prod(cuts) > 1 else x
        for x, cuts in zip(call.tensors, terms.arguments, strict=True)
    ]
    return _run_simulated(call.with_tensors(batches), terms, settings.get("global_rank"))


# As one of many processes


class Program(NamedTuple):
    """What one rank runs, on its own batch and its slices of the parameters."""

    graph: Graph
    function: _core.Function
    layouts: dict[str, tuple[Any, ...]]

    def __call__(self, call: Call) -> Any:
        return self.graph.outcome(self.function(call.tensors))


_programs: weakref.WeakKeyDictionary[Any, Recent[Program]] = weakref.WeakKeyDictionary()


def plan_as_rank(call: Call, training: bool) -> Planned:
    """The plan for a call whose inputs are one rank's batch."""
    terms = _terms(call, _delivery(training))
    whole = [
        _layouts.stand_in(x.dtype, [n * count for n, count in zip(x.shape, cuts, strict=True)])
        for x, cuts in zip(call.tensors, terms.arguments, strict=True)
    ]
    planned = Planned(call.with_tensors(whole), terms)
    _note(call, planned)
    return planned


def layouts_for(cell: Any, batch: Sequence[Any]) -> dict[str, tuple[Any, ...]]:
    """The `parameter_layout_dict` that a call with one rank's `batch` would give `cell`."""
    if not is_enabled() or not cell._auto_parallel_mode:
        raise RuntimeError(
            f"{cell.cls_name} is not partitioned; expected the 'parallel_mode' to have been "
            "semi_auto_parallel or auto_parallel since before the Model was made."
        )
    if world.link is None:
        return plan_as_rank(Call(cell, batch), cell.training).layout_dict()
    return own_program(Call(cell, batch), cell.training, world.rank).layouts


def own_program(call: Call, training: bool, rank: int) -> Program:
    """The program of `rank` for a call of a cell with its own batch.

    From then on, each parameter that it reads holds only that rank's slice.
    """

    def make() -> Program:
        planned = plan_as_rank(call, training)
        whole = [each for each in planned.parameters() if _layouts.held_layout(each[0]) is None]
        if world.link is not None:
            world.require_alike(_outline(planned))
            share_parameters([shared[0], *(parameter for parameter, _ in whole)])
        for parameter, layout in whole:
            _layouts.hold_slice(parameter, layout, rank)
        return Program(planned.graph, planned.core.own(rank), planned.layout_dict())

    world.check_settings()
    programs = _programs.setdefault(call.owner, Recent(_PROGRAMS_PER_CELL))
    key = vars(call.owner)["phase"], call.outline, _terms(call, _delivery(training)), rank
    if not programs.get(key, make).function.is_current():
        programs.forget(key)
    return programs.get(key, make)


def _outline(planned: Planned) -> list[str]:
    return [
        f"{call.operator} of {[layout.shape for _, layout in call.operands]}, cut {call.strategy}"
        + ("" if call.stage is None else f", in stage {call.stage}")
        for call in planned.calls()
    ]


def _note(call: Call, planned: Planned) -> None:
    summary = vars(call.owner)["_plan"] = Summary.of(planned)
    if file := settings.get("strategy_ckpt_save_file"):
        from mindspore.train import _strategy_file  # noqa: PLC0415 (protobuf is slow to import)

        layouts = {parameter.name: layout for parameter, layout in planned.parameters()}
        _strategy_file.save(file, layouts, summary.strategies)


class Summary(NamedTuple):
    """What a cell remembers of its last plan."""

    layouts: dict[str, tuple[Any, ...]]
    strategies: dict[str, list[list[int]]]

    @classmethod
    def of(cls, planned: Planned) -> "Summary":
        strategies = {
            f"Default/{call.operator}-op{i}": list(map(list, call.strategy))
            for i, call in enumerate(planned.calls(only_leaders=True))
        }
        return cls(planned.layout_dict(), strategies)
