"""The ranks of a job, and groups of them."""

from mindspore._unimplemented import also_as_submodules
from mindspore.communication._world import (
    HCCL_WORLD_COMM_GROUP as HCCL_WORLD_COMM_GROUP,
    NCCL_WORLD_COMM_GROUP as NCCL_WORLD_COMM_GROUP,
    Backend as Backend,
    GlobalComm as GlobalComm,
)
from mindspore.communication.management import (
    create_group as create_group,
    destroy_group as destroy_group,
    get_group_rank_from_world_rank as get_group_rank_from_world_rank,
    get_group_size as get_group_size,
    get_local_rank as get_local_rank,
    get_local_rank_size as get_local_rank_size,
    get_rank as get_rank,
    get_world_rank_from_group_rank as get_world_rank_from_group_rank,
    init as init,
    release as release,
)

also_as_submodules(__name__, "_comm_helper")
