"""One layer of an encoder, and one of a decoder."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.nn.transformer._attention import MultiHeadAttention
from mindspore.nn.transformer._configs import (
    MoEConfig,
    OpParallelConfig,
    default_dpmp_config,
    default_moe_config,
    pieces,
)
from mindspore.nn.transformer._experts import MoE
from mindspore.nn.transformer._layers import FeedForward, _LayerNorm
from mindspore.nn.transformer._settings import Settings, require_floats, require_shape
from mindspore.ops import operations as P  # noqa: N812


class _Block(Layer):
    """Each part reads a normalised copy of the stream, and its result is added to the stream, or
    with `post_layernorm_residual` to that copy. Subclasses in programs use these attributes.
    """

    def __init__(self, arguments: dict[str, Any], length: str, has_memory: bool) -> None:
        super().__init__()
        given = Settings(self, arguments)
        dp, _ = pieces(given)
        self.batch_size, self.hidden_size = given["batch_size"], given["hidden_size"]
        self.seq_length, self.use_past = given[length], given["use_past"]
        self.post_layernorm_residual = given["post_layernorm_residual"]
        self.use_moe = (
            self._check.instance("moe_config", given["moe_config"], MoEConfig).expert_num > 1
        )
        self.dtype = mstype.float16

        def norm() -> _LayerNorm:
            layer = _LayerNorm((self.hidden_size,)).shard(((dp, 1),))
            return layer.to_float(given["layernorm_compute_type"])

        def attention(keys: int) -> MultiHeadAttention:
            return given.make(
                MultiHeadAttention, src_seq_length=self.seq_length, tgt_seq_length=keys
            )

        self.layernorm1, self.layernorm2 = norm(), norm()
        self.attention = attention(self.seq_length)
        if has_memory:
            self.cross_attention = attention(given["src_seq_length"])
            self.cross_attention_layernorm = norm()
        given["dropout_rate"] = given["hidden_dropout_rate"]
        self.output = given.make(MoE) if self.use_moe else given.make(FeedForward)
        self.add, self.mul, self.assign = P.Add().shard(((dp, 1), (dp, 1))), P.Mul(), P.Assign()
        self.key_past: Any = None
        self.value_past: Any = None

    def _rows(self, name: str, x: Tensor) -> Any:
        require_floats(self.cls_name, **{name: x})
        return x.reshape(-1, x.shape[-1])

    def _with(self, part: Any, norm: _LayerNorm, x: Tensor) -> tuple[Tensor, Any]:
        """The stream after a part, and the part's second result."""
        normal = self.cast(norm(x), self.dtype)
        change, other = part(normal)
        return self.add(normal if self.post_layernorm_residual else x, change), other

    def _finish(self, x: Tensor, shape: tuple[int, ...], present: Any) -> tuple[Any, ...]:
        feed = self.output if self.use_moe else lambda rows: (self.output(rows), None)
        x, loss = self._with(feed, self.layernorm2, x)
        return (x.reshape(shape), present, loss) if self.use_moe else (x.reshape(shape), present)


class TransformerEncoderLayer(_Block):
    """Self-attention, then a feed-forward layer or experts.

    It returns the stream, the keys and values, and any loss of the experts. With `use_past` it
    keeps those keys and values in parameters, which a false `init_reset` first empties.
    """

    def __init__(
        self,
        batch_size: int,
        hidden_size: int,
        ffn_hidden_size: int,
        num_heads: int,
        seq_length: int,
        attention_dropout_rate: float = 0.1,
        hidden_dropout_rate: float = 0.1,
        post_layernorm_residual: bool = False,
        layernorm_compute_type: mstype.Type = mstype.float32,
        softmax_compute_type: mstype.Type = mstype.float32,
        param_init_type: mstype.Type = mstype.float32,
        hidden_act: Any = "gelu",
        use_past: bool = False,
        moe_config: MoEConfig = default_moe_config,
        parallel_config: OpParallelConfig = default_dpmp_config,
    ) -> None:
        super().__init__(locals(), "seq_length", has_memory=False)
        if use_past:
            size = hidden_size // num_heads
            self.key_past, self.value_past = (
                Parameter(P.Zeros()((batch_size, num_heads, *last), self.dtype), None, False)
                for last in ((size, seq_length), (seq_length, size))
            )

    def construct(
        self, x: Tensor, input_mask: Tensor, init_reset: Any = True, batch_valid_length: Any = None
    ) -> tuple[Any, ...]:
        past = self.key_past, self.value_past
        if self.use_past:
            require_shape(self.cls_name, (1,), init_reset=init_reset)
            past = self.key_past * init_reset, self.value_past * init_reset
        rows, present = self._with(
            lambda y: self.attention(y, y, y, input_mask, *past, batch_valid_length),
            self.layernorm1,
            self._rows("x", x),
        )
        if self.use_past:
            self.assign(self.key_past, present[0])
            self.assign(self.value_past, present[1])
        return self._finish(rows, x.shape, present)


class TransformerDecoderLayer(_Block):
    """An encoder's layer that, after its self-attention, attends to any `encoder_output`."""

    def __init__(
        self,
        hidden_size: int,
        ffn_hidden_size: int,
        num_heads: int,
        batch_size: int,
        src_seq_length: int,
        tgt_seq_length: int,
        attention_dropout_rate: float = 0.1,
        hidden_dropout_rate: float = 0.1,
        post_layernorm_residual: bool = False,
        use_past: bool = False,
        layernorm_compute_type: mstype.Type = mstype.float32,
        softmax_compute_type: mstype.Type = mstype.float32,
        param_init_type: mstype.Type = mstype.float32,
        hidden_act: Any = "gelu",
        moe_config: MoEConfig = default_moe_config,
        parallel_config: OpParallelConfig = default_dpmp_config,
    ) -> None:
        super().__init__(locals(), "tgt_seq_length", has_memory=True)
        self._check.that("use_past", use_past, not use_past, "False, since a decoder has no cache")
        self.src_seq_length, self.tgt_seq_length = src_seq_length, tgt_seq_length

    def construct(
        self,
        hidden_stats: Tensor,
        decoder_mask: Tensor,
        encoder_output: Tensor | None = None,
        memory_mask: Tensor | None = None,
        init_reset: Any = True,
        batch_valid_length: Any = None,
    ) -> tuple[Any, ...]:
        rows, present = self._with(
            lambda y: self.attention(y, y, y, decoder_mask, None, None, batch_valid_length),
            self.layernorm1,
            self._rows("hidden_stats", hidden_stats),
        )
        if encoder_output is not None:
            rows, memory = self._with(
                lambda y: self.cross_attention(y, encoder_output, encoder_output, memory_mask),
                self.cross_attention_layernorm,
                rows,
            )
            present += memory
        return self._finish(rows, hidden_stats.shape, present)
