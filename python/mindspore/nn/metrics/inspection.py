"""Figures that describe one batch, and so keep only the last."""

import itertools
from typing import Any

import numpy as np

from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.metrics.metric import Array, Metric, rearrange_inputs


class _OfLastBatch(Metric):
    _figure: Array | None = None

    def clear(self) -> None:
        self._figure = None

    def eval(self) -> Any:
        self._require_samples(self._figure is not None)
        return self._figure


class CosineSimilarity(_OfLastBatch):
    """The cosine or dot product of each row with each other. `reduction` is over the others."""

    def __init__(
        self, similarity: str = "cosine", reduction: str = "none", zero_diagonal: bool = True
    ) -> None:
        self.similarity = self._check.choice("similarity", similarity, "cosine", "dot")
        self.reduction = self._check.choice("reduction", reduction, "none", "sum", "mean")
        self.zero_diagonal = self._check.flag("zero_diagonal", zero_diagonal)

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        (rows,) = self._arrays(inputs, "rows")
        if self.similarity == "cosine":
            rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        table = rows @ rows.T
        if self.zero_diagonal:
            np.fill_diagonal(table, 0)
        self._figure = table if self.reduction == "none" else getattr(table, self.reduction)(-1)


class OcclusionSensitivity(_OfLastBatch):
    """How far a label's score falls when the box within `margin` of each point becomes `pad_val`.

    `update` takes the network, a batch of one image, and the label. `b_box` holds the first and the
    last point to try along each axis; a negative one stands for that end.
    """

    def __init__(
        self,
        pad_val: float = 0.0,
        margin: int = 2,
        n_batch: int = 128,
        b_box: list[int] | None = None,
    ) -> None:
        check = self._check
        self.pad_val, self.margin = (
            check.number("pad_val", pad_val),
            check.integer("margin", margin),
        )
        self.n_batch = check.count("n_batch", n_batch)
        self.b_box = None if b_box is None else check.instance("b_box", b_box, list)

    def _spans(self, shape: tuple[int, ...]) -> list[range]:
        box = self.b_box or [-1, -1] * len(shape)
        self._check.choice("len(b_box)", len(box), 2 * len(shape))
        spans = []
        for first, last, extent in zip(box[::2], box[1::2], shape, strict=True):
            spans.append(range(max(first, 0), extent if last < 0 else last + 1))
            self._check.that("b_box", box, bool(spans[-1]) and last < extent, f"a box in {shape}")
        return spans

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        self._check.choice("len(inputs)", len(inputs), 3)
        network = self._check.instance("model", inputs[0], Cell)
        image, label = self._arrays(inputs[1:], "image", "label")
        if not len(image) == label.size == 1:
            raise RuntimeError(self._complaint("the batch", len(image), "one image and one label"))
        spans, scores = self._spans(image.shape[1:]), []
        points = itertools.product(*spans)
        while batch := list(itertools.islice(points, self.n_batch)):
            images = np.repeat(image, len(batch), axis=0)
            for each, point in zip(images, batch, strict=True):
                box = tuple(slice(max(i - self.margin, 0), i + self.margin) for i in point)
                each[box] = self.pad_val
            scores.append(network(Tensor(images)).asnumpy()[:, label.item()])
        whole = network(Tensor(image)).asnumpy()[0, label.item()]
        self._figure = whole - np.concatenate(scores).reshape(list(map(len, spans))).squeeze()
