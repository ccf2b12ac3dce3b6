"""The gradients of cells and functions."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

from mindspore import context
from mindspore.common import _autodiff, _tree
from mindspore.common._compiler import Call
from mindspore.common._operators import apply
from mindspore.common._tracing import is_observed
from mindspore.common.parameter import ParameterTuple
from mindspore.common.sparse_tensor import Sparse
from mindspore.common.tensor import Tensor

_Function = Callable[..., Any]


def _call(through: _Function, function: _Function, /, *args: Any, **kwargs: Any) -> Any:
    """`through(function, ...)`, as a graph of its own where graph mode is not yet tracing."""
    if is_observed() or not context._in_graph_mode():
        return through(function, *args, **kwargs)
    return Call(function, args, kwargs, through).run()


def _tensors(args: Sequence[Any]) -> list[Tensor | Sparse]:
    return [x for x in args if isinstance(x, Tensor | Sparse)]


def _one_or_all(gradients: tuple[Tensor, ...]) -> Any:
    return gradients[0] if len(gradients) == 1 else gradients


def _split_sens(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], Any]:
    """Takes the output's gradient out of the arguments: it is the last, or is named `sens`."""
    if "sens" in kwargs:
        return args, kwargs.pop("sens")
    if not args:
        raise TypeError("GradOperation: got no argument; expected the output's gradient, last.")
    return args[:-1], args[-1]


@dataclasses.dataclass(frozen=True)
class _Gradient:
    """What to differentiate by. Equal ones share a compiled graph."""

    takes_sens: bool
    # The positions of the inputs; None for all the tensors among them.
    positions: tuple[int, ...] | None
    # The outline of the parameters, in which each counts by its identity.
    weights: _tree.Outline | None = None

    def __call__(self, function: _Function, /, *args: Any, **kwargs: Any) -> Any:
        args, sens = _split_sens(args, kwargs) if self.takes_sens else (args, None)
        if any(position >= max(len(args), 1) for position in self.positions or ()):
            raise ValueError(
                f"grad: 'grad_position' is {self.positions}; expected under {len(args)}."
            )
        recording = _autodiff.record(function, args, kwargs, by_inputs=self.positions != ())
        own = recording.args
        inputs = _tensors(
            own if self.positions is None else [own[i] for i in self.positions if own]
        )
        weights = () if self.weights is None else _tree.put_together(self.weights, iter(()))
        found = recording.gradients([*inputs, *weights], sens)
        of_inputs, of_weights = found[: len(inputs)], found[len(inputs) :]
        if self.weights is not None:
            return (of_inputs, of_weights) if self.positions is None else of_weights
        return of_inputs if self.positions is None else _one_or_all(of_inputs)


class GradOperation:
    """Makes the function that gives the gradients of a cell or a function.

    That returns the first input's gradient; or with `get_all`, a tuple for all tensor inputs; or
    with `get_by_list`, a tuple for `weights`; or with both, a pair of those tuples. With
    `sens_param` its last argument is the output's gradient, which otherwise is ones.
    """

    def __init__(
        self, get_all: bool = False, get_by_list: bool = False, sens_param: bool = False
    ) -> None:
        flags = {"get_all": get_all, "get_by_list": get_by_list, "sens_param": sens_param}
        for name, flag in flags.items():
            if not isinstance(flag, bool):
                raise TypeError(f"GradOperation: {name!r} is {flag!r}; expected a bool.")
        self.get_all = get_all
        self.get_by_list = get_by_list
        self.sens_param = sens_param

    def __call__(self, fn: _Function, weights: Sequence[Any] | None = None) -> _Function:
        if not callable(fn):
            raise TypeError(f"GradOperation: 'fn' is {fn!r}; expected a Cell or a function.")
        outline = None
        if self.get_by_list:
            outline = _tree.take_apart(tuple(ParameterTuple(weights or ())), [], lambda _: False)
        positions = None if self.get_all else () if self.get_by_list else (0,)
        return functools.partial(_call, _Gradient(self.sens_param, positions, outline), fn)


def grad(
    fn: _Function, grad_position: int | tuple[int, ...] = 0, sens_param: bool = False
) -> _Function:
    """The function that gives the gradients of the inputs at `grad_position`."""
    positions = grad_position if isinstance(grad_position, tuple) else (grad_position,)
    if any(type(position) is not int for position in positions):
        raise TypeError(
            f"grad: 'grad_position' is {grad_position!r}; expected an int or a tuple of ints."
        )
    if any(position < 0 for position in positions):
        raise ValueError(f"grad: 'grad_position' is {grad_position}; expected none below zero.")
    return functools.partial(_call, _Gradient(sens_param, positions), fn)


def _vjp(function: _Function, inputs: tuple[Any, ...], v: Any) -> tuple[Any, Any]:
    recording = _autodiff.record(function, inputs, {})
    return recording.result, _one_or_all(recording.gradients(_tensors(recording.args), v))


def _jvp(function: _Function, inputs: tuple[Any, ...], v: Any) -> tuple[Any, Any]:
    """The way back is linear in the outputs' gradients, so its own way back leads forward."""
    forward = _autodiff.record(function, inputs, {})
    outputs, outline = _tree.tensors_in(forward.result)

    def pull_back(*seeds: Tensor) -> tuple[Tensor, ...]:
        return forward.gradients(_tensors(forward.args), _tree.put_together(outline, iter(seeds)))

    backward = _autodiff.record(pull_back, [y.fill(1) for y in outputs], {})
    tangents = backward.gradients(backward.args, _as_tuple(v))
    return forward.result, _tree.put_together(outline, iter(tangents))


def _as_tuple(inputs: Any) -> tuple[Any, ...]:
    return tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)


def vjp(fn: _Function, inputs: Any, v: Any) -> tuple[Any, Any]:
    """The outputs, and the inputs' gradients if the outputs' are `v`."""
    return _call(_vjp, fn, _as_tuple(inputs), v)  # type: ignore[no-any-return]


def jvp(fn: _Function, inputs: Any, v: Any) -> tuple[Any, Any]:
    """The outputs, and how fast they change as the inputs move along `v`."""
    return _call(_jvp, fn, _as_tuple(inputs), v)  # type: ignore[no-any-return]


def stop_gradient(value: Any) -> Any:
    """A tensor, or the tensors in tuples and lists, with no gradient flowing back through them."""
    return _tree.map_tensors(functools.partial(apply, "StopGradient"), value)
