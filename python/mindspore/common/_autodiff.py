"""Recording calls, and pulling gradients back through them. Both modes do it the same way."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mindspore.common import _float_status, _tree
from mindspore.common._tracing import current_trace
from mindspore.common._tree import map_tensors, tensors_in
from mindspore.common.parameter import Parameter
from mindspore.common.sparse_tensor import Sparse
from mindspore.common.tensor import Tensor
from porcini import _core

if TYPE_CHECKING:
    from mindspore.nn.cell import Cell


def _or_zeros(gradients: Sequence[Tensor | None], values: Sequence[Tensor]) -> list[Tensor]:
    return [x.fill(0) if dx is None else dx for dx, x in zip(gradients, values, strict=True)]


def _fitted(gradient: Any, value: Tensor, subject: str) -> Tensor:
    if isinstance(gradient, Sparse):
        gradient = gradient.to_dense()
    if not isinstance(gradient, Tensor | int | float):
        raise TypeError(f"{subject} holds {gradient!r}; expected a Tensor or a number.")
    if not isinstance(gradient, Tensor) or (gradient.size == 1 and gradient.shape != value.shape):
        return value.fill(gradient.reshape(()) if isinstance(gradient, Tensor) else gradient)
    if gradient.shape != value.shape:
        raise ValueError(f"{subject} has shape {gradient.shape}; expected {value.shape}.")
    return gradient.astype(value.dtype, copy=False)


def matched(gradients: Any, values: Any, subject: str) -> list[Tensor]:
    """From a user's `gradients`, structured like `values`, one for each tensor and of its type."""
    is_sequence = isinstance(gradients, tuple | list)
    if isinstance(values, Tensor):
        return [
            _fitted(
                gradients[0] if is_sequence and len(gradients) == 1 else gradients, values, subject
            )
        ]
    if not tensors_in(values)[0]:
        return []
    if isinstance(values, Sparse):
        if type(gradients) is not type(values):
            raise TypeError(f"{subject} holds {gradients!r}; expected a {type(values).__name__}.")
        return matched(gradients.to_tuple(), values.to_tuple(), subject)
    if isinstance(values, dict) and isinstance(gradients, dict):
        return matched([gradients.get(key) for key in values], list(values.values()), subject)
    if isinstance(values, dict) or not is_sequence or len(gradients) != len(values):
        given = f"{len(gradients)} gradients" if is_sequence else f"a {type(gradients).__name__}"
        raise ValueError(
            f"{subject} is {given}; expected a {type(values).__name__} of {len(values)}."
        )
    return [
        each for pair in zip(gradients, values, strict=True) for each in matched(*pair, subject)
    ]


class Recording(NamedTuple):
    """A finished call that can be differentiated, any number of times."""

    tape: _core.Tape
    args: Sequence[Any]
    result: Any

    def gradients(self, sources: Sequence[Tensor | Sparse], sens: Any = None) -> tuple[Any, ...]:
        """Without `sens`, every output's gradient is ones. A sparse source has a sparse one."""
        outputs, _ = tensors_in(self.result)
        seeds = (
            [y.fill(1) for y in outputs]
            if sens is None
            else matched(sens, self.result, "The output's gradient")
        )
        dense = [x.values if isinstance(x, Sparse) else x for x in sources]
        found = tuple(_or_zeros(self.tape.gradients(outputs, seeds, dense), dense))
        _float_status.watch(found)
        pairs = zip(sources, found, strict=True)
        return tuple(x._with_values(dx) if isinstance(x, Sparse) else dx for x, dx in pairs)


class _Scope(threading.local):
    # Stands for the innermost call that is being recorded for its gradient.
    token: object | None = None


_scope = _Scope()


