"""The steps that ranks take together, as functions of tensors, with their gradients."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from mindspore.common import _autodiff, _tracing
from mindspore.common import dtype as mstype
from mindspore.common._operators import apply, apply_all
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.communication._world import Ranks, warn_of_simulation, world
from mindspore.parallel._auto_parallel_context import settings

if TYPE_CHECKING:
    from mindspore.nn.cell import Cell

_Shapes = Sequence[tuple[int, tuple[int, ...]]]


@functools.cache
def _anchor() -> Parameter:
    return Parameter(Tensor(False), "anchor", requires_grad=False)


def _step(
    name: str, x: Tensor, group: Ranks, pullback: Callable[..., Tensor], **attributes: Any
) -> Tensor:
    """`pullback` gets the input, the result, and the result's gradient."""
    world.check_settings()
    simulates = world.link is None and len(group) > 1
    if simulates:
        warn_of_simulation()
    attributes.update(group=group, rank=world.rank, simulates=simulates)

    def forward(x: Tensor) -> Tensor:
        y, receipt = apply_all(f"ops.{name}", x, _anchor(), **attributes)
        _tracing.on_each_call(lambda _: None, receipt)
        return y

    return _autodiff.with_pullback(forward, (x,), pullback, name)  # type: ignore[no-any-return]


def _through_fold(op: str, x: Tensor, y: Tensor, dy: Tensor, spread: Callable[..., Any]) -> Any:
    if op == "prod":
        return spread(dy * y) / x
    return spread(dy) if op == "sum" else spread(dy) * (x == y)


def all_reduce(x: Tensor, group: Ranks, op: str = "sum") -> Tensor:
    def pullback(x: Tensor, y: Tensor, dy: Tensor) -> Any:
        return _through_fold(op, x, y, dy, lambda terms: all_reduce(terms, group))

    return _step("AllReduce", x, group, pullback, op=op)


def all_gather(x: Tensor, group: Ranks) -> Tensor:
    return _step("AllGather", x, group, lambda _x, _y, dy: reduce_scatter(dy, group))


def reduce_scatter(x: Tensor, group: Ranks, op: str = "sum") -> Tensor:
    def pullback(x: Tensor, y: Tensor, dy: Tensor) -> Any:
        whole = y if op == "sum" else all_gather(y, group)
        return _through_fold(op, x, whole, all_gather(dy, group), lambda same: same)

    return _step("ReduceScatter", x, group, pullback, op=op)


def all_to_all(x: Tensor, group: Ranks, split_dim: int, concat_dim: int) -> Tensor:
    def pullback(_x: Tensor, _y: Tensor, dy: Tensor) -> Tensor:
        return all_to_all(dy, group, concat_dim, split_dim)

    return _step("AlltoAll", x, group, pullback, split_dim=split_dim, concat_dim=concat_dim)


def blank(x: Tensor) -> Tensor:
    """What adds nothing to any element, not even to a negative zero."""
    return x.fill(-0.0 if x.dtype in mstype.float_type else 0)


def broadcast(x: Tensor, group: Ranks, root: int) -> Tensor:
    """The `x` of the rank `root`. As in MindSpore, each rank's gradient stays its own."""

    def forward(x: Tensor) -> Tensor:
        if world.link is None:
            return x.copy()
        return all_reduce(x if world.rank == root else blank(x), group)

    return _autodiff.with_pullback(forward, (x,), lambda _x, _y, dy: dy, "Broadcast")  # type: ignore[no-any-return]


def joined(tensors: Iterable[Tensor]) -> Tensor:
    """One vector of all their elements."""
    vectors = [x.reshape(-1) for x in tensors]
    return vectors[0] if len(vectors) == 1 else apply("Concat", vectors)


def parted(vector: Tensor, shapes: Iterable[Sequence[int]]) -> list[Tensor]:
    """The way back."""
    parts, start = [], 0
    for shape in shapes:
        size = math.prod(shape)
        parts.append(vector[start : start + size].reshape(tuple(shape)))
        start += size
    return parts


def _exchange(x: Tensor, sends: Any, receives: Any, tag: int) -> Tensor:
    def pullback(_x: Tensor, _y: Tensor, dy: Tensor) -> Tensor:
        return _exchange(dy, receives, sends, tag)

    alone = (world.rank,)
    return _step("NeighborExchange", x, alone, pullback, sends=sends, receives=receives, tag=tag)


def exchange(
    leaving: Sequence[tuple[int, Tensor]], arriving: _Shapes, dtype: mstype.Type, tag: int = 0
) -> list[Tensor]:
    """Sends each tensor to its rank, and receives one of each shape from its rank."""
    sends = tuple((rank, x.size) for rank, x in leaving if x.size)
    sizes = ((rank, math.prod(shape)) for rank, shape in arriving)
    x = joined(x for _, x in leaving) if leaving else apply("Zeros", (0,), dtype)
    y = _exchange(x, sends, tuple(each for each in sizes if each[1]), tag)
    return parted(y, (shape for _, shape in arriving))


def broadcast_parameters(cell: "Cell") -> None:
    """What `parameter_broadcast` asks for, before a cell's first training step."""
    is_due = settings.get("parameter_broadcast") and not cell.parameter_broadcast_done
    if is_due and world.link is not None and not (cell._is_sharded() or _tracing.is_observed()):
        share_parameters((cell.parameters_broadcast_dict() or {}).values())
        cell.parameter_broadcast_done = True


def share_parameters(parameters: Iterable[Parameter]) -> None:
    """Gives them the values that they have on rank 0."""
    for parameter in parameters:
        parameter.set_data(broadcast(parameter, world.ranks, 0))
