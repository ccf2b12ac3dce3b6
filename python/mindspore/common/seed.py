"""The global random seed."""

import numpy as np

_seeds: dict[str, int] = {}


def set_seed(seed: int) -> None:
    """Seeds the initializers, and NumPy's global generator, which they draw from."""
    if not isinstance(seed, int) or isinstance(seed, bool):
        raise TypeError(f"set_seed: 'seed' is {seed!r}; expected an int.")
    if seed not in range(2**32):
        raise ValueError(f"set_seed: 'seed' is {seed}; expected from 0 to 2**32 - 1.")
    np.random.seed(seed)
    _seeds["global"] = seed


def get_seed() -> int | None:
    """What `set_seed` was last given."""
    return _seeds.get("global")
