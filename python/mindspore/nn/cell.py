"""The base of every network."""

import functools
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from mindspore import context
from mindspore.common import _autodiff
from mindspore.common import dtype as mstype
from mindspore.common._assumptions import Structure
from mindspore.common._compiler import Call
from mindspore.common._operators import apply
from mindspore.common._precision import Precision
from mindspore.common._tracing import current_trace, is_observed
from mindspore.common.api import _cell_graph_executor
from mindspore.common.hook_handle import HookHandle
from mindspore.common.parameter import UNNAMED, Parameter, ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.nn import _overview
from mindspore.nn._hooks import Hooks
from mindspore.parallel import _sharded
from mindspore.parallel._auto_parallel_context import is_partitioned
from mindspore.parallel._boundaries import Boundaries
from porcini import _caller, _core

_Self = TypeVar("_Self", bound="Cell")

# Starts the keys of a ParameterTuple's members, which are registered but are no attributes.
_IN_TUPLE = "."
_RECOMPUTE_OPTIONS = (
    "mp_comm_recompute",
    "parallel_optimizer_comm_recompute",
    "recompute_slice_activation",
)


class Cell:
    """A network or a part of one. A subclass defines `construct`, and calling the cell runs that.

    Parameters and cells that are assigned to attributes are registered. With `auto_prefix`, the
    parameters of a child are renamed by their path from this cell.
    """

    def __init__(self, auto_prefix: bool = True, flags: dict[str, bool] | None = None) -> None:
        vars(self).update(_params=OrderedDict(), _cells=OrderedDict(), _birth=current_trace())
        self._auto_prefix = auto_prefix
        self._auto_parallel_mode = False
        self._flags: dict[str, bool] = {}
        self.training = False
        self.requires_grad = False
        self.phase = "train"
        self.add_flags(**(flags or {}))

    _params: OrderedDict[str, Parameter]
    _cells: OrderedDict[str, "Cell"]
    # The trace in which it was made, if any.
    _birth: object | None
    _precision: Precision | None = None
    _hooks: Hooks | None = None
    _boundaries: Boundaries | None = None
    # Unless it is set, the cell that calls it decides.
    _is_recomputed: bool | None = None
    _inputs: tuple[Any, ...] | None = None
    _plan = _sharded.Summary({}, {})

    # What programs read, or set for MindSpore's own compiler.
    bprop_debug = False
    cell_type: str | None = None
    param_prefix = ""
    parameter_broadcast_done = False
    pipeline_stage = 0
    cast = staticmethod(functools.partial(apply, "Cast"))

    # Running

    def construct(self, *inputs: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{self.cls_name} does not define construct.")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            if not is_observed():
                if self._is_sharded():
                    if _core.is_watching():
                        _caller.warn("A sharded network is not checked for NaNs.")
                    return _sharded.run_as_rank(Call(self, args, kwargs), self.training)
                if context._in_graph_mode():
                    return Call(self, args, kwargs).run()
            return self._interpret(*args, **kwargs)
        except Exception as error:
            _caller.shorten_traceback(error)
            raise

    def _interpret(self, /, *args: Any, **kwargs: Any) -> Any:
        """Runs `construct`, inside whatever the cell's settings put around it."""
        forward: Callable[..., Any] = self.construct
        if self._is_recomputed is not None:
            forward = functools.partial(_autodiff.recomputed, self._is_recomputed, forward)
        if self._hooks is not None and current_trace() is None:
            forward = functools.partial(self._hooks.call, f"{self.cls_name}({id(self)})", forward)
        if hasattr(type(self), "bprop"):
            forward = functools.partial(_autodiff.with_bprop, self, forward)
        if self._precision is not None:
            forward = functools.partial(self._precision.call, forward)
        if self._boundaries is not None and is_partitioned():
            forward = functools.partial(self._boundaries.call, forward)
        if "pipeline_stage" in vars(self):
            forward = functools.partial(_in_stage, self.pipeline_stage, forward)
        return _autodiff.call_cell(self, forward, args, kwargs)

    def _is_sharded(self) -> bool:
        return self._auto_parallel_mode and is_partitioned()

    def compile(self, *inputs: Any) -> None:
        """Compiles its graph for inputs like these, without running it."""
        _cell_graph_executor.compile(self, *inputs, phase=self.phase)

    def compile_and_run(self, *inputs: Any) -> Any:
        """Runs it as a graph, in either mode."""
        return Call(self, inputs).run()

    def set_inputs(self, *inputs: Any) -> None:
        """Stores examples of its inputs. It is traced for each shape that it meets all the same."""
        self._inputs = inputs

    def get_inputs(self) -> tuple[Any, ...] | None:
        return self._inputs

    def set_jit_config(self, jit_config: Any) -> None:
        """Stores a `JitConfig`, which has no effect."""
        self.jit_config_dict = jit_config.jit_config_dict

    def set_auto_parallel(self) -> None:
        """Has this cell partitioned, in the semi_auto_parallel and auto_parallel modes."""
        self._auto_parallel_mode = True

    def _shard(
        self: _Self, in_strategy: Any, out_strategy: Any, device: str = "Ascend", level: int = 0
    ) -> _Self:
        """Fixes how a partitioned network cuts its inputs and results. None is by the batch."""
        self._boundaries = Boundaries(f"{self.cls_name}.shard", in_strategy, out_strategy)
        return self

    # Some layers have one that takes the strategies of their operators instead.
    shard: Callable[..., Any] = _shard

    def infer_param_pipeline_stage(self) -> list[Parameter]:
        """The parameters for an optimizer. That is all: the plan leaves each rank its stage's."""
        return self.trainable_params()

    def set_data_parallel(self) -> None:
        """Has the operators that it and all below it hold cut by the batch, and not by a search."""
        for _, cell in self.cells_and_names():
            for each in vars(cell).values():
                if getattr(type(each), "in_strategy", ()) is None and each.in_strategy is None:
                    each.shard(())

    @property
    def parameter_layout_dict(self) -> dict[str, tuple[Any, ...]]:
        """By name, under its last plan: a device matrix, a tensor map, a slice's shape and more."""
        return self._plan.layouts

    # Hooks, which run in eager mode only

    def _add_hook(self, kind: str, hook_fn: Callable[..., Any]) -> HookHandle:
        self._hooks = self._hooks or Hooks()
        return self._hooks.add(kind, hook_fn)

    def register_forward_pre_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        """`hook_fn(cell_id, inputs)` runs before `construct`, and may return other inputs."""
        return self._add_hook("forward_pre", hook_fn)

    def register_forward_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        """`hook_fn(cell_id, inputs, output)` runs after it, and may return another output."""
        return self._add_hook("forward", hook_fn)

    def register_backward_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        """`hook_fn(cell_id, of_outputs, of_inputs)` sees gradients, and may replace the last."""
        return self._add_hook("backward", hook_fn)

    # Attributes

    def __getattr__(self, name: str) -> Any:
        attributes = vars(self)
        if "_params" not in attributes:
            raise AttributeError(f"{self.cls_name}: {name!r} was used before Cell.__init__ ran.")
        for registry in attributes["_cells"], attributes["_params"]:
            if name in registry:
                return registry[name]
        raise AttributeError(f"{self.cls_name!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if "_params" not in vars(self) and not isinstance(value, Cell | Parameter | ParameterTuple):
            object.__setattr__(self, name, value)
        elif (
            name in self._params
            and isinstance(value, Tensor | int | float)
            and (self._is_being_traced() or not isinstance(value, Parameter))
        ):
            self._params[name].set_data(value)
        elif self._is_being_traced():
            raise TypeError(
                f"{self.cls_name}: construct assigns to {name!r}, which a graph would do only "
                "once; expected it to be a Parameter."
            )
        elif isinstance(value, Parameter):
            self.insert_param_to_cell(name, value)
        elif isinstance(value, Cell):
            self.insert_child_to_cell(name, value)
            if self._auto_prefix:
                value.update_parameters_name(f"{name}.")
        else:
            self._set_plain(name, value)

    def _is_being_traced(self) -> bool:
        """Not if the trace has made it."""
        return current_trace() not in (None, self._birth)

    def _set_plain(self, name: str, value: Any) -> None:
        if value is not None and (name in self._params or name in self._cells):
            kind = "Parameter" if name in self._params else "Cell"
            raise TypeError(f"{self.cls_name}: {name!r} is set to {value!r}; expected a {kind}.")
        self._forget(name)
        object.__setattr__(self, name, value)
        if isinstance(value, Tensor):
            value._make_attribute()
        elif isinstance(value, ParameterTuple):
            for index, member in enumerate(value):
                key = f"{name}.{index}" if member.name == UNNAMED else member.name
                if self._params.get(_IN_TUPLE + key, member) is not member:
                    raise ValueError(f"{self.cls_name}: two parameters are named {key!r}.")
                member.name, self._params[_IN_TUPLE + key] = key, member

    def _forget(self, name: str, keep: object = None) -> None:
        if keep is not None or name in self._params or name in self._cells:
            Structure.note_change()
        if isinstance(vars(self).pop(name, None), ParameterTuple):
            tuples = [each for each in vars(self).values() if isinstance(each, ParameterTuple)]
            held = {id(member) for each in tuples for member in each}
            for key, member in list(self._params.items()):
                if key.startswith(_IN_TUPLE) and id(member) not in held:
                    del self._params[key]
        for registry in self._params, self._cells:
            if registry is not keep:
                registry.pop(name, None)

    def __delattr__(self, name: str) -> None:
        getattr(self, name)
        self._forget(name)

    def insert_param_to_cell(self, param_name: str, param: Parameter) -> None:
        """Registers a parameter. An unnamed one takes that name."""
        if not isinstance(param, Parameter):
            raise TypeError(f"{self.cls_name}: 'param' is {param!r}; expected a Parameter.")
        self._forget(param_name, keep=self._params)
        self._params[param_name] = param
        if param.name == UNNAMED:
            param.name = param_name

    def insert_child_to_cell(self, child_name: str, child_cell: "Cell") -> None:
        """Registers a cell, and leaves its parameters' names alone."""
        if not isinstance(child_cell, Cell):
            raise TypeError(f"{self.cls_name}: 'child_cell' is {child_cell!r}; expected a Cell.")
        self._forget(child_name, keep=self._cells)
        self._cells[child_name] = child_cell

    @property
    def _phase(self) -> str:
        return self.phase

    @_phase.setter
    def _phase(self, phase: str) -> None:
        self.phase = phase

    @property
    def cls_name(self) -> str:
        return type(self).__name__

    # Its parts

    def name_cells(self) -> "OrderedDict[str, Cell]":
        """Its children by name, each once."""
        first_names = {id(cell): name for name, cell in reversed(self._cells.items())}
        return OrderedDict(
            (name, cell) for name, cell in self._cells.items() if first_names[id(cell)] == name
        )

    def cells(self) -> list["Cell"]:
        return list(self.name_cells().values())

    def cells_and_names(
        self, cells: set["Cell"] | None = None, name_prefix: str = ""
    ) -> Iterator[tuple[str, "Cell"]]:
        """Itself and all below it with their paths, depth first. It skips, and adds to, `cells`."""
        seen = set() if cells is None else cells
        if self not in seen:
            seen.add(self)
            yield name_prefix, self
            for name, child in self._cells.items():
                yield from child.cells_and_names(seen, _path(name_prefix, name))

    def parameters_and_names(
        self, name_prefix: str = "", expand: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each parameter once, with its path: its own, and with `expand` those of all below it."""
        seen = set()
        owners = self.cells_and_names(name_prefix=name_prefix) if expand else [(name_prefix, self)]
        for path, cell in owners:
            for name, parameter in cell._params.items():
                if id(parameter) not in seen:
                    seen.add(id(parameter))
                    yield _path(path, name.removeprefix(_IN_TUPLE)), parameter

    def get_parameters(self, expand: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.parameters_and_names(expand=expand))

    def trainable_params(self, recurse: bool = True) -> list[Parameter]:
        return [each for each in self.get_parameters(recurse) if each.requires_grad]

    def untrainable_params(self, recurse: bool = True) -> list[Parameter]:
        return [each for each in self.get_parameters(recurse) if not each.requires_grad]

    def parameters_dict(self, recurse: bool = True) -> OrderedDict[str, Parameter]:
        return OrderedDict((each.name, each) for each in self.get_parameters(recurse))

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        """Names each parameter `prefix` and then its path."""
        for path, parameter in self.parameters_and_names(expand=recurse):
            parameter.name = prefix + path

    def parameters_broadcast_dict(self, recurse: bool = True) -> OrderedDict[str, Parameter] | None:
        """Those that every rank holds alike, by name, if there are any."""
        named = self.parameters_dict(recurse).items()
        return OrderedDict(each for each in named if not each[1].layerwise_parallel) or None

    def update_cell_prefix(self) -> None:
        """Sets the `param_prefix` of each cell below to its path."""
        for path, cell in self.cells_and_names():
            cell.param_prefix = path

    def check_names(self) -> None:
        """Raises if two parameters have one name."""
        paths: dict[str, str] = {}
        for path, parameter in self.parameters_and_names():
            if paths.setdefault(parameter.name, path) != path:
                raise ValueError(
                    f"{self.cls_name}: {paths[parameter.name]!r} and {path!r} are both named "
                    f"{parameter.name!r}; expected a name for each."
                )

    def init_parameters_data(self, auto_parallel_mode: bool = False) -> dict[Parameter, Parameter]:
        """Maps each parameter to itself: an initializer runs when the elements are needed."""
        return {each: each for each in self.get_parameters()}

    # Flags

    def add_flags(self: _Self, **flags: bool) -> _Self:
        """Sets an attribute for each flag. `fp16` and `fp32` set its precision too."""
        for name, dtype in ("fp16", mstype.float16), ("fp32", mstype.float32):
            if flags.get(name):
                self._precision = Precision(dtype, dtype)
        self._flags.update(flags)
        for name, value in flags.items():
            setattr(self, name, value)
        return self

    def add_flags_recursive(self: _Self, **flags: bool) -> _Self:
        for _, cell in self.cells_and_names():
            cell.add_flags(**flags)
        return self

    def get_flags(self) -> dict[str, bool]:
        return self._flags

    def to_float(self: _Self, dst_type: mstype.Type) -> _Self:
        """Has it and all below it compute in `dst_type`. The stored weights stay as they are."""
        if dst_type not in (mstype.float16, mstype.bfloat16, mstype.float32):
            raise ValueError(
                f"{self.cls_name}: 'dst_type' is {dst_type!r}; expected float16, bfloat16 or "
                "float32."
            )
        for _, cell in self.cells_and_names():
            cell._precision = Precision(dst_type, dst_type)
        return self

    def recompute(self, **kwargs: bool) -> None:
        """Has its gradient compute what lies inside it again, which saves keeping that.

        The keywords tune MindSpore's communication, and change nothing here.
        """
        for name, value in kwargs.items():
            if name not in _RECOMPUTE_OPTIONS:
                raise ValueError(f"recompute: got {name!r}; expected one of {_RECOMPUTE_OPTIONS}.")
            if not isinstance(value, bool):
                raise TypeError(f"recompute: {name!r} is {value!r}; expected a bool.")
        self._is_recomputed = True

    def set_broadcast_flag(self: _Self, mode: bool = True) -> _Self:
        return self.add_flags_recursive(broadcast_flag=mode)

    def set_comm_fusion(self: _Self, fusion_type: int, recurse: bool = True) -> _Self:
        """Stores a group number on each trainable parameter, as `comm_fusion`."""
        for parameter in self.trainable_params(recurse):
            parameter.comm_fusion = fusion_type
        return self

    def update_cell_type(self, cell_type: str) -> None:
        self.cell_type = cell_type

    def set_train(self: _Self, mode: bool = True) -> _Self:
        """Sets `training` on every cell below too, but `phase` on this one alone."""
        self.phase = "train" if mode else "predict"
        return self.add_flags_recursive(training=mode)

    def set_grad(self: _Self, requires_grad: bool = True) -> _Self:
        """In eager mode, has each call recorded, so that its gradient need not run it again."""
        self.requires_grad = requires_grad
        return self

    def extend_repr(self) -> str:
        """What a subclass wants shown of its settings."""
        return ""

    def __str__(self) -> str:
        return _overview.tree_of(self) if type(self).__repr__ is Cell.__repr__ else repr(self)

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(str(self))

    def __repr__(self) -> str:
        if not self._cells:
            return f"{self.cls_name}<{self.extend_repr()}>"
        lines = [self.extend_repr(), *(f"({name}): {cell!r}" for name, cell in self._cells.items())]
        return "\n".join([f"{self.cls_name}<", *filter(None, lines), ">"]).replace("\n", "\n  ")


def _in_stage(stage: int, forward: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return _core.in_stage(stage, lambda: forward(*args, **kwargs))


def _path(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
