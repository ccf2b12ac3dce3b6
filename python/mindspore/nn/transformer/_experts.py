"""A mixture of experts: each token passes through a few of many feed-forward layers."""

import math
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.nn.layer.basic import Dense
from mindspore.nn.transformer._configs import (
    MoEConfig,
    MoEParallelConfig,
    default_moe_config,
    default_moeparallel_config,
    pieces,
)
from mindspore.nn.transformer._layers import FeedForward
from mindspore.nn.transformer._settings import Settings
from mindspore.ops import operations as P  # noqa: N812


class _Router(Layer):
    """Seats the tokens of each group, in their order, at the experts that they score highest.

    The groups lie along the first axis, by which an operator without a strategy is cut.
    """

    def __init__(self, hidden_size: int, config: MoEConfig, groups: int) -> None:
        super().__init__()
        self.experts, self.rounds = config.expert_num, config.num_experts_chosen
        self.dense = Dense(hidden_size, self.experts, has_bias=False)
        self.dense.matmul.shard(((groups, 1), (1, 1)))

    def construct(self, x: Tensor, capacity: int) -> tuple[list[Tensor], list[Tensor], Any]:
        """For each round, the tokens' seats and weights; and the loss for uneven loads.

        A token that finds its expert full has the seat after the last, and no weight.
        """
        odds = P.Softmax()(self.dense(self.cast(x, mstype.float32)))
        seats, gates = [], []
        taken: Any = 0
        loss: Any = 0
        for _ in range(self.rounds):
            expert, gate = P.ArgMaxWithValue(-1, keep_dims=True)(odds)
            wanted = self.cast(expert == _range(self.experts), mstype.int32)
            shares = odds / (odds.sum(-1, keepdims=True) + 1e-9)
            loss += (self.cast(wanted, odds.dtype).mean(1) * shares.mean(1)).mean()
            queue = P.CumSum(exclusive=True)(wanted, 1) + taken
            place = (queue * wanted).sum(-1, keepdims=True)
            fits = place < capacity
            seats.append((expert * capacity + place).masked_fill(~fits, self.experts * capacity))
            gates.append(gate * fits)
            taken += (wanted * fits).sum(1, keepdims=True)
            odds *= 1 - wanted * fits
        total = sum(gates) + 1e-9
        return seats, [gate / total for gate in gates], loss * self.experts**2


def _range(count: int) -> Tensor:
    return Tensor(list(range(count)), mstype.int32)


class MoE(Layer):
    """Stands for a `FeedForward`, and also returns the loss that keeps the experts' loads even."""

    def __init__(
        self,
        hidden_size: int,
        ffn_hidden_size: int,
        dropout_rate: float,
        hidden_act: Any = "gelu",
        param_init_type: mstype.Type = mstype.float32,
        moe_config: MoEConfig = default_moe_config,
        parallel_config: MoEParallelConfig = default_moeparallel_config,
    ) -> None:
        super().__init__()
        given = Settings(self, locals())
        self.config = self._check.instance("moe_config", moe_config, MoEConfig)
        dp, _ = pieces(given, MoEParallelConfig)
        self.ffn = given.make(FeedForward, expert_num=moe_config.expert_num)
        self.router = _Router(hidden_size, moe_config, dp)
        # A group of tokens for each data-parallel rank; each run of those shares the experts.
        self._groups = dp // parallel_config.expert_parallel, parallel_config.expert_parallel
        self.send = P.Transpose().shard(((*self._groups, 1, 1, 1),))
        self.receive = P.Transpose().shard(((self._groups[0], 1, self._groups[1], 1, 1),))

    def construct(self, input_tensor: Tensor) -> tuple[Tensor, Tensor]:
        config, hidden = self.config, input_tensor.shape[-1]
        x = input_tensor.reshape(math.prod(self._groups), -1, hidden)
        groups, tokens, _ = x.shape
        wishes = config.num_experts_chosen * tokens
        capacity = math.ceil(wishes * config.capacity_factor / config.expert_num)
        seats, gates, loss = self.router(x, capacity)
        seats = [P.BroadcastTo(x.shape)(seat) for seat in seats]

        seated = P.Zeros()((groups, config.expert_num * capacity, hidden), x.dtype)
        for seat in seats:
            seated = P.ScatterElements(axis=1)(seated, seat, x)
        order = 0, 2, 1, 3, 4
        sent = self.send(seated.reshape(*self._groups, -1, capacity, hidden), order)
        served = self.receive(self.ffn(sent), order).reshape(seated.shape)
        output: Any = sum(
            P.GatherD()(served, 1, seat) * self.cast(gate, served.dtype)
            for seat, gate in zip(seats, gates, strict=True)
        )
        return output.reshape(input_tensor.shape), loss * config.aux_loss_factor
