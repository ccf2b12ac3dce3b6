"""A network's state."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.initializer import initializer
from mindspore.common.tensor import Tensor

UNNAMED = "Parameter"


class ParamInfo(NamedTuple):
    """A parameter's settings, which programs hand to an optimizer's state of another dtype."""

    name: str
    requires_grad: bool
    layerwise_parallel: bool
    parallel_optimizer: bool
    comm_fusion: int

    def clone(self) -> "ParamInfo":
        return self


class Parameter(Tensor):
    """A tensor that a cell registers. A graph reads it anew at each call, and may write it."""

    # What programs read, or set for MindSpore's own runtime and its parameter servers.
    comm_fusion = 0
    is_init = is_param_ps = init_in_server = cache_enable = False
    requires_aggr = True
    cache_shape = ()

    def __init__(
        self,
        default_input: Any,
        name: str | None = None,
        requires_grad: bool = True,
        layerwise_parallel: bool = False,
        parallel_optimizer: bool = True,
    ) -> None:
        if not isinstance(name, str | None):
            raise ValueError(f"Parameter: 'name' is {name!r}; expected a str.")
        super().__init__(default_input, mstype.int32 if type(default_input) is int else None)
        self._make_parameter()
        self.name = name or UNNAMED
        self.requires_grad = requires_grad
        self.layerwise_parallel = layerwise_parallel
        self.parallel_optimizer = parallel_optimizer

    @property
    def requires_grad(self) -> bool:
        return self._requires_grad

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        if not isinstance(value, bool):
            raise TypeError(f"Parameter: 'requires_grad' is {value!r}; expected a bool.")
        self._requires_grad = value

    @property
    def param_info(self) -> ParamInfo:
        return ParamInfo._make(getattr(self, name) for name in ParamInfo._fields)

    @param_info.setter
    def param_info(self, info: ParamInfo) -> None:
        for name, value in info._asdict().items():
            setattr(self, name, value)

    @property
    def data(self) -> "Parameter":
        return self

    def value(self) -> Tensor:
        """What it holds now."""
        return self.copy()

    def set_data(self, data: Any, slice_shape: bool = False) -> "Parameter":
        """Takes new elements, cast to its dtype. Only with `slice_shape` may its shape change."""
        if not isinstance(data, Tensor | int | float):
            raise TypeError(
                f"{self}: 'data' is a {type(data).__name__}; expected a Tensor or number."
            )
        if isinstance(data, Tensor):
            if data.dtype.code > self.dtype.code:
                raise TypeError(f"{self}: 'data' is {data.dtype}; expected nothing wider than it.")
            if data.shape != self.shape and not data.size == self.size == 1:
                if not slice_shape:
                    raise ValueError(
                        f"{self}: 'data' has shape {data.shape}; expected {self.shape}."
                    )
                self.assign_value(data.astype(self.dtype))
                return self
            data = data.astype(self.dtype, copy=False)
            is_deferred = self._is_deferred or (data._is_deferred and not self._is_traced)
            if is_deferred and data.shape == self.shape:
                self.assign_value(data)
                return self
        elif isinstance(data, float) and self.dtype.code < mstype.float16.code:
            raise TypeError(f"{self}: 'data' is the float {data}; expected an int.")
        apply("Assign", self, data)
        return self

    def add_pipeline_stage(self, stage: int) -> None:
        """It changes nothing: a plan sends a parameter to every stage that reads it."""
        if type(stage) is not int or stage < 0:
            raise TypeError(f"add_pipeline_stage: 'stage' is {stage!r}; expected an int from 0.")

    def clone(self, init: Any = "same") -> "Parameter":
        """A parameter like this one, with the same elements or those that `init` gives."""
        same = isinstance(init, str) and init == "same"
        twin = Parameter(self if same else initializer(init, self.shape, self.dtype))
        vars(twin).update(vars(self))
        return twin

    def __repr__(self) -> str:
        return (
            f"Parameter (name={self.name}, shape={self.shape}, dtype={self.dtype}, "
            f"requires_grad={self.requires_grad})"
        )

    __str__ = __repr__

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self), self.asnumpy()), vars(self)


def _restored(kind: type[Parameter], elements: Any) -> Parameter:
    """A subclass may have other arguments, so its own `__init__` is not called."""
    parameter = kind.__new__(kind)
    Parameter.__init__(parameter, elements)
    return parameter


class ParameterTuple(tuple[Parameter, ...]):
    """Parameters that a cell registers together."""

    __slots__ = ()

    def __new__(cls, iterable: Iterable[Parameter]) -> "ParameterTuple":
        members = tuple(iterable)
        for member in members:
            if not isinstance(member, Parameter):
                raise TypeError(
                    f"ParameterTuple: got a {type(member).__name__}; expected Parameters."
                )
        return super().__new__(cls, members)

    def clone(self, prefix: str, init: Any = "same") -> "ParameterTuple":
        """A clone of each, named `prefix.name`."""
        clones = ParameterTuple(member.clone(init) for member in self)
        for clone in clones:
            clone.name = f"{prefix}.{clone.name}"
        return clones
