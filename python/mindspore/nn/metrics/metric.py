"""The bases of the metrics."""

import abc
import functools
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check

Array = NDArray[Any]
_Self = TypeVar("_Self", bound="Metric")


def rearrange_inputs(func: Callable[..., None]) -> Callable[..., None]:
    """Makes an `update` method take the inputs that `set_indexes` chose."""

    @functools.wraps(func)
    def update(self: "Metric", *inputs: Any) -> None:
        indexes = self.indexes or range(len(inputs))
        if not all(-len(inputs) <= index < len(inputs) for index in indexes):
            raise IndexError(
                f"{type(self).__name__}: 'indexes' is {indexes}; "
                f"expected positions among the {len(inputs)} inputs."
            )
        return func(self, *(inputs[index] for index in indexes))

    return update


class Metric(abc.ABC):
    """A figure over many batches. A subclass defines `clear`, `update` and `eval`."""

    _indexes: list[int] | None = None

    @abc.abstractmethod
    def clear(self) -> None:
        """Forgets every batch."""

    @abc.abstractmethod
    def update(self, *inputs: Any) -> None:
        """Takes in one batch."""

    @abc.abstractmethod
    def eval(self) -> Any:
        """The figure for the batches since `clear`."""

    def __call__(self, *inputs: Any) -> Any:
        """The figure for this batch alone."""
        self.clear()
        self.update(*inputs)
        return self.eval()

    @property
    def indexes(self) -> list[int] | None:
        return self._indexes

    def set_indexes(self: _Self, indexes: list[int]) -> _Self:
        """Has `update` use only the inputs at these positions, in this order."""
        if not (isinstance(indexes, list) and all(isinstance(index, int) for index in indexes)):
            raise ValueError(self._complaint("'indexes'", indexes, "a list of ints"))
        self._indexes = indexes
        return self

    @property
    def _check(self) -> Check:
        return Check(type(self).__name__)

    def _complaint(self, what: str, given: Any, expected: str) -> str:
        return f"{type(self).__name__}: {what} is {reprlib.repr(given)}; expected {expected}."

    def _convert_data(self, data: Any) -> Array:
        if not isinstance(data, Tensor | np.ndarray | list):
            raise TypeError(self._complaint("an input", data, "a Tensor, an array or a list"))
        return data.asnumpy() if isinstance(data, Tensor) else np.asarray(data)

    def _arrays(self, inputs: Sequence[Any], *roles: str) -> list[Array]:
        """The inputs of `update`, of which there must be one for each role."""
        if len(inputs) != len(roles):
            expected = f"{len(roles)}: {' and '.join(roles)}"
            raise ValueError(self._complaint("the number of inputs", len(inputs), expected))
        return list(map(self._convert_data, inputs))

    def _require_samples(self, count: int) -> None:
        if not count:
            raise RuntimeError(self._complaint("the number of samples", 0, "an update before eval"))

    def _mean(self, total: float, count: int) -> float:
        self._require_samples(count)
        return float(total / count)


class EvaluationBase(Metric):
    """A metric of scores whose axis 1 runs over the classes. Every other axis runs over samples.

    For "classification" a label is a class's number, or one-hot. For "multilabel" both the scores
    and the labels are 0 or 1.
    """

    def __init__(self, eval_type: str = "classification") -> None:
        if eval_type not in ("classification", "multilabel"):
            expected = "'classification' or 'multilabel'"
            raise TypeError(self._complaint("'eval_type'", eval_type, expected))
        self._type = eval_type
        self.clear()

    def clear(self) -> None:
        self._class_num = 0

    def _samples(self, inputs: Sequence[Any]) -> tuple[Array, Array]:
        """The scores as a row for each sample, and the labels as a number or a row for each."""
        scores, labels = self._arrays(inputs, "scores", "labels")
        self._note_classes(scores)
        if self._type == "classification":
            return _rows(scores), self._class_numbers(labels, scores.shape)
        if labels.shape != scores.shape:
            raise ValueError(self._complaint("the labels' shape", labels.shape, f"{scores.shape}"))
        for values in scores, labels:
            if (strays := values[~_is_bit(values)]).size:
                raise ValueError(self._complaint("a multilabel value", strays.item(0), "0 or 1"))
        return _rows(scores), _rows(labels)

    def _note_classes(self, scores: Array) -> None:
        classes = scores.shape[1] if scores.ndim > 1 else 0
        if not classes or self._class_num not in (0, classes):
            expected = f"{self._class_num or 'the'} classes along axis 1"
            raise ValueError(self._complaint("the scores' shape", scores.shape, expected))
        self._class_num = classes

    def _class_numbers(self, labels: Array, scores_shape: tuple[int, ...]) -> Array:
        batch, _, *rest = scores_shape
        if labels.shape == scores_shape and _is_one_hot(labels):
            labels = labels.argmax(axis=1)
        if labels.shape not in ((batch, *rest), (batch, 1, *rest)):
            expected = f"{(batch, *rest)}, or {scores_shape} if they are one-hot"
            raise ValueError(self._complaint("the labels' shape", labels.shape, expected))
        return labels.ravel()


def _rows(values: Array) -> Array:
    return np.moveaxis(values, 1, -1).reshape(-1, values.shape[1])


def _is_bit(values: Array) -> Array:
    return np.isin(values, (0, 1))


def _is_one_hot(labels: Array) -> bool:
    return bool(_is_bit(labels).all() and (labels.sum(axis=1) == 1).all())
