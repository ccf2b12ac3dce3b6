"""What this process knows of its job."""

import enum
import functools
import hashlib
import itertools
from typing import TYPE_CHECKING, Any

from mindspore.parallel._auto_parallel_context import ParallelMode, settings
from porcini import _caller

if TYPE_CHECKING:
    from porcini._mpi import Link

HCCL_WORLD_COMM_GROUP = "hccl_world_group"
NCCL_WORLD_COMM_GROUP = "nccl_world_group"

Ranks = tuple[int, ...]


class Backend(str, enum.Enum):
    """The names that `init` takes. The device alone decides what carries the messages."""

    HCCL = "hccl"
    NCCL = "nccl"
    MCCL = "mccl"

    @property
    def world_group(self) -> str:
        return f"{self.value}_world_group"


class GlobalComm:
    """The state that `init` sets."""

    BACKEND = Backend.HCCL
    WORLD_COMM_GROUP = HCCL_WORLD_COMM_GROUP
    INITED = False
    CHECK_ENVS = True


class World:
    """Without a `link`, this process stands for the `global_rank` of `device_num` equal ranks."""

    def __init__(self) -> None:
        self.link: Link | None = None
        self.groups: dict[str, Ranks] = {}
        # The ranks on this host.
        self.neighbours: Ranks = ()

    @property
    def rank(self) -> int:
        return self.link.rank if self.link else int(settings.get("global_rank"))

    @property
    def ranks(self) -> Ranks:
        return tuple(range(self.link.size if self.link else settings.get("device_num")))

    def is_whole(self, group: str) -> bool:
        return any(group == backend.world_group for backend in Backend)

    def members(self, subject: str, group: Any) -> Ranks:
        """Those of the group of that name."""
        if not isinstance(group, str):
            raise TypeError(f"{subject}: 'group' is {group!r}; expected a str.")
        if self.is_whole(group):
            return self.ranks
        if group not in self.groups:
            raise RuntimeError(f"{subject}: 'group' is {group!r}; expected one of create_group's.")
        return self.groups[group]

    def own_group(self, subject: str, group: Any) -> Ranks:
        """The same, for one that must have this rank."""
        members = self.members(subject, group)
        if self.rank not in members:
            raise RuntimeError(
                f"{subject}: the group {group!r} has the ranks {list(members)}; expected one that "
                f"has rank {self.rank}."
            )
        return members

    def check_settings(self) -> None:
        """In a parallel mode, they must describe the job that is running."""
        if self.link is None or settings.get("parallel_mode") == ParallelMode.STAND_ALONE:
            return
        if settings.get("device_num") != self.link.size:
            raise RuntimeError(
                f"'device_num' is {settings.get('device_num')} on rank {self.rank}; expected "
                f"{self.link.size} on every rank, since the job has that many."
            )

    def require_alike(self, calls: list[str]) -> None:
        """Every rank must have planned these operator calls. They all must call this."""
        if self.link is None:
            return
        digests = self.link.gather("a new plan", hashlib.sha256(repr(calls).encode()).digest())
        if len(set(digests)) > 1:
            other = next(rank for rank, digest in enumerate(digests) if digest != digests[0])
            plans = self.link.gather("a new plan", calls if self.rank in (0, other) else [])
            pairs = itertools.zip_longest(plans[0], plans[other], fillvalue="no more calls")
            first, second = next(pair for pair in pairs if pair[0] != pair[1])
            raise RuntimeError(
                f"The ranks disagree on the program: rank 0 has {first}, where rank {other} has "
                f"{second}."
            )


world = World()


@functools.cache
def warn_of_simulation() -> None:
    _caller.warn(
        "'device_num' is above 1, but this process is the only rank. Every rank is simulated here, "
        "each on the given input, and the call returns the output of 'global_rank'."
    )
