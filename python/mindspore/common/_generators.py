"""The states that random operators draw from.

A generator is one uint64, a key that each draw hashes and moves on. It is a Parameter, so a graph
reads it anew at each call, and gives the numbers that eager mode gives.
"""

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor


def first_key(*seeds: int) -> Tensor:
    """A key that depends on `seeds` alone. Without any, it comes from the system's entropy."""
    entropy = [len(seeds), *(seed % 2**64 for seed in seeds)] if seeds else None
    key = np.random.SeedSequence(entropy).generate_state(1, np.uint64)
    return Tensor(key.reshape(()), mstype.uint64)


def generator_from(key: Tensor) -> Parameter:
    return Parameter(key, "generator", requires_grad=False)


class SharedGenerators:
    """One generator for all the draws that name the same seed, and one, 0, for those with none."""

    def __init__(self) -> None:
        self.global_seed: int | None = None
        self._generators: dict[int, Parameter] = {}

    def _start(self, seed: int) -> Tensor:
        if self.global_seed is not None:
            return first_key(self.global_seed, seed, 0)
        return first_key(seed) if seed else first_key()

    def __getitem__(self, seed: int) -> Parameter:
        if seed not in self._generators:
            self._generators[seed] = generator_from(self._start(seed))
        return self._generators[seed]

    def restart(self, global_seed: int) -> None:
        """Each stays the same Parameter, since compiled graphs hold it."""
        self.global_seed = global_seed
        for seed, generator in self._generators.items():
            generator.assign_value(self._start(seed))


shared = SharedGenerators()
