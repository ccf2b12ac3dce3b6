"""Layers that bring groups of values to a mean of 0 and a variance of 1, then scale and shift."""

from collections.abc import Sequence
from typing import Any, ClassVar

from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer, parameter
from mindspore.ops import operations as P  # noqa: N812

__all__ = [
    "LRN",
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "GroupNorm",
    "InstanceNorm1d",
    "InstanceNorm2d",
    "InstanceNorm3d",
    "LayerNorm",
]


class _Tracking(Layer):
    """Has a scale, a shift, and moving averages of the statistics, for each channel."""

    _shown = ("num_features", "eps", "momentum")

    def __init__(self, num_features: int, eps: float, affine: bool, *inits: Any) -> None:
        super().__init__()
        self.num_features = count = self._check.count("num_features", num_features)
        self.eps = self._check.non_negative("eps", eps)
        gamma, beta, mean, variance = inits
        self.moving_mean = parameter("mean", mean, count, trained=False)
        self.moving_variance = parameter("variance", variance, count, trained=False)
        self.gamma = parameter("gamma", gamma, count, trained=affine)
        self.beta = parameter("beta", beta, count, trained=affine)

    def _normalize(self, operator: Any, x: Tensor) -> Any:
        return operator(x, self.gamma, self.beta, self.moving_mean, self.moving_variance)[0]


class _BatchNorm(_Tracking):
    """Uses the batch's statistics in training, and their moving averages otherwise.

    `momentum` is the share of an average that a step keeps. `use_batch_statistics` overrides.
    """

    _ranks: ClassVar[tuple[int, ...]] = (4,)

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
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(
            num_features, eps, affine, gamma_init, beta_init, moving_mean_init, moving_var_init
        )
        check = self._check
        # As in MindSpore, the attribute is the operator's: the share that the batch gets.
        self.momentum = 1.0 - check.proportion("momentum", momentum)
        self.format = check.choice("data_format", data_format, "NCHW", "NHWC")
        self.use_batch_statistics = check.choice(
            "use_batch_statistics", use_batch_statistics, None, True, False
        )
        self.bn_train = P.BatchNorm(True, self.eps, self.momentum, data_format)
        self.bn_infer = P.BatchNorm(False, self.eps, data_format=data_format)

    def construct(self, x: Tensor) -> Any:
        self._check.rank("x", x, *self._ranks)
        fixed = self.use_batch_statistics
        from_batch = self.training if fixed is None else fixed
        return self._normalize(self.bn_train if from_batch else self.bn_infer, x)


class BatchNorm1d(_BatchNorm):
    """Normalizes each channel of (N, C) over the batch."""

    _ranks = (2,)


class BatchNorm2d(_BatchNorm):
    """Normalizes each channel of (N, C, H, W) over the batch and the image."""


class BatchNorm3d(Layer):
    """Normalizes each channel of (N, C, D, H, W). Its parameters are those of the child `bn2d`."""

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
        data_format: str = "NCDHW",
    ) -> None:
        super().__init__()
        self.format = self._check.choice("data_format", data_format, "NCDHW")
        self.bn2d = BatchNorm2d(
            num_features,
            eps,
            momentum,
            affine,
            gamma_init,
            beta_init,
            moving_mean_init,
            moving_var_init,
            use_batch_statistics,
        )

    def construct(self, input_x: Tensor) -> Any:
        self._check.rank("input_x", input_x, 5)
        batch, channels, depth, height, width = input_x.shape
        image = input_x.reshape(batch, channels, depth * height, width)
        return self.bn2d(image).reshape(input_x.shape)


class InstanceNorm2d(_Tracking):
    """Normalizes each channel of each image in (N, C, H, W)."""

    _rank = 4

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
    ) -> None:
        super().__init__(num_features, eps, affine, gamma_init, beta_init, "zeros", "ones")
        self.momentum = self._check.proportion("momentum", momentum)
        self.instance_bn = P.InstanceNorm(epsilon=self.eps, momentum=self.momentum)

    def construct(self, x: Tensor) -> Any:
        self._check.rank("x", x, self._rank)
        images = x.reshape(*x.shape[:3], -1)
        return self._normalize(self.instance_bn, images).reshape(x.shape)


class InstanceNorm1d(InstanceNorm2d):
    """As `InstanceNorm2d`, for (N, C, L)."""

    _rank = 3


class InstanceNorm3d(InstanceNorm2d):
    """As `InstanceNorm2d`, for (N, C, D, H, W)."""

    _rank = 5


class LRN(Layer):
    """See `ops.LRN`, whose arguments it takes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        self.lrn_op = P.LRN(*args, **kwargs)

    def construct(self, x: Tensor) -> Any:
        return self.lrn_op(x)


class LayerNorm(Layer):
    """Normalizes over the axes from `begin_norm_axis`. `normalized_shape` is the parameters'."""

    _shown = ("normalized_shape", "begin_norm_axis", "begin_params_axis", "epsilon")

    def __init__(
        self,
        normalized_shape: Sequence[int],
        begin_norm_axis: int = -1,
        begin_params_axis: int = -1,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        epsilon: float = 1e-7,
    ) -> None:
        super().__init__()
        if not isinstance(normalized_shape, tuple | list):
            expected = "a tuple or a list"
            raise TypeError(self._check.message("normalized_shape", normalized_shape, expected))
        self.normalized_shape = normalized_shape
        self.begin_norm_axis, self.begin_params_axis = begin_norm_axis, begin_params_axis
        self.epsilon = epsilon
        self.gamma = parameter("gamma", gamma_init, *normalized_shape)
        self.beta = parameter("beta", beta_init, *normalized_shape)
        self.layer_norm = P.LayerNorm(begin_norm_axis, begin_params_axis, epsilon)

    def construct(self, input_x: Tensor) -> Any:
        return self.layer_norm(input_x, self.gamma, self.beta)[0]


class GroupNorm(Layer):
    """Normalizes each group of channels of each image in (N, C, H, W)."""

    _shown = ("num_groups", "num_channels")

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
    ) -> None:
        super().__init__()
        check = self._check
        self.num_groups = check.count("num_groups", num_groups)
        self.num_channels = check.count("num_channels", num_channels)
        divides = num_channels % num_groups == 0
        check.that("num_groups", num_groups, divides, f"a divisor of {num_channels}")
        self.eps = check.non_negative("eps", eps)
        self.affine = check.flag("affine", affine)
        self.gamma = parameter("gamma", gamma_init, num_channels, trained=affine)
        self.beta = parameter("beta", beta_init, num_channels, trained=affine)
        self.reduce_mean, self.square, self.sqrt = P.ReduceMean(True), P.Square(), P.Sqrt()

    def construct(self, x: Tensor) -> Any:
        self._check.rank("x", x, 4)
        self._check.choice("x.shape[1]", x.shape[1], self.num_channels)
        groups = x.reshape(x.shape[0], self.num_groups, -1)
        centred = groups - self.reduce_mean(groups, 2)
        normal = centred / self.sqrt(self.reduce_mean(self.square(centred), 2) + self.eps)
        return normal.reshape(x.shape) * self.gamma.reshape(-1, 1, 1) + self.beta.reshape(-1, 1, 1)
