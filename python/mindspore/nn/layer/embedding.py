"""Tables of vectors, looked up by index."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer, parameter
from mindspore.ops import operations as P  # noqa: N812

__all__ = ["Embedding"]


class Embedding(Layer):
    """Gives a trained vector for each index. The one at `padding_idx` starts as zeros.

    `use_one_hot` and `dtype` choose a method in MindSpore, and change nothing here.
    """

    _shown = ("vocab_size", "embedding_size", "padding_idx")

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Any = "normal",
        dtype: mstype.Type = mstype.float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        check = self._check
        self.vocab_size = check.count("vocab_size", vocab_size)
        self.embedding_size = check.count("embedding_size", embedding_size)
        self.use_one_hot = check.flag("use_one_hot", use_one_hot)
        self.dtype = check.instance("dtype", dtype, mstype.Type)
        self.padding_idx = padding_idx
        self.embedding_table = parameter(
            "embedding_table", embedding_table, vocab_size, embedding_size
        )
        if padding_idx is not None:
            inside = 0 <= check.integer("padding_idx", padding_idx) < vocab_size
            check.that("padding_idx", padding_idx, inside, f"from 0 to {vocab_size - 1}")
            self.embedding_table[padding_idx] = 0
        self.gather = P.Gather()

    def construct(self, ids: Tensor) -> Any:
        return self.gather(self.embedding_table, ids, 0)
