"""Strategies for the inputs and the results of a whole cell."""

from collections.abc import Callable, Sequence
from typing import Any

from mindspore.common.tensor import Tensor
from mindspore.parallel._auto_parallel_context import is_strategy


class Boundaries:
    """Each tensor passes through an operator that does nothing, and that has its strategy."""

    def __init__(self, subject: str, in_strategy: Any, out_strategy: Any) -> None:
        self._subject = subject
        self._strategies = {"in_strategy": in_strategy, "out_strategy": out_strategy}
        for name, given in self._strategies.items():
            if not (isinstance(given, tuple) and is_strategy(tuple(filter(None, given)))):
                raise TypeError(
                    f"{subject}: {name!r} is {given!r}; expected a tuple of Nones and of tuples "
                    "of ints."
                )

    def _cut(self, name: str, values: Sequence[Any]) -> tuple[Any, ...]:
        from mindspore.ops import Identity  # noqa: PLC0415 (the operators import cells)

        strategy = self._strategies[name]
        if len(strategy) != len(values):
            raise ValueError(
                f"{self._subject}: {name!r} is {strategy}; expected {len(values)} entries."
            )
        return tuple(
            Identity().shard((pieces,) if pieces else ())(x) if isinstance(x, Tensor) else x
            for pieces, x in zip(strategy, values, strict=True)
        )

    def call(self, forward: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        result = forward(*self._cut("in_strategy", args), **kwargs)
        if isinstance(result, tuple):
            return self._cut("out_strategy", result)
        return self._cut("out_strategy", [result])[0]
