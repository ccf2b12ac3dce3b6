"""Putting a parameter together from the ranks' slices of it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.communication._collectives import all_reduce, blank
from mindspore.communication._world import world
from mindspore.parallel._layouts import Layout, copy_overlap, held_layout


def gathered(own: Any) -> Any:
    """The whole of a parameter that is a slice, for which all ranks must call. Or else `own`."""
    layout = held_layout(own) if isinstance(own, Parameter) else None
    if layout is None or (layout.stage is None and layout.tile_shape == layout.shape):
        return own
    whole, tile = blank(Tensor(np.empty(layout.shape, own.dtype.numpy))), layout.tile(world.rank)
    if tile is not None and all(layout.tile(rank) != tile for rank in range(world.rank)):
        whole[tile] = own
    return all_reduce(whole, world.ranks)


class _Mosaic:
    """A saved tensor, or this rank's part of it under `held`, from one slice after another."""

    def __init__(self, name: str, message: Any, first: Tensor, held: Layout | None = None) -> None:
        from mindspore.train import _strategy_file  # noqa: PLC0415 (protobuf is slow to import)

        try:
            self._saved = saved = _strategy_file.layout_of(message, first.shape)
        except ValueError as error:
            raise ValueError(f"The layout of {name!r} does not fit: {error}") from None
        self._name = name
        self._shapes: dict[int, tuple[int, ...]] = {}
        if held is None or held.shape != saved.shape:
            held = Layout(saved.shape, ((),) * first.ndim, None, 1)
        self._part = held.tile(world.rank)
        self._elements = np.empty(0 if self._part is None else held.tile_shape, first.dtype.numpy)

    def add(self, rank: int, x: Tensor) -> None:
        self._shapes[rank] = x.shape
        if self._part is not None and x.shape == self._saved.tile_shape:
            copy_overlap(x.asnumpy(), self._saved.tile(rank) or (), self._elements, self._part)

    def finish(self) -> Tensor:
        saved, shapes = self._saved, list(self._shapes.values())
        found = {str(saved.tile(rank)) for rank in self._shapes}
        if len(found) < math.prod(saved.pieces) or len(set(shapes)) > 1:
            raise ValueError(
                f"The slices of {self._name!r} have the shapes {shapes}; "
                f"expected one shape, and a slice from each of {saved.ranks} ranks."
            )
        return Tensor.from_numpy(self._elements)


def merged(slices: Sequence[Parameter], message: Any) -> Tensor:
    """The whole, from the slices by rank and the layout that a strategy file has for them."""
    mosaic = _Mosaic(slices[0].name, message, slices[0])
    for rank, x in enumerate(slices):
        mosaic.add(rank, x)
    return mosaic.finish()


def recut(
    files: Iterable[dict[str, Any]], strategy: Mapping[str, Any], parameters: Sequence[Parameter]
) -> dict[str, Any]:
    """The values of the ranks' `files`, cut as `parameters` are now. It empties each in turn."""
    held = {each.name: held_layout(each) for each in parameters}
    shapes = {each.name: (held[each.name] or each).shape for each in parameters}
    found: dict[str, Any] = {}
    for rank, values in enumerate(files):
        for name in list(values):
            x = values.pop(name)
            if name not in found:
                is_cut = name in strategy and x.shape != shapes.get(name)
                found[name] = _Mosaic(name, strategy[name], x, held.get(name)) if is_cut else x
            if isinstance(found[name], _Mosaic):
                found[name].add(rank, x)
    return {name: x.finish() if isinstance(x, _Mosaic) else x for name, x in found.items()}
