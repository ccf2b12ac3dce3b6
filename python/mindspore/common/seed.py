"""The global random seed."""

import collections

import numpy as np

from mindspore.common._generators import shared

_requests: collections.Counter[tuple[str, int]] = collections.Counter()


def set_seed(seed: int) -> None:
    """Seeds the random operators, and NumPy's global generator, which initializers draw from."""
    if not isinstance(seed, int) or isinstance(seed, bool):
        raise TypeError(f"set_seed: 'seed' is {seed!r}; expected an int.")
    if seed not in range(2**32):
        raise ValueError(f"set_seed: 'seed' is {seed}; expected from 0 to 2**32 - 1.")
    np.random.seed(seed)
    shared.restart(seed)
    _requests.clear()


def get_seed() -> int | None:
    """What `set_seed` was last given."""
    return shared.global_seed


def _get_graph_seed(op_seed: int | None, kernel_name: str) -> tuple[int, int]:
    """Two seeds for a new operator, other ones each time. Zeros leave it to the global seed."""
    if not op_seed:
        return 0, 0
    _requests[kernel_name, op_seed] += 1
    overall = get_seed() or 0
    return overall, hash((overall, op_seed, _requests[kernel_name, op_seed])) % (2**31 - 1) + 1
