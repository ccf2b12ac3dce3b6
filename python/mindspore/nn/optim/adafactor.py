"""Adafactor (Shazeer and Stern, 2018)."""

from collections.abc import Callable
from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.initializer import initializer
from mindspore.common.parameter import Parameter, ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim._moments import moving_average
from mindspore.nn.optim.optimizer import Optimizer, Tensors

_Shape = tuple[int, ...]


class AdaFactor(Optimizer):
    """Divides the gradient by its root mean square, which a matrix keeps by row and by column only.

    With `relative_step` the rate is `1 / sqrt(t)`, up to 0.01 or with `warmup_init` `t / 1e6`.
    `scale_parameter` multiplies a fixed or relative rate by the parameter's root mean square.
    `compression` keeps a vector's mean squares in float16.
    """

    def __init__(
        self,
        params: Any,
        learning_rate: Any = None,
        eps: tuple[float, float] = (1e-30, 1e-3),
        clip_threshold: float = 1.0,
        decay_rate: float = 0.8,
        beta1: float | None = 0.9,
        weight_decay: Any = 0.0,
        scale_parameter: bool = True,
        relative_step: bool = True,
        warmup_init: bool = False,
        compression: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        given = 0.0 if learning_rate is None else learning_rate
        super().__init__(given, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        self.relative_step = check.flag("relative_step", relative_step)
        is_either = (learning_rate is None) == relative_step
        check.that("learning_rate", learning_rate, is_either, "either it or 'relative_step'")
        self.warmup_init = check.choice("warmup_init", warmup_init, False, relative_step)
        self.eps = [check.non_negative("eps", each) for each in eps]
        check.choice("len(eps)", len(eps), 2)
        self.clip_threshold = check.non_negative("clip_threshold", clip_threshold)
        self.decay_rate = check.fraction("decay_rate", decay_rate)
        self.beta1 = check.non_negative("beta1", beta1 or 0)
        self.scale_parameter = (
            check.flag("scale_parameter", scale_parameter) and not self.dynamic_lr
        )
        self.compression = check.flag("compression", compression)

        self.step = Parameter(Tensor([0], mstype.float32), "afactor_step")
        self.exp_avg = self.parameters.clone("exp_avg", "zeros") if beta1 else None
        self.exp_avg_sq_row = self._squares("_row", lambda x: x[:-1] if len(x) > 1 else (1,))
        self.exp_avg_sq_col = self._squares("_col", lambda x: x[:-2] + x[-1:] if x[1:] else (1,))
        self.exp_avg_sq = self._squares("", lambda x: (1,) if x[1:] else x)

    def _squares(self, part: str, shape_for: Callable[[_Shape], _Shape]) -> ParameterTuple:
        def zeros(weight: Parameter) -> Parameter:
            is_half = self.compression and not part and weight.ndim < 2
            dtype = mstype.float16 if is_half else weight.dtype
            values = initializer("zeros", shape_for(weight.shape), dtype)
            return Parameter(values, f"exp_avg_sq{part}_{weight.name}")

        return ParameterTuple(map(zeros, self.parameters))

    def construct(self, gradients: Tensors) -> bool:
        ops.assign_add(self.step, 1)
        inputs = [
            self.scale_grad(self._checked(gradients)),
            self._for_each(self.get_weight_decay()),
        ]
        state = [self.exp_avg_sq_row, self.exp_avg_sq_col, self.exp_avg_sq]
        return self._apply_rule(
            self._rule, inputs, [*state, self.exp_avg] if self.exp_avg else state
        )

    def _rate(self, given: Tensor, weight: Tensor) -> Any:
        count, rate = self.step.reshape(()), given
        if self.relative_step:
            rate = ops.minimum(1 / ops.sqrt(count), 1e-6 * count if self.warmup_init else 1e-2)
        return rate * ops.maximum(_size(weight), self.eps[1]) if self.scale_parameter else rate

    def _rule(
        self, rate: Tensor, gradient: Tensor, decay: Tensor, weight: Tensor, *state: Tensor
    ) -> Tensors:
        rows, columns, whole, *momentum = state
        kept = 1 - self.step.reshape(()) ** -self.decay_rate
        squares = ops.square(gradient) + self.eps[0]
        if weight.ndim > 1:
            rows = moving_average(rows, squares.mean(-1), kept)
            columns = moving_average(columns, squares.mean(-2), kept)
            estimate = (rows / rows.mean(-1, keep_dims=True))[..., None] * columns[..., None, :]
        else:
            estimate = whole = moving_average(whole, squares, kept)
        rate, step = self._rate(rate, weight), gradient / ops.sqrt(estimate)
        step = rate * step / ops.maximum(_size(step) / self.clip_threshold, 1.0)
        if momentum:
            step = momentum[0] = moving_average(momentum[0], step, self.beta1)
        weight = weight * (1 - rate * decay / self.loss_scale) - step
        return weight, rows, columns, whole, *momentum


def _size(x: Tensor) -> Any:
    """The root mean square."""
    return ops.sqrt(ops.square(x).mean())
