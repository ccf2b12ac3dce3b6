"""The base of the operators that draw random numbers."""

from typing import Any

from mindspore.common._generators import first_key, generator_from, shared
from mindspore.common._tracing import current_trace
from mindspore.common.tensor import Tensor
from mindspore.ops.primitive import RegisteredPrimitive


class RandomPrimitive(RegisteredPrimitive):
    """Supplies the input `generator`: the global one, or its own if it has a seed above 0.

    As in MindSpore, `seed` counts only where `seed2` is 0.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._generators: dict[tuple[int, ...], Tensor] = {}
        # One that `construct` makes starts afresh at each call, though a trace makes it only once.
        self._is_temporary = current_trace() is not None
        names = [each.name for each in self._definition.inputs]
        self._seed_position = names.index("seed") if "seed" in names else None

    def _seeds(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[int, ...]:
        if self._seed_position is None:
            get = self.attrs.get
            return get("seed2") or get("seed", 0), get("Seed0", 0), get("Seed1", 0)
        seed = kwargs.get("seed", (*args[self._seed_position :], 0)[0])
        return (seed if isinstance(seed, int) else 0,)

    def _generator(self, seeds: tuple[int, ...]) -> Tensor:
        if max(seeds) <= 0:
            return shared[0]
        if seeds not in self._generators:
            key = first_key(*seeds)
            self._generators[seeds] = key if self._is_temporary else generator_from(key)
        return self._generators[seeds]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return super().__call__(
            *args, **kwargs, generator=self._generator(self._seeds(args, kwargs))
        )

    def _set_strategy(self, in_strategy: Any, out_strategy: Any = None) -> None:
        super()._set_strategy(in_strategy and (*in_strategy, ()), out_strategy)
