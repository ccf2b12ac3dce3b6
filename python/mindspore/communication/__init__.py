"""The ranks of a job, and groups of them."""

from mindspore._unimplemented import also_as_submodules
from mindspore.communication._world import (
    HCCL_WORLD_COMM_GROUP,
    NCCL_WORLD_COMM_GROUP,
    Backend,
    GlobalComm,
)
from mindspore.communication.management import (
    create_group,
    destroy_group,
    get_group_rank_from_world_rank,
    get_group_size,
    get_local_rank,
    get_local_rank_size,
    get_rank,
    get_world_rank_from_group_rank,
    init,
    release,
)

also_as_submodules(__name__, "_comm_helper")
