"""Encoders, decoders, and the two together."""

import functools
from collections.abc import Callable
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.layer._base import Layer
from mindspore.nn.layer.container import CellList
from mindspore.nn.transformer._blocks import TransformerDecoderLayer, TransformerEncoderLayer
from mindspore.nn.transformer._configs import (
    MoEConfig,
    TransformerOpParallelConfig,
    default_moe_config,
    default_transformer_config,
    pieces,
)
from mindspore.nn.transformer._settings import Settings
from mindspore.ops import operations as P  # noqa: N812


def _place(
    network: Cell,
    layer_id: int,
    offset: int,
    parallel_config: TransformerOpParallelConfig,
    layers: int,
    total: int | None = None,
) -> None:
    """The default `lambda_func`: equal runs of blocks for the stages, and the rest for the last."""
    layers, stages, index = total or layers, parallel_config.pipeline_stage, layer_id + offset
    if layers < stages:
        raise ValueError(
            f"Transformer: got {layers} layers; expected one for each of {stages} stages."
        )
    network.pipeline_stage = min(index // (layers // stages), stages - 1)
    network.set_comm_fusion(
        index // max(layers // parallel_config.gradient_aggregation_group, 1) + 1
    )
    if getattr(parallel_config.recompute, "recompute", parallel_config.recompute):
        network.recompute()


class _Stack(Layer):
    """`lambda_func(block, layer_id, offset, parallel_config, layers)` places each of its blocks."""

    def __init__(self, arguments: dict[str, Any], kind: Callable[..., Cell]) -> None:
        super().__init__()
        given = Settings(self, arguments)
        pieces(given, TransformerOpParallelConfig)
        self.num_layers, config = given["num_layers"], given["parallel_config"]
        blocks = [given.make(kind) for _ in range(self.num_layers)]
        for index, block in enumerate(blocks):
            (given["lambda_func"] or _place)(
                block,
                layer_id=index,
                layers=self.num_layers,
                offset=given["offset"],
                parallel_config=config,
            )
        self.blocks = CellList(blocks)
        self.use_moe = blocks[0].use_moe

    def _through_blocks(self, x: Tensor, *others: Any) -> tuple[Any, ...]:
        results = []
        for block in self.blocks:
            x, *rest = block(x, *others)
            results.append(rest)
        presents, *losses = zip(*results, strict=True)
        return x, presents, *map(sum, losses)


class TransformerEncoder(_Stack):
    """Encoder layers. It returns the stream, the keys and values of each, and any experts' loss."""

    def __init__(
        self,
        batch_size: int,
        num_layers: int,
        hidden_size: int,
        ffn_hidden_size: int,
        seq_length: int,
        num_heads: int,
        attention_dropout_rate: float = 0.1,
        hidden_dropout_rate: float = 0.1,
        hidden_act: Any = "gelu",
        post_layernorm_residual: bool = False,
        layernorm_compute_type: mstype.Type = mstype.float32,
        softmax_compute_type: mstype.Type = mstype.float32,
        param_init_type: mstype.Type = mstype.float32,
        lambda_func: Callable[..., None] | None = None,
        offset: int = 0,
        use_past: bool = False,
        moe_config: MoEConfig = default_moe_config,
        parallel_config: TransformerOpParallelConfig = default_transformer_config,
    ) -> None:
        super().__init__(locals(), TransformerEncoderLayer)

    def construct(
        self,
        hidden_states: Tensor,
        attention_mask: Tensor,
        init_reset: Any = True,
        batch_valid_length: Any = None,
    ) -> tuple[Any, ...]:
        return self._through_blocks(hidden_states, attention_mask, init_reset, batch_valid_length)


class TransformerDecoder(_Stack):
    """Decoder layers, with the results of an encoder."""

    def __init__(
        self,
        num_layers: int,
        batch_size: int,
        hidden_size: int,
        ffn_hidden_size: int,
        src_seq_length: int,
        tgt_seq_length: int,
        num_heads: int,
        attention_dropout_rate: float = 0.1,
        hidden_dropout_rate: float = 0.1,
        post_layernorm_residual: bool = False,
        layernorm_compute_type: mstype.Type = mstype.float32,
        softmax_compute_type: mstype.Type = mstype.float32,
        param_init_type: mstype.Type = mstype.float32,
        hidden_act: Any = "gelu",
        lambda_func: Callable[..., None] | None = None,
        use_past: bool = False,
        offset: int = 0,
        moe_config: MoEConfig = default_moe_config,
        parallel_config: TransformerOpParallelConfig = default_transformer_config,
    ) -> None:
        super().__init__(locals(), TransformerDecoderLayer)

    def construct(
        self,
        hidden_states: Tensor,
        attention_mask: Tensor,
        encoder_output: Tensor | None = None,
        memory_mask: Tensor | None = None,
        init_reset: Any = True,
        batch_valid_length: Any = None,
    ) -> tuple[Any, ...]:
        others = attention_mask, encoder_output, memory_mask, init_reset, batch_valid_length
        return self._through_blocks(hidden_states, *others)


class Transformer(Layer):
    """An encoder and, unless `decoder_layers` is 0, a decoder.

    It returns the last stream, the keys and values of each of the two, and any experts' loss.
    """

    def __init__(
        self,
        hidden_size: int,
        batch_size: int,
        ffn_hidden_size: int,
        src_seq_length: int,
        tgt_seq_length: int,
        encoder_layers: int = 3,
        decoder_layers: int = 3,
        num_heads: int = 2,
        attention_dropout_rate: float = 0.1,
        hidden_dropout_rate: float = 0.1,
        hidden_act: Any = "gelu",
        post_layernorm_residual: bool = False,
        layernorm_compute_type: mstype.Type = mstype.float32,
        softmax_compute_type: mstype.Type = mstype.float32,
        param_init_type: mstype.Type = mstype.float32,
        lambda_func: Callable[..., None] | None = None,
        use_past: bool = False,
        moe_config: MoEConfig = default_moe_config,
        parallel_config: TransformerOpParallelConfig = default_transformer_config,
    ) -> None:
        super().__init__()
        given = Settings(self, locals())
        total = encoder_layers + decoder_layers
        given["lambda_func"] = lambda_func or functools.partial(_place, total=total)
        self.encoder = given.make(
            TransformerEncoder, num_layers=encoder_layers, seq_length=src_seq_length
        )
        self.decoder = (
            given.make(TransformerDecoder, num_layers=decoder_layers, offset=encoder_layers)
            if decoder_layers
            else None
        )
        self.use_moe = self.encoder.use_moe

    def construct(
        self,
        encoder_inputs: Tensor,
        encoder_masks: Tensor,
        decoder_inputs: Tensor | None = None,
        decoder_masks: Tensor | None = None,
        memory_mask: Tensor | None = None,
        init_reset: Any = True,
        batch_valid_length: Any = None,
    ) -> tuple[Any, ...]:
        x, present, *loss = self.encoder(
            encoder_inputs, encoder_masks, init_reset, batch_valid_length
        )
        if self.decoder is None:
            return x, present, None, *loss
        x, decoded, *more = self.decoder(decoder_inputs, decoder_masks, x, memory_mask)
        return x, present, decoded, *map(P.Add(), loss, more)
