"""Where random transforms get their numbers, so that workers need not share a generator."""

import contextlib
import contextvars
import random
from collections.abc import Iterator

import numpy as np

_current: contextvars.ContextVar[random.Random] = contextvars.ContextVar("generator")


def generator() -> random.Random:
    """That of the work in hand. Outside a pipeline, one seeded from NumPy's global generator."""
    return _current.get(None) or random.Random(np.random.bytes(8))


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    token = _current.set(random.Random(seed))
    try:
        yield
    finally:
        _current.reset(token)


def seed_globals(seed: int) -> None:
    """Seeds the generators that users' own functions draw from."""
    random.seed(seed)
    np.random.seed(seed)
