"""Where a tensor lies among the ranks, and parameters of which a rank holds only its slice."""

import contextlib
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from mindspore.common._operators import apply
from mindspore.common._recipes import Recipe, blocks_of
from mindspore.common.dtype import Type
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor

_Axis = tuple[int, int]


class Layout(NamedTuple):
    """A tensor of `shape` over stages of `ranks` ranks. Without a `stage`, each stage has it.

    `cuts` has the `(size, stride)` of some axes for each dimension. A rank's position on one is
    `rank // stride % size`, and its piece of the dimension is its row-major position on them all.
    """

    shape: tuple[int, ...]
    cuts: tuple[tuple[_Axis, ...], ...]
    stage: int | None
    ranks: int

    @classmethod
    def of(cls, spread: Sequence[Any], ranks: int) -> "Layout":
        """From a shape, cuts and a stage, as a plan or a JSON file has them."""
        shape, cuts, stage = spread
        return cls(tuple(shape), tuple(tuple(map(tuple, axes)) for axes in cuts), stage, ranks)

    @classmethod
    def on_device_matrix(
        cls, shape: Sequence[int], matrix: Sequence[int], *tensor_maps: Sequence[int]
    ) -> "Layout":
        """From MindSpore's terms. Each further map cuts the pieces again."""
        axes = [(size, math.prod(matrix[i + 1 :])) for i, size in enumerate(matrix)][::-1]
        cuts = [[axes[each[d]] for each in tensor_maps if each[d] >= 0] for d in range(len(shape))]
        return cls.of((shape, cuts, None), math.prod(matrix))

    def as_a_tile(self) -> "Layout":
        """That of a tensor whose tiles have this one's shape."""
        return self._replace(shape=tuple(map(operator.mul, self.shape, self.pieces)))

    @property
    def pieces(self) -> tuple[int, ...]:
        return tuple(math.prod(size for size, _ in axes) for axes in self.cuts)

    @property
    def tile_shape(self) -> tuple[int, ...]:
        return tuple(extent // count for extent, count in zip(self.shape, self.pieces, strict=True))

    @property
    def tile_size(self) -> int:
        return math.prod(self.tile_shape)

    def contains(self, other: "Layout") -> bool:
        """Whether every rank holds what it would hold under `other`."""
        first = (other.stage or 0) * self.ranks
        return self.stage in (None, other.stage) and all(
            held.start <= wanted.start and wanted.stop <= held.stop
            for rank in range(first, first + self.ranks if self.cuts != other.cuts else first)
            for held, wanted in zip(self.tile(rank) or (), other.tile(rank) or (), strict=True)
        )

    def tile(self, rank: int) -> tuple[slice, ...] | None:
        """The subscript of what `rank` holds, or None if it is in another stage."""
        if self.stage not in (None, rank // self.ranks):
            return None
        subscript = []
        for axes, extent in zip(self.cuts, self.tile_shape, strict=True):
            piece = 0
            for size, stride in axes:
                piece = piece * size + rank // stride % size
            subscript.append(slice(piece * extent, (piece + 1) * extent))
        return tuple(subscript)

    def as_device_matrix(self) -> tuple[list[int], list[Any]]:
        """MindSpore's matrix and tensor map. A dimension that several axes cut has a list."""
        used = sorted((axis for axes in self.cuts for axis in axes), key=lambda axis: -axis[1])
        matrix: list[_Axis] = []
        period = self.ranks
        for size, stride in (*used, (1, 1)):
            matrix += [(period // (size * stride), size * stride), (size, stride)]
            period = stride
        matrix = [axis for axis in matrix if axis[0] > 1] or [(1, 1)]
        maps = [[matrix[::-1].index(axis) for axis in axes] or [-1] for axes in self.cuts]
        return [size for size, _ in matrix], [each if each[1:] else each[0] for each in maps]


def stand_in(dtype: Type, shape: Sequence[int]) -> Tensor:
    """A tensor for its type's sake. It takes no memory."""
    return Tensor._of(Recipe(lambda _random, _block: 0, tuple(shape), dtype).deferred())


def held_layout(parameter: Parameter) -> Layout | None:
    """That of a parameter which is one rank's slice. In another stage's, it has no elements."""
    layout: Layout | None = vars(parameter).get("_layout")
    return layout if layout and parameter.shape in (layout.tile_shape, (0,)) else None


def copy_overlap(
    source: NDArray[Any], at: Sequence[slice], target: NDArray[Any], to: Sequence[slice]
) -> None:
    """The arrays are the parts `at` and `to` of one tensor."""
    bounds = [(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(at, to, strict=True)]

    def within(part: Sequence[slice]) -> tuple[slice, ...]:
        pairs = zip(bounds, part, strict=True)
        return tuple(slice(start - x.start, stop - x.start) for (start, stop), x in pairs)

    if all(start < stop for start, stop in bounds):
        target[within(to)] = source[within(at)]


def _blocks(whole: Tensor) -> Iterator[Tensor]:
    if whole._is_deferred:
        return map(Tensor, whole._recipe.blocks())
    return (whole[rows] for rows, _ in blocks_of(whole.shape))


def hold_slice(
    parameter: Parameter, layout: Layout, rank: int, share: Callable[[Tensor], Tensor]
) -> None:
    """Drops all of a whole parameter but what `rank` holds. One that is deferred is never made.

    Each block of its rows goes through `share`, which may give another rank's.
    """
    tile = layout.tile(rank)
    own = apply("Zeros", (0,) if tile is None else layout.tile_shape, parameter.dtype)
    blocks = map(share, _blocks(parameter))
    others = [slice(0, extent) for extent in layout.shape[1:]]
    for (rows, _), block in zip(blocks_of(layout.shape), blocks, strict=True):
        if tile is not None:
            copy_overlap(block.asnumpy(), [rows, *others] if tile else (), own.asnumpy(), tile)
    parameter._rebind(own)
    vars(parameter)["_layout"] = layout


@contextlib.contextmanager
def as_if_whole(parameters: Iterable[Parameter]) -> Iterator[dict[int, Layout]]:
    """Gives the slices among them their whole shapes, for a trace. Yields their layouts by `id`."""
    held = [(each, each.copy(), layout) for each in parameters if (layout := held_layout(each))]
    try:
        for parameter, _, layout in held:
            parameter._rebind(stand_in(parameter.dtype, layout.shape))
        yield {id(parameter): layout for parameter, _, layout in held}
    finally:
        for parameter, own, _ in held:
            parameter._rebind(own)
