"""The private functions that programs import, mostly for training loops of their own."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.communication._world import world
from mindspore.parallel._auto_parallel_context import get_auto_parallel_context as _get
from mindspore.parallel._auto_parallel_context import is_partitioned, propagates
from mindspore.parallel._layouts import Layout

_get_device_num = partial(_get, "device_num")
_get_enable_parallel_optimizer = partial(_get, "enable_parallel_optimizer")
_get_full_batch = partial(_get, "full_batch")
_get_global_rank = partial(_get, "global_rank")
_get_gradients_mean = _get_mirror_mean = partial(_get, "gradients_mean")
_get_parallel_mode = partial(_get, "parallel_mode")
_get_parameter_broadcast = partial(_get, "parameter_broadcast")
_get_pipeline_stages = partial(_get, "pipeline_stages")
_is_in_auto_parallel_mode = is_partitioned
_is_sharding_propagation = propagates


def _reset_op_id() -> None:
    """Each plan numbers its operators from 0 already."""


def _get_stage_device_num() -> int:
    return int(_get_device_num() // _get_pipeline_stages())


def _need_to_full() -> bool:
    """Never: a partitioned cell takes its rank's own batch."""
    return False


def _to_full_shapes(shapes: Sequence[Sequence[int]], device_num: int) -> list[tuple[int, ...]]:
    """Those of the global batch."""
    return [(*(n * device_num for n in shape[:1]), *shape[1:]) for shape in shapes]


def _to_full_tensor(
    elem: Any, global_device_num: int, global_rank: int, scaling_sens: float | None = None
) -> tuple[Tensor, ...]:
    """Each of a rank's inputs in its place in a global batch of zeros, and then `scaling_sens`."""
    ranks = global_device_num // _get_pipeline_stages()
    batch = []
    for x in map(Tensor, elem if isinstance(elem, tuple | list) else [elem]):
        whole = apply("Zeros", (ranks, *x.shape), x.dtype)
        whole[global_rank % ranks] = x
        batch.append(whole.reshape(*_to_full_shapes([x.shape], ranks)))
    return (*batch, Tensor(scaling_sens, mstype.float32)) if scaling_sens else tuple(batch)


def _infer_rank_list(
    train_map: Mapping[str, Any], predict_map: Mapping[str, Any] | None = None
) -> dict[str, tuple[list[int], bool]]:
    """By parameter, the ranks whose checkpoints this one needs, and if one has just its slice.

    A layout begins with a device matrix and a tensor map.
    """

    def one_of_each(layout: Sequence[Any]) -> Layout:
        return Layout.on_device_matrix([1] * len(layout[1]), *layout[:2]).as_a_tile()

    found = {}
    for name, given in train_map.items():
        if predict_map and name not in predict_map:
            continue
        saved = one_of_each(given)
        holders = {str(saved.tile(rank)): rank for rank in reversed(range(saved.ranks))}
        wanted = one_of_each(predict_map[name]) if predict_map else None
        if wanted and wanted.pieces == saved.pieces:
            found[name] = [holders[str(wanted.tile(world.rank))]], True
        else:
            found[name] = sorted(holders.values()), False
    return found
