"""Batch normalisation over the batches of several ranks."""

from collections.abc import Sequence
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.communication._collectives import all_gather
from mindspore.communication._world import world
from mindspore.nn.layer.normalization import _BatchNorm
from mindspore.parallel._auto_parallel_context import is_partitioned

__all__ = ["GlobalBatchNorm", "SyncBatchNorm"]


class SyncBatchNorm(_BatchNorm):
    """BatchNorm1d or BatchNorm2d, with the statistics of all the batches of a group of ranks.

    `process_groups` is a list of lists of ranks. By default there is one, of them all.
    """

    _ranks = (2, 4)

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
        use_batch_statistics: bool | None = None,
        process_groups: list[list[int]] | None = None,
    ) -> None:
        inits = gamma_init, beta_init, moving_mean_init, moving_var_init
        super().__init__(num_features, eps, momentum, affine, *inits, use_batch_statistics)
        self.process_groups = process_groups
        if process_groups is not None:
            check, name = self._check, "process_groups"
            groups = [
                check.instance(name, g, list) for g in check.instance(name, process_groups, list)
            ]
            listed = [check.integer(name, rank) for group in groups for rank in group]
            is_valid = len(set(listed).intersection(world.ranks)) == len(listed)
            check.that(name, process_groups, is_valid, f"distinct ranks under {len(world.ranks)}")

    def _members(self) -> Sequence[int]:
        if is_partitioned():  # There the batch is the global one already.
            return (world.rank,)
        groups = [world.ranks] if self.process_groups is None else self.process_groups
        return next((group for group in groups if world.rank in group), (world.rank,))

    def _normalize(self, operator: Any, x: Tensor) -> Any:
        members = tuple(self._members())
        if operator is self.bn_infer or len(members) == 1:
            return super()._normalize(operator, x)
        self._check.choice("x.shape[1]", x.shape[1], self.num_features)
        wide = x if x.dtype is mstype.float64 else x.astype(mstype.float32, copy=False)
        axes, per_channel = (0, *range(2, x.ndim)), (-1, *[1] * (x.ndim - 2))
        mean = wide.mean(axes)
        variance = apply("Square", wide - mean.reshape(per_channel)).mean(axes)

        own = apply("Stack", [mean, variance, mean.fill(x.size // self.num_features)])
        means, variances, counts = apply("Unstack", all_gather(own[None], members), axis=1)
        total = counts.sum(0)
        shares = counts / total
        mean = (shares * means).sum(0)
        variance = (shares * (variances + apply("Square", means - mean))).sum(0)

        unbiased = variance * total / apply("Maximum", total - 1, 1)
        for moving, latest in (self.moving_mean, mean), (self.moving_variance, unbiased):
            moved = moving + self.momentum * (apply("StopGradient", latest) - moving)
            apply("Assign", moving, moved.astype(moving.dtype, copy=False))
        scale = self.gamma * apply("Rsqrt", variance + self.eps)
        y = (wide - mean.reshape(per_channel)) * scale.reshape(per_channel)
        return (y + self.beta.reshape(per_channel)).astype(x.dtype, copy=False)


class GlobalBatchNorm(SyncBatchNorm):
    """A SyncBatchNorm whose groups are runs of `device_num_each_group` ranks."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
        use_batch_statistics: bool | None = None,
        device_num_each_group: int = 2,
    ) -> None:
        inits = gamma_init, beta_init, moving_mean_init, moving_var_init
        super().__init__(num_features, eps, momentum, affine, *inits, use_batch_statistics)
        size, ranks = self._check.count("device_num_each_group", device_num_each_group), world.ranks
        divides = size > 1 and len(ranks) % size == 0
        self._check.that(
            "device_num_each_group", size, divides, f"a divisor of {len(ranks)} above 1"
        )
        self.process_groups = [list(ranks[i : i + size]) for i in range(0, len(ranks), size)]
