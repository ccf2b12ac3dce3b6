"""The handle of MindSpore's cache server."""

import dataclasses


@dataclasses.dataclass
class DatasetCache:
    """It has no effect: a pipeline gives the same rows, and computes them in every epoch."""

    session_id: int
    size: int = 0
    spilling: bool = False
    hostname: str | None = None
    port: int | None = None
    num_connections: int | None = None
    prefetch_size: int | None = None
