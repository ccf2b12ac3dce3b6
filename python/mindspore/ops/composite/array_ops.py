"""Functions that repeat and mask."""

from mindspore.common._checks import integer, require, require_dtype, require_tensors
from mindspore.common._methods.selection import INDEX_TYPES
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor


def repeat_elements(x: Tensor, rep: int, axis: int = 0) -> Tensor:
    """Each entry of `axis`, `rep` times over."""
    require_tensors("repeat_elements", x=x)
    require("repeat_elements", integer("repeat_elements", "rep", rep) > 0, "1 or more", rep=rep)
    return x.repeat(rep, integer("repeat_elements", "axis", axis))


def sequence_mask(lengths: Tensor, maxlen: int | None = None) -> Tensor:
    """A new last axis, true before each length. Its extent is `maxlen`, or the greatest length."""
    require_dtype("sequence_mask", INDEX_TYPES, "integers", lengths=lengths)
    require("sequence_mask", lengths.ndim > 0, "rank 1 or more", lengths=lengths)
    if maxlen is None:
        maxlen = int(lengths.max())
    else:
        positive = integer("sequence_mask", "maxlen", maxlen) > 0
        require("sequence_mask", positive, "1 or more", maxlen=maxlen)
    return apply("SequenceMask", lengths, maxlen)
