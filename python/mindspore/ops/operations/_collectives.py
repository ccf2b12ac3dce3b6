"""The operators between ranks. A rank's number in one is its position in the operator's group."""

from collections.abc import Sequence
from typing import Any

from mindspore.common import _autodiff
from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.communication import _collectives
from mindspore.communication._world import HCCL_WORLD_COMM_GROUP, Ranks, world
from mindspore.ops.primitive import Primitive

__all__ = [
    "AllGather",
    "AllReduce",
    "AlltoAll",
    "Broadcast",
    "NeighborExchange",
    "NeighborExchangeV2",
    "Receive",
    "ReduceOp",
    "ReduceScatter",
    "Send",
    "_VirtualDataset",
]

_WORLD = HCCL_WORLD_COMM_GROUP


class ReduceOp:
    """How a collective operator combines the ranks' values."""

    SUM = "sum"
    MAX = "max"
    MIN = "min"
    PROD = "prod"


class _Collective(Primitive):
    def __init__(self, group: str, **attributes: tuple[Any, Any]) -> None:
        """Each attribute comes with the type that it must have."""
        super().__init__(type(self).__name__)
        self.attrs["fusion"] = 0
        for name, (value, kind) in (attributes | {"group": (group, str)}).items():
            self.attrs[name] = self._typed(name, value, kind)

    def _typed(self, name: str, value: Any, kind: Any) -> Any:
        if not isinstance(value, kind) or isinstance(value, bool):
            expected = getattr(kind, "__name__", kind)
            raise TypeError(f"{self.name}: {name!r} is {value!r}; expected {expected}.")
        return value

    def _require(self, name: str, value: Any, holds: bool, expected: str) -> None:
        if not holds:
            raise ValueError(f"{self.name}: {name!r} is {value!r}; expected {expected}.")

    def _tensor(self, x: Any) -> Tensor:
        return self._typed("input_x", x, Tensor)  # type: ignore[no-any-return]

    def _tensors(self, given: Any) -> list[Tensor]:
        return list(map(self._tensor, self._typed("input_x", given, tuple | list)))

    def _shape(self, name: str, shape: Any) -> tuple[int, ...]:
        extents = tuple(self._typed(name, n, int) for n in self._typed(name, shape, tuple | list))
        self._require(name, shape, min(extents, default=0) >= 0, "no negative extent")
        return extents

    @property
    def _members(self) -> Ranks:
        return world.own_group(self.name, self.group)

    @property
    def rank(self) -> int:
        return self._members.index(world.rank)

    @property
    def rank_size(self) -> int:
        return len(self._members)

    def _peer(self, name: str, position: Any) -> int:
        size = self.rank_size
        self._require(
            name, position, self._typed(name, position, int) in range(size), f"0 to {size - 1}"
        )
        return self._members[position]  # type: ignore[no-any-return]


class _Folding(_Collective):
    def __init__(self, op: str = ReduceOp.SUM, group: str = _WORLD) -> None:
        super().__init__(group, op=(op, str))
        self._require("op", op, op in ("sum", "max", "min", "prod"), "one of ReduceOp's")


class AllReduce(_Folding):
    """Gives every rank the fold of all their inputs."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return _collectives.all_reduce(self._tensor(input_x), self._members, self.op)


class ReduceScatter(_Folding):
    """Gives each rank its own block of the rows that AllReduce would give."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return _collectives.reduce_scatter(self._tensor(input_x), self._members, self.op)


class AllGather(_Collective):
    """Gives every rank all their inputs, joined along dimension 0."""

    def __init__(self, group: str = _WORLD) -> None:
        super().__init__(group)

    def __call__(self, input_x: Tensor) -> Tensor:
        return _collectives.all_gather(self._tensor(input_x), self._members)


class Broadcast(_Collective):
    """Gives every rank the tuple of tensors that `root_rank` has."""

    def __init__(self, root_rank: int, group: str = _WORLD) -> None:
        super().__init__(group, root_rank=(root_rank, int))

    def __call__(self, input_x: Sequence[Tensor]) -> tuple[Tensor, ...]:
        root = self._peer("root_rank", self.root_rank)
        return tuple(_collectives.broadcast(x, self._members, root) for x in self._tensors(input_x))


