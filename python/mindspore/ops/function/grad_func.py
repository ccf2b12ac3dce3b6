"""Functions of functions: values with their gradients, and mapping over an axis."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from mindspore.common import _autodiff, _tree
from mindspore.common._checks import axis_of, integer, require, require_type
from mindspore.common._operators import apply, as_tensor
from mindspore.ops.composite import _gradients, jvp, stop_gradient

_Function = Callable[..., Any]


def _with_frozen_aux(function: _Function, /, *args: Any, **kwargs: Any) -> Any:
    outputs = function(*args, **kwargs)
    has_aux = isinstance(outputs, tuple | list) and len(outputs) > 1
    require("has_aux", has_aux, "several outputs", outputs=outputs)
    return outputs[0], *stop_gradient(outputs[1:])


@dataclasses.dataclass(frozen=True)
class _ValueAndGradient:
    """What to differentiate by. Equal ones share a compiled graph."""

    positions: tuple[int, ...]
    weights: _tree.Outline
    has_aux: bool

    def __call__(self, function: _Function, /, *args: Any, **kwargs: Any) -> Any:
        fits = all(0 <= position < len(args) for position in self.positions)
        require("grad", fits, f"positions in [0, {len(args)})", grad_position=self.positions)
        function = functools.partial(_with_frozen_aux, function) if self.has_aux else function
        recording = _autodiff.record(function, args, kwargs)
        inputs = tuple(recording.args[position] for position in self.positions)
        weights = _tree.put_together(self.weights, iter(()))
        wanted = [inputs[0] if len(inputs) == 1 else inputs] if inputs else []
        wanted += [] if weights is None else [weights]
        sources, outline = _tree.tensors_in(tuple(wanted) if wanted[1:] else wanted[0])
        return recording.result, _tree.put_together(outline, iter(recording.gradients(sources)))


def value_and_grad(
    fn: _Function, grad_position: Any = 0, weights: Any = None, has_aux: bool = False
) -> _Function:
    """The function that gives the outputs of `fn`, and their gradients.

    Those are of the inputs at `grad_position`, or of `weights`, or a pair of both. With `has_aux`,
    only the first output counts.
    """
    wanted = grad_position not in (None, ()) or weights is not None
    require("grad", wanted, "either", grad_position=grad_position, weights=weights)
    listed = grad_position if isinstance(grad_position, tuple | None) else (grad_position,)
    positions = tuple(integer("grad", "grad_position", each) for each in listed or ())
    weights = tuple(weights) if isinstance(weights, tuple | list) else weights
    through = _ValueAndGradient(positions, _tree.take_apart(weights, [], lambda _: False), has_aux)
    return functools.partial(_gradients._call, through, fn)


def grad(
    fn: _Function,
    grad_position: Any = 0,
    weights: Any = None,
    has_aux: bool = False,
    sens_param: bool = False,
) -> _Function:
    """As `value_and_grad`, but for the gradients alone, and then with `has_aux` the other outputs.

    With `sens_param`, which is third in 1.7, the last argument is the output's gradient.
    """
    weights, sens_param = (None, weights) if isinstance(weights, bool) else (weights, sens_param)
    if weights is None and not has_aux and grad_position is not None:
        return _gradients.grad(fn, grad_position, sens_param)
    require("grad", not sens_param, "it without 'weights' or 'has_aux'", sens_param=sens_param)
    both = value_and_grad(fn, grad_position, weights, has_aux)

    def gradients(*args: Any, **kwargs: Any) -> Any:
        outputs, found = both(*args, **kwargs)
        return (found, outputs[1:]) if has_aux else found

    return gradients


def linearize(fn: _Function, inputs: Any) -> tuple[Any, _Function]:
    """The outputs, and the function that gives how fast they change along a direction."""
    return fn(*_gradients._as_tuple(inputs)), lambda v: jvp(fn, inputs, v)[1]


def _with_axes(function: Callable[..., Any], axes: Any, *trees: Any) -> Any:
    """`function(axis, *leaves)` through like trees. An axis serves all that is beneath it."""
    if not isinstance(trees[0], tuple | list):
        require_type("vmap", int | None, "an int or None", axes=axes)
        return function(axes, *trees)
    listed = axes if isinstance(axes, tuple | list) else [axes] * len(trees[0])
    require("vmap", len(listed) == len(trees[0]), f"{len(trees[0])} entries", axes=axes)
    return tuple(_with_axes(function, *each) for each in zip(listed, *trees, strict=True))


def _entry(index: int, axis: int | None, x: Any) -> Any:
    return x if axis is None else x[(slice(None),) * (axis % x.ndim) + (index,)].copy()


def _stacked(axis: int | None, *results: Any) -> Any:
    return results[0] if axis is None else apply("Stack", [*map(as_tensor, results)], axis=axis)


def vmap(fn: _Function, in_axes: Any = 0, out_axes: Any = 0) -> _Function:
    """The function that calls `fn` once for each entry of `in_axes`, and stacks the results."""

    def mapped(*args: Any) -> Any:
        extents: set[int] = set()

        def measure(axis: int | None, x: Any) -> None:
            if axis is not None:
                extents.add(x.shape[axis_of("vmap", axis, x.ndim, "in_axes")])

        _with_axes(measure, in_axes, args)
        fits = len(extents) == 1 and 0 not in extents
        require("vmap", fits, "one extent, above 0", extents=sorted(extents))
        entries = (functools.partial(_entry, index) for index in range(extents.pop()))
        return _with_axes(_stacked, out_axes, *(fn(*_with_axes(f, in_axes, args)) for f in entries))

    return mapped
