"""Communication between real ranks. Scripts import these names even when they run alone."""

from mindspore._unimplemented import also_as_submodules, unimplemented_names

HCCL_WORLD_COMM_GROUP = "hccl_world_group"
NCCL_WORLD_COMM_GROUP = "nccl_world_group"


class GlobalComm:
    """The state that `init` would set."""

    WORLD_COMM_GROUP = HCCL_WORLD_COMM_GROUP
    INITED = False
    CHECK_ENVS = True


__getattr__ = unimplemented_names(
    __name__,
    """create_group destroy_group get_group_rank_from_world_rank get_group_size get_local_rank
    get_local_rank_size get_rank get_world_rank_from_group_rank init release""",
)
also_as_submodules(__name__, "_comm_helper management")
