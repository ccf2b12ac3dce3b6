"""Putting a parameter together from the ranks' slices of it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mindspore.common.tensor import Tensor
from mindspore.communication._collectives import all_reduce, blank
from mindspore.communication._world import world
from mindspore.parallel._layouts import Layout


def gathered(own: Tensor, layout: Layout) -> Tensor:
    """The whole, on every rank of the job. They all must call this."""
    if layout.stage is None and layout.tile_shape == layout.shape:
        return own
    whole, tile = blank(Tensor(np.empty(layout.shape, own.dtype.numpy))), layout.tile(world.rank)
    if tile is not None and all(layout.tile(rank) != tile for rank in range(world.rank)):
        whole[tile] = own
    return all_reduce(whole, world.ranks)


def merged(name: str, slices: Mapping[int, Tensor], message: Any) -> Tensor:
    """The whole, from the slices by rank and the layout that a strategy file has for them."""
    from mindspore.train import _strategy_file  # noqa: PLC0415 (protobuf is slow to import)

    first = next(iter(slices.values()))
    try:
        layout = _strategy_file.layout_of(message, first.shape)
    except ValueError as error:
        raise ValueError(f"The layout of {name!r} does not fit: {error}") from None
    tiles = [(layout.tile(rank) or (), x) for rank, x in slices.items()]
    found, pieces = {tuple(each.start for each in tile) for tile, _ in tiles}, layout.pieces
    if len(found) < math.prod(pieces) or any(x.shape != first.shape for x in slices.values()):
        raise ValueError(
            f"The slices of {name!r} have the shapes {[x.shape for x in slices.values()]}; "
            f"expected one shape, and a slice from each of {layout.ranks} ranks."
        )
    whole = np.empty(layout.shape, first.dtype.numpy)
    for tile, x in tiles:
        whole[tile] = x.asnumpy()
    return Tensor(whole)
