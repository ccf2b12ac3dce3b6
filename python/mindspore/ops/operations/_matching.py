"""Operators that pick boxes, labels or classes. As in `_dynamic`, the data decides how many."""

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.common._checks import require, require_dtype, require_type
from mindspore.common._operators import apply, apply_all
from mindspore.common.tensor import Tensor
from mindspore.ops.operations._dynamic import NonZero
from mindspore.ops.operations._host import _HostPrimitive

__all__ = ["CTCGreedyDecoder", "ComputeAccidentalHits", "NonMaxSuppressionV3"]


class CTCGreedyDecoder(_HostPrimitive):
    """The likeliest class of each frame of the logits (T, N, C), less blanks, the last class.

    Gives a sparse (N, longest) tensor as its int64 indices, values and shape, and minus the sum of
    each sequence's chosen logits.
    """

    def __init__(self, merge_repeated: bool = True) -> None:
        super().__init__(merge_repeated=merge_repeated)
        require_type(self.name, bool, "a bool", merge_repeated=merge_repeated)

    def __call__(self, inputs: Tensor, sequence_length: Tensor) -> tuple[Tensor, ...]:
        emitted, places, classes, shape, score = apply_all(
            "CTCGreedyDecoder.padded", inputs, sequence_length, merge_repeated=self.merge_repeated
        )
        return places[emitted], classes[emitted], shape, score


class ComputeAccidentalHits(_HostPrimitive):
    """For each true class that was sampled: its row, the sample's place, and float32's least."""

    def __init__(self, num_true: int = 1) -> None:
        super().__init__(num_true=num_true)
        require_type(self.name, int, "an int", num_true=num_true)
        require(self.name, num_true > 0, "1 or more", num_true=num_true)

    def __call__(self, true_classes: Tensor, sampled_candidates: Tensor) -> tuple[Tensor, ...]:
        given = {"true_classes": true_classes, "sampled_candidates": sampled_candidates}
        require_dtype(self.name, (mstype.int32, mstype.int64), "Int32 or Int64", **given)
        fits = true_classes.shape[1:] == (self.num_true,) and sampled_candidates.ndim == 1
        require(self.name, fits, f"(N, {self.num_true}) and (M,)", **given)
        hits = NonZero(transpose=True)(true_classes[..., None] == sampled_candidates)
        rows, _, samples = hits.astype(true_classes.dtype)
        return rows, samples, apply("Fill", mstype.float32, rows.shape, float(np.finfo("f").min))


class NonMaxSuppressionV3(_HostPrimitive):
    """The int32 indices of the `boxes` (N, 4) that NMSWithMask would keep, by falling score.

    A box is any two opposite corners. Only scores above `score_threshold` count.
    """

    def __call__(
        self,
        boxes: Tensor,
        scores: Tensor,
        max_output_size: Tensor | int,
        iou_threshold: Tensor | float,
        score_threshold: Tensor | float,
    ) -> Tensor:
        ranked, kept = apply_all(
            "NonMaxSuppressionV3.padded",
            *(boxes, scores, max_output_size, iou_threshold, score_threshold),
        )
        return ranked[kept]
