"""Into how many pieces a transformer is cut, and how its tokens are dealt out to experts."""

from dataclasses import dataclass, field
from typing import Any

from mindspore import context
from mindspore.nn._hyperparameters import Check
from mindspore.nn.transformer._settings import Settings
from mindspore.parallel._auto_parallel_context import is_partitioned

# Settings that write through to the parallel context, with their names there.
_IN_CONTEXT = {"pipeline_stage": "pipeline_stages", "optimizer_shard": "enable_parallel_optimizer"}


class _Config:
    def __setattr__(self, name: str, value: Any) -> None:
        if not isinstance(value, _Config):
            Settings(self, {name: value})
        if name in _IN_CONTEXT:
            context.set_auto_parallel_context(**{_IN_CONTEXT[name]: value})
        super().__setattr__(name, value)


@dataclass(eq=False)
class OpParallelConfig(_Config):
    """The pieces of the batch, and those of the heads and of the hidden features."""

    data_parallel: int = 1
    model_parallel: int = 1

    @property
    def dp_mp_config(self) -> "OpParallelConfig":
        return OpParallelConfig(self.data_parallel, self.model_parallel)

    dpmp = dp_mp_config


@dataclass(eq=False)
class EmbeddingOpParallelConfig(OpParallelConfig):
    """With `vocab_emb_dp` the indices are cut by the batch, and else the table by its rows."""

    vocab_emb_dp: bool = True


@dataclass(eq=False)
class MoEParallelConfig(OpParallelConfig):
    """The experts are dealt out among each `expert_parallel` of the data-parallel ranks."""

    expert_parallel: int = 1


@dataclass(eq=False)
class TransformerRecomputeConfig(_Config):
    """Whether each block is recomputed for its gradient, and the options of `Cell.recompute`."""

    recompute: bool = False
    parallel_optimizer_comm_recompute: bool = False
    mp_comm_recompute: bool = True
    recompute_slice_activation: bool = False


@dataclass(eq=False)
class TransformerOpParallelConfig(MoEParallelConfig):
    """That of a whole model. `pipeline_stage` and `optimizer_shard` set the parallel context."""

    pipeline_stage: int = 1
    micro_batch_num: int = 1
    recompute: bool | TransformerRecomputeConfig = field(default_factory=TransformerRecomputeConfig)
    optimizer_shard: bool = False
    gradient_aggregation_group: int = 4
    vocab_emb_dp: bool = True

    @property
    def embedding_dp_mp_config(self) -> EmbeddingOpParallelConfig:
        return EmbeddingOpParallelConfig(self.data_parallel, self.model_parallel, self.vocab_emb_dp)

    @property
    def moe_parallel_config(self) -> MoEParallelConfig:
        return MoEParallelConfig(self.data_parallel, self.model_parallel, self.expert_parallel)


@dataclass(eq=False)
class MoEConfig(_Config):
    """Each token goes to `num_experts_chosen` experts, which have room for `capacity_factor` times
    an even share. `aux_loss_factor` weighs the loss that keeps their loads even.
    """

    expert_num: int = 1
    capacity_factor: float = 1.1
    aux_loss_factor: float = 0.05
    num_experts_chosen: int = 1

    def __post_init__(self) -> None:
        chosen, expected = self.num_experts_chosen, f"at most 'expert_num', {self.expert_num}"
        Check(self).that("num_experts_chosen", chosen, chosen <= self.expert_num, expected)


default_dpmp_config = OpParallelConfig()
default_embedding_parallel_config = EmbeddingOpParallelConfig()
default_moeparallel_config = MoEParallelConfig()
default_moe_config = MoEConfig()
# It reads its class's defaults, since the constructor would write to the parallel context.
default_transformer_config = object.__new__(TransformerOpParallelConfig)
default_transformer_config.recompute = False


def pieces(given: Settings, kind: type[OpParallelConfig] = OpParallelConfig) -> tuple[int, int]:
    """The data and model parallelism of `parallel_config`, once it is seen to fit the ranks."""
    config = given.check.instance("parallel_config", given["parallel_config"], kind)
    dp, mp = config.data_parallel, config.model_parallel
    if is_partitioned():
        ranks, stages = map(context.get_auto_parallel_context, ("device_num", "pipeline_stages"))
        if (own := getattr(config, "pipeline_stage", stages)) != stages:
            given.check.fail("pipeline_stage", own, f"the context's 'pipeline_stages', {stages}")
        if dp * mp * stages > ranks:
            raise ValueError(
                f"{given.check.subject}: 'parallel_config' takes {dp} x {mp} ranks in each of "
                f"{stages} stages; expected at most 'device_num', {ranks}."
            )
    return dp, mp
