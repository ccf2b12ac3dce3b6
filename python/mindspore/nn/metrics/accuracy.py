"""The share of samples that are right."""

from typing import Any

from mindspore.nn.metrics.metric import Array, EvaluationBase, rearrange_inputs


class Accuracy(EvaluationBase):
    """The share of samples whose best score is their label's, or whose every label is right."""

    def clear(self) -> None:
        super().clear()
        self._correct_num = 0
        self._total_num = 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes scores and labels."""
        correct = self._correct(*self._samples(inputs))
        self._correct_num += int(correct.sum())
        self._total_num += correct.size

    def eval(self) -> float:
        return self._mean(self._correct_num, self._total_num)

    def _correct(self, scores: Array, labels: Array) -> Any:
        """A flag for each sample."""
        if self._type == "multilabel":
            return (scores == labels).all(axis=1)
        return scores.argmax(axis=1) == labels
