"""The small layers of a transformer, each with a way to shard it."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.initializer import initializer
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.nn.layer.activation import LeakyReLU, _Activation, as_activation
from mindspore.nn.layer.basic import Dropout
from mindspore.nn.transformer._configs import (
    MoEParallelConfig,
    OpParallelConfig,
    default_dpmp_config,
    pieces,
)
from mindspore.nn.transformer._settings import Settings, require_floats
from mindspore.ops import operations as P  # noqa: N812

_Strategy = tuple[tuple[int, ...], ...]


class _Dropout(Dropout):
    def shard(self, strategy: _Strategy) -> "_Dropout":
        self.dropout.shard(strategy)
        return self


class _LayerNorm(Layer):
    """Normalises the last axis."""

    def __init__(
        self,
        normalized_shape: tuple[int, ...],
        eps: float = 1e-5,
        param_init_type: mstype.Type = mstype.float32,
    ) -> None:
        super().__init__()
        Settings(self, locals())
        self.gamma, self.beta = (
            Parameter(
                initializer(init, normalized_shape, param_init_type), parallel_optimizer=False
            )
            for init in ("ones", "zeros")
        )
        self.layer_norm = P.LayerNorm(begin_norm_axis=-1, begin_params_axis=-1, epsilon=eps)

    def construct(self, x: Tensor) -> Any:
        return self.layer_norm(x, self.gamma, self.beta)[0]

    def shard(self, strategy: _Strategy) -> "_LayerNorm":
        self.layer_norm.shard((strategy[0], (1,), (1,)))
        return self


class _Linear(Layer):
    """A dense layer that computes in `compute_dtype`.

    With several experts, each has a weight, and the rows are read as (outer_batch, expert_num, -1).
    """

    _shown = ("in_channels", "out_channels", "has_bias")

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bias: bool = True,
        activation: Any = None,
        transpose_b: bool = True,
        expert_num: int = 1,
        outer_batch: int = 1,
        param_init_type: mstype.Type = mstype.float32,
        compute_dtype: mstype.Type = mstype.float16,
    ) -> None:
        super().__init__()
        Settings(self, locals())
        self.in_channels, self.out_channels, self.has_bias = in_channels, out_channels, has_bias
        self.dtype = compute_dtype
        self._groups = (outer_batch, expert_num) if expert_num > 1 else ()
        matrix = (out_channels, in_channels) if transpose_b else (in_channels, out_channels)
        self.weight = Parameter(
            initializer(weight_init, self._groups[1:] + matrix, param_init_type)
        )
        self.bias: Any = None
        if has_bias:
            self.bias = Parameter(initializer(bias_init, (out_channels,), param_init_type))
        self.matmul = (P.BatchMatMul if self._groups else P.MatMul)(transpose_b=transpose_b)
        self.bias_add = P.Add()
        self.activation = as_activation(self, activation)

    def construct(self, x: Tensor) -> Any:
        rows = self.cast(x, self.dtype).reshape(*self._groups, -1, x.shape[-1])
        y = self.matmul(rows, self.cast(self.weight, self.dtype))
        if self.has_bias:
            y = self.bias_add(y, self.cast(self.bias, self.dtype))
        if self.activation is not None:
            y = self.activation(y)
        return y.reshape(*x.shape[:-1], self.out_channels)

    def shard(
        self,
        strategy_matmul: _Strategy,
        strategy_bias: _Strategy | None = None,
        strategy_activation: _Strategy | None = None,
    ) -> "_Linear":
        self.matmul.shard(strategy_matmul)
        self.bias_add.shard(strategy_bias)
        if strategy_activation and isinstance(self.activation, LeakyReLU):
            self.activation.select_op.shard(strategy_activation * 2)
        elif isinstance(self.activation, _Activation):
            getattr(self.activation, self.activation._attribute).shard(strategy_activation)
        return self


class FeedForward(Layer):
    """Two dense layers in float16, with `ffn_hidden_size` features between them, and dropout."""

    def __init__(
        self,
        hidden_size: int,
        ffn_hidden_size: int,
        dropout_rate: float,
        hidden_act: Any = "gelu",
        expert_num: int = 1,
        param_init_type: mstype.Type = mstype.float32,
        parallel_config: OpParallelConfig = default_dpmp_config,
    ) -> None:
        super().__init__()
        given = Settings(self, locals())
        dp, mp = pieces(given, MoEParallelConfig if expert_num > 1 else OpParallelConfig)
        given.multiples("model_parallel", mp, "hidden_size", "ffn_hidden_size")
        # The pieces of the rows, and of the experts' weights.
        rows: tuple[int, ...] = (dp,)
        if expert_num > 1:
            ep = given["parallel_config"].expert_parallel
            Settings(self, {"expert_num": expert_num, "data_parallel": dp}).multiples(
                "expert_parallel", ep, "expert_num", "data_parallel"
            )
            rows = dp // ep, ep, 1
        experts = rows[1:2]
        self._groups = (rows[0], expert_num) if experts else ()

        def linear(inputs: int, outputs: int, activation: Any = None) -> _Linear:
            sizes = {"in_channels": inputs, "out_channels": outputs, "outer_batch": rows[0]}
            return given.make(_Linear, activation=activation, transpose_b=False, **sizes)

        self.mapping = linear(hidden_size, ffn_hidden_size, hidden_act).shard(
            ((*rows, 1), (*experts, 1, mp)), ((*rows, mp), (mp,)), ((*rows, mp),)
        )
        self.projection = linear(ffn_hidden_size, hidden_size).shard(
            ((*rows, mp), (*experts, mp, 1)), ((*rows, 1), (1,))
        )
        self.projection.bias.parallel_optimizer = False
        self.dropout = _Dropout(1 - dropout_rate).shard(((*rows, 1),))

    def construct(self, x: Tensor) -> Any:
        require_floats(self.cls_name, x=x)
        rows = x.reshape(*self._groups, -1, x.shape[-1])
        return self.dropout(self.projection(self.mapping(rows))).reshape(x.shape)
