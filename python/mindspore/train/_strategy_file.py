"""The files that say how a plan cuts each parameter, and which ranks hold the same slices."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from mindspore.parallel._layouts import Layout
from mindspore.train._atomic import replacing
from mindspore.train.node_strategy_pb2 import ParallelGroupMap, ParallelStrategyMap

# A plan for evaluation must not take away what one for training said of the optimizer's state.
_saved_layouts: dict[Path, dict[str, Layout]] = {}


def _describe(message: Any, layout: Layout) -> None:
    """MindSpore has one axis for a dimension, and one more for the optimizer's cut of the first.

    A layout that needs others has them in further tensor maps, from the major to the minor.
    """
    size, step = 0, 0
    if layout.cuts and len(layout.cuts[0]) > 1:
        *first, (size, step) = layout.cuts[0]
        layout = layout._replace(cuts=(tuple(first), *layout.cuts[1:]))
    matrix, tensor_map = layout.as_device_matrix()
    message.dev_matrix.add(dim=matrix)
    axes = [each if isinstance(each, list) else [each] for each in tensor_map]
    for one_each in list(itertools.zip_longest(*axes, fillvalue=-1)) or [()]:
        message.tensor_map.add(dim=one_each)
    message.param_split_shape.add()
    message.indices_offset.add()
    message.field, message.opt_weight_shard_step, message.opt_weight_shard_size = 0, step, size


def _write(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as opened:
        opened.write(content.SerializeToString())


def save(
    file: str, layouts: Mapping[str, Layout], strategies: Mapping[str, Sequence[Sequence[int]]]
) -> None:
    path = Path(file).resolve()
    known = _saved_layouts[path] = _saved_layouts.get(path, {}) | dict(layouts)
    content = ParallelStrategyMap(current_stage=0)
    for name, strategy in strategies.items():
        inputs = [{"dim": pieces} for pieces in strategy]
        described = {"stage": 0, "parallel_strategy": inputs}
        content.parallel_strategy_item.add(node_name=name, parallel_strategys=described)
    for name, layout in known.items():
        _describe(content.parallel_layout_item.add(param_name=name).parallel_layouts, layout)
    _write(path, content)


def load(path: Path) -> dict[str, Any]:
    """The message of each parameter's layout."""
    try:
        items = ParallelStrategyMap.FromString(path.read_bytes()).parallel_layout_item
    except DecodeError as error:
        raise ValueError("it is damaged, or is not a strategy file.") from error
    if not items:
        raise ValueError("it has no layout; expected that of a parameter or more.")
    return {item.param_name: item.parallel_layouts for item in items}


def layout_of(message: Any, tile_shape: Sequence[int]) -> Layout:
    """That of a tensor whose slices have that shape. Raises a ValueError if it cannot be."""
    matrix = [size for each in message.dev_matrix[:1] for size in each.dim]
    maps = [list(each.dim) for each in message.tensor_map]
    if message.field or any(each.dim for each in message.param_split_shape):
        raise NotImplementedError("Merging slices that were cut by hand is not implemented.")
    if min(matrix, default=0) < 1 or any(
        len(each) != len(tile_shape) or not set(each) <= set(range(-1, len(matrix)))
        for each in maps
    ):
        raise ValueError(
            f"its device matrix is {matrix} and its tensor map {maps}; expected those of slices "
            f"of the shape {tuple(tile_shape)}."
        )
    layout = Layout.on_device_matrix(tile_shape, matrix, *maps)
    dealt = message.opt_weight_shard_size, message.opt_weight_shard_step
    if layout.cuts and min(dealt) > 0:
        layout = layout._replace(cuts=((*layout.cuts[0], dealt), *layout.cuts[1:]))
    return layout.as_a_tile()


def save_twins(file: str, ranks: Sequence[int]) -> None:
    """The group file, which names the ranks whose checkpoints can stand for this one's."""
    _write(Path(file), ParallelGroupMap(ckpt_restore_rank_list={"dim": ranks}))


def load_twins(path: Path) -> list[int]:
    try:
        ranks = list(ParallelGroupMap.FromString(path.read_bytes()).ckpt_restore_rank_list.dim)
    except DecodeError as error:
        raise ValueError("it is damaged, or is not a group file.") from error
    if not ranks:
        raise ValueError("it names no rank; expected one or more.")
    return ranks
