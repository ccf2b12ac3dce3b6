"""Planning and running a traced network over many ranks, as the parallel settings say."""

import functools
import os
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mindspore.common._compiler import Call, Recent
from mindspore.common._generators import shared
from mindspore.common.parameter import Parameter
from mindspore.communication._collectives import broadcast, share_parameters
from mindspore.communication._world import warn_of_simulation, world
from mindspore.parallel import _courses, _layouts
from mindspore.parallel._auto_parallel_context import (
    ParallelMode,
    algorithm,
    is_partitioned,
    propagates,
    settings,
)
from mindspore.parallel._cost_model_context import memory_limit
from mindspore.parallel._courses import Course, Program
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
        algorithm.get("fully_use_devices") and not propagates(),
        memory_limit(),
        settings.get("gradient_fp32_sync"),
        _argument_pieces(call, ranks),
        delivery,
        _optimizer_sharding(ranks),
        settings.get("gradients_mean"),
    )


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

    def __init__(self, call: Call, terms: _Terms, course: Course) -> None:
        self.terms = terms
        self._parameters = _parameters_of(call)
        with _layouts.as_if_whole(self._parameters) as held:
            self.graph = call.through(course).graph()
            function, self.reads = self.graph.require_function(), _courses.read_count(self.graph)
            described = [self._described(each, held) for each in self._parameters]
            self.core = _core.Plan(function, described, *terms[:-2], self.reads)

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


# With global inputs


def _simulated(call: Call, terms: _Terms, course: Course) -> Program:
    graph = call.through(course).graph()

    def make() -> Program:
        return Program(course, graph, Planned(call, terms, course).core.simulated(None))

    return graph.derived.get(terms, make)  # type: ignore[no-any-return]


def simulate(call: Call) -> Any:
    """The global outputs."""
    terms = _terms(call, _core.Delivery.AS_COMPUTED)
    return _courses.run(functools.partial(_simulated, call, terms), call.tensors)


def plan(call: Call, delivery: _core.Delivery = _core.Delivery.AS_COMPUTED) -> Planned:
    """Where the Python reads a value, a simulation finds it. A rank of a job plans up to there."""
    terms = _terms(call, delivery)
    planned = Planned(call, terms, Course())
    if not planned.reads or world.link is not None:
        return planned
    programs = functools.partial(_simulated, call, terms)
    return Planned(call, terms, _courses.course_of(programs, call.tensors))


def compile_all(call: Call, training: bool) -> None:
    """Plans a call, builds every rank's program, and lowers this rank's."""
    planned = plan(call, _delivery(training))
    planned.core.partition_all()
    planned.core.footprint(settings.get("global_rank"))
    _note(call, planned)


# With one rank's batch

_programs: weakref.WeakKeyDictionary[Any, Recent[Program]] = weakref.WeakKeyDictionary()


def plan_as_rank(call: Call, training: bool, course: Course) -> Planned:
    terms = _terms(call, _delivery(training))
    whole = [
        _layouts.stand_in(x.dtype, [n * count for n, count in zip(x.shape, cuts, strict=True)])
        for x, cuts in zip(call.tensors, terms.arguments, strict=True)
    ]
    planned = Planned(call.with_tensors(whole), terms, course)
    _note(call, planned)
    return planned


def hold_slices(planned: Planned, rank: int) -> None:
    """From now on, each parameter that the plan reads holds only that rank's slice of rank 0's."""
    share = functools.partial(broadcast, group=world.ranks, root=0)
    for parameter, layout in planned.parameters():
        if _layouts.held_layout(parameter) is None:
            _layouts.hold_slice(parameter, layout, rank, share)


def _own_program(call: Call, training: bool, course: Course) -> Program:
    def make() -> Program:
        planned = plan_as_rank(call, training, course)
        if world.link is None:
            return Program(course, planned.graph, planned.core.simulated(world.rank))
        world.require_alike(_outline(planned))
        share_parameters([shared[0]])
        hold_slices(planned, world.rank)
        return Program(course, planned.graph, planned.core.own(world.rank))

    world.check_settings()
    programs = _programs.setdefault(call.owner, Recent(_PROGRAMS_PER_CELL))
    terms = _terms(call, _delivery(training))
    key = vars(call.owner)["phase"], call.outline, terms, course, world.rank, world.link is None
    if not programs.get(key, make).function.is_current():
        programs.forget(key)
    return programs.get(key, make)


def run_as_rank(call: Call, training: bool) -> Any:
    """This rank's output. Alone, it takes every rank to have its batch."""
    if world.link is None and settings.get("device_num") > 1:
        warn_of_simulation()
    return _courses.run(functools.partial(_own_program, call, training), call.tensors)


def layouts_for(cell: Any, batch: Sequence[Any]) -> dict[str, tuple[Any, ...]]:
    """The `parameter_layout_dict` that a call would give `cell`. A real rank takes its slices."""
    if not is_partitioned() or not cell._auto_parallel_mode:
        raise RuntimeError(
            f"{cell.cls_name} is not partitioned; expected the 'parallel_mode' to have been "
            "semi_auto_parallel or auto_parallel since before the Model was made."
        )
    call = Call(cell, batch)
    planned = plan_as_rank(call, cell.training, Course())
    if planned.reads or world.link is not None:
        programs = functools.partial(_own_program, call, cell.training)
        planned = plan_as_rank(call, cell.training, _courses.course_of(programs, call.tensors))
    return planned.layout_dict()


def _outline(planned: Planned) -> list[str]:
    return [
        f"{call.operator} of {[layout.shape for _, layout in call.operands]}, cut {call.strategy}"
        + ("" if call.stage is None else f", in stage {call.stage}")
        for call in planned.calls()
    ]


def _note(call: Call, planned: Planned) -> None:
    summary = vars(call.owner)["_plan"] = Summary.of(planned)
    strategy_file = settings.get("strategy_ckpt_save_file")
    group_file = settings.get("group_ckpt_save_file") or os.environ.get("GROUP_INFO_FILE")
    if not (strategy_file or group_file):
        return
    from mindspore.train import _strategy_file  # noqa: PLC0415 (protobuf is slow to import)

    layouts = {parameter.name: layout for parameter, layout in planned.parameters()}
    if strategy_file:
        _strategy_file.save(strategy_file, layouts, summary.strategies)
    if group_file:
        kinds = set(layouts.values())
        own = [each.tile(world.rank) for each in kinds]
        twins = [rank for rank in world.ranks if [each.tile(rank) for each in kinds] == own]
        _strategy_file.save_twins(group_file, twins)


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
        # MindSpore lists how each result of an evaluation is delivered as an operator too.
        if planned.terms.delivery != _core.Delivery.AS_COMPUTED:
            for spread in planned.core.results()[planned.reads :]:
                if pieces := list(Layout.of(spread, planned.terms.ranks).pieces):
                    strategies[f"Default/_VirtualOutput-op{len(strategies)}"] = [pieces]
        return cls(planned.layout_dict(), strategies)
