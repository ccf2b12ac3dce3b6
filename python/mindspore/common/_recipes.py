"""Elements that are made a block of rows at a time, so that no one need hold them all."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore.common import _numpy
from mindspore.common.dtype import Type
from porcini import _core

# From NumPy's generator, or one like it, and a shape: what to fill that shape with.
Draw = Callable[[Any, tuple[int, ...]], Any]

_BLOCK_ELEMENTS = 1 << 20


def blocks_of(shape: Sequence[int]) -> Iterator[tuple[Any, tuple[int, ...]]]:
    """The subscript and the shape of each, in order."""
    if not shape:
        yield ..., ()
        return
    step = max(_BLOCK_ELEMENTS // max(math.prod(shape[1:]), 1), 1)
    for start in range(0, shape[0], step):
        stop = min(start + step, shape[0])
        yield slice(start, stop), (stop - start, *shape[1:])


class Recipe:
    """What `draw` gives from NumPy's global generator as it is now, whenever that is needed.

    The generator moves on at once, and so later draws are those that they would be without this.
    """

    def __init__(self, draw: Draw, shape: tuple[int, ...], dtype: Type) -> None:
        self._draw, self._shape, self._dtype = draw, shape, dtype
        self._state = np.random.get_state()
        for _, block in blocks_of(shape):
            draw(np.random, block)

    def deferred(self) -> _core.Tensor:
        """A tensor that takes no memory until its elements are read."""
        return _core.Tensor(self._dtype.code, self._shape, self)

    def blocks(self) -> Iterator[NDArray[Any]]:
        random = np.random.RandomState(0)
        random.set_state(self._state)
        for _, shape in blocks_of(self._shape):
            block = np.empty(shape, self._dtype.numpy)
            block[...] = self._draw(random, shape)
            yield block

    def __call__(self) -> _core.Tensor:
        tensor = _core.Tensor(self._dtype.code, self._shape)
        for (rows, _), block in zip(blocks_of(self._shape), self.blocks(), strict=True):
            _numpy.view(tensor)[rows] = block
        return tensor