def _describe(args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Equal for two calls of a cell if a recording of one serves for the other."""
    tensors, outline = tensors_in((args, kwargs))
    return current_trace(), _scope.token, outline, [(id(x), x._version) for x in tensors]


class _LastCall:
    """What a cell keeps of its last call. Copies of the cell start without it."""

    def __init__(self, description: tuple[Any, ...], recording: Recording) -> None:
        self.description = description
        self.recording = recording

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


def _place_of_last_call(cell: Any) -> tuple[dict[Any, Any], Any]:
    """A table and a key. A trace has its own, since other threads may be tracing the same cell."""
    if (body := current_trace()) is not None:
        return body.last_calls, id(cell)
    return getattr(cell, "__dict__", {}), "_last_call"


def record(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any],
    by_inputs: bool = True,
) -> Recording:
    """Calls `function`, unless it is a cell that has just been recorded with these arguments.

    That recording cannot tell apart the gradients of one tensor given twice, if `by_inputs` asks.
    """
    table, key = _place_of_last_call(function)
    last = table.pop(key, None)
    tensors = [id(x) for x in args if by_inputs and isinstance(x, Tensor)]
    if (
        last is not None
        and last.description == _describe(args, kwargs)
        and len(set(tensors)) == len(tensors)
    ):
        return last.recording  # type: ignore[no-any-return]

    # Each argument becomes a variable of its own, even if it is given twice or captured too.
    own = [
        x.copy() if isinstance(x, Tensor | Sparse) and not isinstance(x, Parameter) else x
        for x in args
    ]
    tape = _core.Tape()
    outer, _scope.token = _scope.token, object()
    try:
        return Recording(tape, own, tape.record(lambda: function(*own, **kwargs)))
    finally:
        _scope.token = outer


def with_pullback(
    forward: Callable[..., Any], args: Sequence[Any], pullback: Callable[..., Any], subject: str
) -> Any:
    """`forward(*args)`, whose gradients are `pullback(*args, result, result's gradient)`."""
    if not _core.is_recording():
        return forward(*args)
    saved = map_tensors(Tensor.copy, tuple(args))
    result = _core.unrecorded(lambda: map_tensors(Tensor.copy, forward(*args)))
    outputs, outline = tensors_in(result)

    def backward(seeds: list[Tensor | None]) -> list[Tensor]:
        found = pullback(
            *saved, result, _tree.put_together(outline, iter(_or_zeros(seeds, outputs)))
        )
        return matched(
            (found,) if isinstance(found, Tensor) else found, saved, f"What {subject} returned"
        )

    inputs, _ = tensors_in(saved)
    _core.record_step(inputs, outputs, backward)
    return result


def recomputed(forgets: bool, forward: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A call of which, if `forgets`, tapes keep only the inputs and the result."""
    if not _core.is_recording():
        return forward(*args, **kwargs)
    result = _core.recomputed(forgets, lambda: forward(*args, **kwargs))
    return map_tensors(Tensor.copy, result)  # Whatever reads a copy keeps that.


def call_cell(
    cell: "Cell", forward: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    """Runs the cell's `forward`, and keeps a recording if one may be wanted."""
    body = current_trace()
    if body is not None:
        body.cells[id(cell)] = cell
    elif not cell.requires_grad or _core.is_recording():
        return forward(*args, **kwargs)

    description = _describe(args, kwargs)
    tape = _core.Tape()
    result = tape.record(lambda: forward(*args, **kwargs))
    table, key = _place_of_last_call(cell)
    table[key] = _LastCall(description, Recording(tape, args, result))
    return result


def with_bprop(cell: "Cell", forward: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Runs the cell's `forward`, whose gradient is its own `bprop`."""

    def pullback(*values: Any) -> Any:
        if cell.trainable_params():
            raise RuntimeError(
                f"{cell.cls_name} has a bprop and trainable parameters, which would get no "
                "gradient; expected them to be passed as inputs."
            )
        return cell.bprop(*values)

    forward = functools.partial(forward, **kwargs)
    return with_pullback(forward, args, pullback, f"{cell.cls_name}.bprop")


def with_hook(value: Any, hook: Callable[[Any], Any], subject: str) -> Any:
    """`value`, whose gradient passes through `hook`. If that returns None, it is kept."""

    def pullback(_value: Any, _result: Any, gradient: Any) -> tuple[Any]:
        changed = hook(gradient)
        return (gradient if changed is None else changed,)

    return with_pullback(lambda same: same, (value,), pullback, subject)