class AlltoAll(_Collective):
    """Sends rank i the i-th block along `split_dim`, and joins those that come along another."""

    def __init__(
        self, split_count: int, split_dim: int, concat_dim: int, group: str = _WORLD
    ) -> None:
        dims = {"split_dim": (split_dim, int), "concat_dim": (concat_dim, int)}
        super().__init__(group, split_count=(split_count, int), **dims)

    def __call__(self, input_x: Tensor) -> Tensor:
        count, size = self.split_count, self.rank_size
        self._require("split_count", count, count == size, f"{size}, the size of the group")
        x, dims = self._tensor(input_x), (self.split_dim, self.concat_dim)
        if not all(-x.ndim <= each < x.ndim for each in dims):
            raise IndexError(
                f"{self.name}: 'split_dim' and 'concat_dim' are {dims}; expected axes of the shape "
                f"{x.shape}."
            )
        return _collectives.all_to_all(x, self._members, *dims)


class Send(_Collective):
    """Sends its input to a rank whose next Receive from this one has the same tag, and returns it.

    The input's gradient is the one that the result of that Receive has.
    """

    def __init__(
        self, sr_tag: int, dest_rank: int, group: str = _WORLD, group_back: str = _WORLD
    ) -> None:
        super().__init__(group, sr_tag=(sr_tag, int), dest_rank=(dest_rank, int))

    def __call__(self, input_x: Tensor) -> Any:
        peer = self._peer("dest_rank", self.dest_rank)

        def send(x: Tensor) -> Tensor:
            _collectives.exchange([(peer, x)], [], x.dtype, self.sr_tag)
            return x

        def pullback(x: Tensor, *_: Tensor) -> list[Tensor]:
            return _collectives.exchange([], [(peer, x.shape)], x.dtype, self.sr_tag)

        return _autodiff.with_pullback(send, (self._tensor(input_x),), pullback, self.name)


class Receive(_Collective):
    """Gives what a Send sent. Its gradient goes back when that of its optional input is taken."""

    def __init__(
        self,
        sr_tag: int,
        src_rank: int,
        shape: Sequence[int],
        dtype: mstype.Type,
        group: str = _WORLD,
        group_back: str = _WORLD,
    ) -> None:
        super().__init__(
            group, sr_tag=(sr_tag, int), src_rank=(src_rank, int), dtype=(dtype, mstype.Type)
        )
        self.attrs["shape"] = self._shape("shape", shape)

    def __call__(self, *inputs: Tensor) -> Any:
        peer = self._peer("src_rank", self.src_rank)

        def receive(*_: Tensor) -> Tensor:
            return _collectives.exchange([], [(peer, self.shape)], self.dtype, self.sr_tag)[0]

        def pullback(*values: Tensor) -> tuple[int, ...]:
            _collectives.exchange([(peer, values[-1])], [], self.dtype, self.sr_tag)
            return (0,) * len(inputs)

        return _autodiff.with_pullback(receive, inputs, pullback, self.name)


