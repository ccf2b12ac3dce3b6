"""Joining a job, and asking about its ranks."""

import contextlib
import os
import socket
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mindspore import context
from mindspore.communication._world import (
    HCCL_WORLD_COMM_GROUP,
    Backend,
    GlobalComm,
    Ranks,
    world,
)
from mindspore.communication._world import NCCL_WORLD_COMM_GROUP as NCCL_WORLD_COMM_GROUP
from mindspore.parallel._auto_parallel_context import assume_job
from porcini import _caller, _core, _devices, _faults, _launch

if TYPE_CHECKING:
    from porcini._mpi import Link

_WORLD = HCCL_WORLD_COMM_GROUP

_faults.watch_before_init()


def init(backend_name: str | None = None) -> None:
    """Joins the job that a launcher started. Without one, this process is the only rank."""
    if not isinstance(backend_name, str | None):
        raise TypeError(f"init: 'backend_name' is {backend_name!r}; expected a str.")
    if backend_name is None:
        backend_name = "nccl" if context.get_context("device_target") == "GPU" else "hccl"
    if backend_name not in (names := [each.value for each in Backend]):
        raise RuntimeError(f"init: 'backend_name' is {backend_name!r}; expected one of {names}.")
    if world.link is None and (link := _launch.join()):
        _settle(link)
    GlobalComm.BACKEND = Backend(backend_name)
    GlobalComm.WORLD_COMM_GROUP = GlobalComm.BACKEND.world_group
    GlobalComm.INITED = True


def _settle(link: "Link") -> None:
    host, cores = socket.gethostname(), os.sched_getaffinity(0)
    places = link.gather("init()", (host, cores))
    world.link = link
    world.neighbours = tuple(rank for rank, place in enumerate(places) if place[0] == host)
    assume_job(link.rank, link.size)
    _core.link_hosts(link)
    if "OMP_NUM_THREADS" not in os.environ:
        rivals = sum(bool(places[rank][1] & cores) for rank in world.neighbours)
        _core.set_thread_count(max(min(_core.thread_count(), len(cores) // rivals), 1))
    _link_gpus(link, host)


def _link_gpus(link: "Link", host: str) -> None:
    count = 0 if context.get_context("device_target") == "CPU" else len(_devices.gpus().devices)
    if count and context.get_context("device_id") == 0:
        with contextlib.suppress(RuntimeError):  # It runs on GPU 0 already.
            context.set_context(device_id=world.neighbours.index(link.rank) % count)
    ordinal = context.get_context("device_id") if context.get_context("device_id") < count else 0
    card = host, os.environ.get("CUDA_VISIBLE_DEVICES"), ordinal
    problem = _core.nccl_problem() if count else "a rank has no GPU"
    cards, problems = zip(*link.gather("init()", (card, problem)), strict=True)
    problem = max(problems) or ("" if len(set(cards)) == link.size else "some ranks share a GPU")
    if not problem:
        _core.synchronize()  # That starts the GPU, after which 'device_id' cannot change.
        _core.link_gpus(ordinal, link.rank, link.size, link.share)
    elif count and link.rank == 0:
        _caller.warn(f"Collectives go through the host's memory, since {problem}.")


def release() -> None:
    """Leaves the job, once every rank does. The end of the program does the same."""
    if world.link is not None:
        world.link.close()
        _core.unlink()
        assume_job(0, 1)
    world.link = None
    world.groups.clear()
    GlobalComm.INITED = False


def _require_init(subject: str) -> None:
    if not GlobalComm.INITED:
        raise RuntimeError(f"{subject}: there is no job yet; expected a call of init() first.")


def _members(subject: str, group: Any) -> Ranks:
    _require_init(subject)
    return world.members(subject, group)


def _own_group(subject: str, group: Any) -> Ranks:
    _require_init(subject)
    return world.own_group(subject, group)


def _on_this_host(members: Ranks) -> list[int]:
    return [rank for rank in members if world.link is None or rank in world.neighbours]


def _check_rank(subject: str, name: str, rank: Any, among: Sequence[int]) -> None:
    if type(rank) is not int:
        raise TypeError(f"{subject}: {name!r} is {rank!r}; expected an int.")
    if rank not in among:
        raise ValueError(f"{subject}: {name!r} is {rank}; expected one of {list(among)}.")


def get_rank(group: str = _WORLD) -> int:
    """This rank's position in the group."""
    return _own_group("get_rank", group).index(world.rank)


def get_group_size(group: str = _WORLD) -> int:
    """How many ranks the group has."""
    return len(_members("get_group_size", group))


def get_local_rank(group: str = _WORLD) -> int:
    """This rank's position among the group's ranks on this host."""
    return _on_this_host(_own_group("get_local_rank", group)).index(world.rank)


def get_local_rank_size(group: str = _WORLD) -> int:
    """How many of the group's ranks are on this host."""
    return len(_on_this_host(_members("get_local_rank_size", group)))


def get_world_rank_from_group_rank(group: str, group_rank_id: int) -> int:
    """The rank at that position in the group."""
    subject = "get_world_rank_from_group_rank"
    members = _members(subject, group)
    _check_rank(subject, "group_rank_id", group_rank_id, range(len(members)))
    return members[group_rank_id]


def get_group_rank_from_world_rank(world_rank_id: int, group: str) -> int:
    """That rank's position in the group."""
    subject = "get_group_rank_from_world_rank"
    members = _members(subject, group)
    _check_rank(subject, "world_rank_id", world_rank_id, members)
    return members.index(world_rank_id)


def create_group(group: str, rank_ids: Sequence[int]) -> None:
    """Names some ranks, in the order of their positions. Only those need to call it."""
    _require_init("create_group")
    if not isinstance(group, str):
        raise TypeError(f"create_group: 'group' is {group!r}; expected a str.")
    if not isinstance(rank_ids, list | tuple):
        raise TypeError(f"create_group: 'rank_ids' is {rank_ids!r}; expected a list.")
    for rank in rank_ids:
        _check_rank("create_group", "an item of rank_ids", rank, range(len(world.ranks)))
    if not rank_ids or len(set(rank_ids)) < len(rank_ids):
        raise ValueError(f"create_group: 'rank_ids' is {rank_ids}; expected distinct ranks.")
    members = tuple(rank_ids)
    known = world.ranks if world.is_whole(group) else world.groups.setdefault(group, members)
    if known != members:
        raise ValueError(
            f"create_group: {group!r} has the ranks {list(known)}; expected a new name."
        )


def destroy_group(group: str) -> None:
    """Forgets a group that `create_group` made."""
    _members("destroy_group", group)
    if world.is_whole(group):
        raise ValueError(f"destroy_group: 'group' is {group!r}; expected one of create_group's.")
    del world.groups[group]
