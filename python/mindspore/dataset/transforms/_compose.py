"""Transforms made of other transforms or functions."""

import abc
from collections.abc import Callable, Sequence
from typing import Any

from mindspore.dataset._checks import Check
from mindspore.dataset._random import generator
from mindspore.dataset._rows import as_tuple
from mindspore.dataset.transforms._base import Transform, is_built_in

_Functions = Sequence[Callable[..., Any]]


class _Composite(Transform):
    def __init__(self, transforms: _Functions) -> None:
        self.transforms = Check(self).functions("transforms", transforms)
        self.built_in = all(map(is_built_in, self.transforms))

    @abc.abstractmethod
    def _steps(self) -> _Functions:
        """Those to apply to the next row."""

    def _run(self, values: tuple[Any, ...]) -> tuple[Any, ...]:
        for step in self._steps():
            values = as_tuple(step(*values))
        return values

    def __call__(self, *values: Any) -> Any:
        results = self._run(values)
        return results[0] if len(results) == 1 else results


class Compose(_Composite):
    """Each transform in turn."""

    def _steps(self) -> _Functions:
        return self.transforms


class RandomApply(_Composite):
    """With probability `prob` each transform in turn, and otherwise none."""

    def __init__(self, transforms: _Functions, prob: float = 0.5) -> None:
        super().__init__(transforms)
        self.prob = Check(self).number("prob", prob, 0, 1)

    def _steps(self) -> _Functions:
        return self.transforms if generator().random() < self.prob else []


class RandomChoice(_Composite):
    """One of the transforms."""

    def _steps(self) -> _Functions:
        return [generator().choice(self.transforms)]


class RandomOrder(_Composite):
    """All the transforms, in random order."""

    def _steps(self) -> _Functions:
        return generator().sample(self.transforms, len(self.transforms))