class _Neighbourly(_Collective):
    """As in MindSpore, its attributes are checked when it is called."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(_WORLD)
        self.attrs.update(attributes)

    def _listed(self, name: str) -> Any:
        return self._typed(name, self.attrs[name], tuple | list)


class NeighborExchange(_Neighbourly):
    """Sends each of a tuple of tensors to its rank, and returns a tuple of those that come."""

    def __init__(
        self,
        send_rank_ids: Sequence[int],
        recv_rank_ids: Sequence[int],
        recv_shapes: Sequence[Sequence[int]],
        send_shapes: Sequence[Sequence[int]],
        recv_type: mstype.Type,
        group: str = _WORLD,
    ) -> None:
        super().__init__(
            send_rank_ids=send_rank_ids,
            recv_rank_ids=recv_rank_ids,
            recv_shapes=recv_shapes,
            send_shapes=send_shapes,
            recv_type=recv_type,
            group=group,
        )

    def _parcels(self, way: str) -> list[tuple[int, tuple[int, ...]]]:
        """The rank and the shape of each."""
        name = f"{way}_shapes"
        ranks = [self._peer(f"{way}_rank_ids", each) for each in self._listed(f"{way}_rank_ids")]
        shapes = [self._shape(name, each) for each in self._listed(name)]
        self._require(name, shapes, len(shapes) == len(ranks), f"one for each of {ranks}")
        return list(zip(ranks, shapes, strict=True))

    def __call__(self, input_x: Sequence[Tensor] = ()) -> tuple[Tensor, ...]:
        dtype = self._typed("recv_type", self.recv_type, mstype.Type)
        sends, arriving, tensors = *map(self._parcels, ("send", "recv")), self._tensors(input_x)
        given, declared = [(x.dtype, x.shape) for x in tensors], [(dtype, s) for _, s in sends]
        self._require("input_x", given, given == declared, str(declared))
        leaving = [(rank, x) for (rank, _), x in zip(sends, tensors, strict=True)]
        return tuple(_collectives.exchange(leaving, arriving, dtype))


# Clockwise from the top: each neighbour's row and column, in a grid with this rank at (1, 1).
_AROUND = (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0)


class NeighborExchangeV2(_Neighbourly):
    """Surrounds each image with the borders of its neighbours'.

    The ranks are the eight neighbours, clockwise from the top, with -1 for none. The lengths are
    those of the top, bottom, left and right borders.
    """

    def __init__(
        self,
        send_rank_ids: Sequence[int],
        send_lens: Sequence[int],
        recv_rank_ids: Sequence[int],
        recv_lens: Sequence[int],
        data_format: str,
        group: str = _WORLD,
    ) -> None:
        super().__init__(
            send_rank_ids=send_rank_ids,
            send_lens=send_lens,
            recv_rank_ids=recv_rank_ids,
            recv_lens=recv_lens,
            data_format=data_format,
            group=group,
        )

    def _neighbours(self, name: str) -> dict[tuple[int, int], int]:
        ranks = self._listed(name)
        self._require(name, ranks, len(ranks) == len(_AROUND), "8 ranks")
        pairs = zip(_AROUND, ranks, strict=True)
        return {place: self._peer(name, rank) for place, rank in pairs if rank != -1}

    def _lengths(self, name: str) -> tuple[int, ...]:
        lengths = self._shape(name, self.attrs[name])
        self._require(name, lengths, len(lengths) == len("NSWE"), "4 lengths")
        return lengths

    def __call__(self, input_x: Tensor) -> Tensor:
        x = self._tensor(input_x)
        self._require("data_format", self.data_format, self.data_format == "NCHW", "'NCHW'")
        self._require("input_x.shape", x.shape, x.ndim == len("NCHW"), "rank 4")
        *channels, height, width = x.shape
        top, bottom, left, right = lens = self._lengths("send_lens")
        fits = max(top, bottom) <= height and max(left, right) <= width
        self._require("send_lens", lens, fits, f"borders of an image of {height} by {width}")
        rows = slice(top), slice(None), slice(height - bottom, None)
        columns = slice(left), slice(None), slice(width - right, None)
        targets, sources = self._neighbours("send_rank_ids"), self._neighbours("recv_rank_ids")
        leaving = [(rank, x[..., rows[i], columns[j]]) for (i, j), rank in targets.items()]

        top, bottom, left, right = self._lengths("recv_lens")
        has_sides = all({(i, 1), (1, j)} <= {(1, 1), *sources} for i, j in sources)
        self._require("recv_rank_ids", self.recv_rank_ids, has_sides, "both sides of each corner")
        heights = top * ((0, 1) in sources), height, bottom * ((2, 1) in sources)
        widths = left * ((1, 0) in sources), width, right * ((1, 2) in sources)
        shapes = {(i, j): (*channels, heights[i], widths[j]) for i, j in _AROUND}
        # Two borders from one rank come in the order in which it sends them.
        places = [(2 - i, 2 - j) for i, j in _AROUND if (2 - i, 2 - j) in sources]
        arrived = _collectives.exchange(leaving, [(sources[p], shapes[p]) for p in places], x.dtype)
        grid = {place: apply("Zeros", shape, x.dtype) for place, shape in shapes.items()}
        grid |= {(1, 1): x, **dict(zip(places, arrived, strict=True))}
        bands = [apply("Concat", [grid[i, j] for j in range(3)], axis=3) for i in range(3)]
        return apply("Concat", bands, axis=2)


class _VirtualDataset(Primitive):
    """Returns its inputs. MindSpore marks those of a partitioned network with it."""

    def __init__(self) -> None:
        super().__init__("_VirtualDataset")

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        return inputs
