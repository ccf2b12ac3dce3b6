"""First values for parameters. The random ones draw from NumPy's global generator."""

import math
import numbers
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor

__all__ = [
    "Constant",
    "Dirac",
    "HeNormal",
    "HeUniform",
    "Identity",
    "Initializer",
    "Normal",
    "One",
    "Orthogonal",
    "Sparse",
    "TruncatedNormal",
    "Uniform",
    "VarianceScaling",
    "XavierNormal",
    "XavierUniform",
    "Zero",
    "initializer",
]


class Initializer:
    """A subclass defines `_initialize`, which fills the array that it is given."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def _initialize(self, arr: NDArray[Any]) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define _initialize.")

    def _require_rank(self, arr: NDArray[Any], *ranks: int) -> None:
        if arr.ndim not in ranks:
            raise ValueError(
                f"{type(self).__name__}: the shape is {arr.shape}; expected a rank in {ranks}."
            )

    def __call__(self, arr: NDArray[Any]) -> None:
        self._initialize(arr)

    def to_tensor(self, shape: int | Sequence[int], dtype: mstype.Type = mstype.float32) -> Tensor:
        """A new tensor that this has filled."""
        tensor = apply("Zeros", shape, dtype)
        self(tensor.asnumpy())
        return tensor


class Constant(Initializer):
    """`value` everywhere."""

    def __init__(self, value: Any) -> None:
        super().__init__(value=value)
        self.value = value

    def _initialize(self, arr: NDArray[Any]) -> None:
        arr[...] = self.value


class Zero(Constant):
    """Zeros."""

    def __init__(self) -> None:
        super().__init__(0)


class One(Constant):
    """Ones."""

    def __init__(self) -> None:
        super().__init__(1)


class Uniform(Initializer):
    """Uniform between `-scale` and `scale`."""

    def __init__(self, scale: float = 0.07) -> None:
        super().__init__(scale=scale)
        self.scale = scale

    def _initialize(self, arr: NDArray[Any]) -> None:
        arr[...] = np.random.uniform(-self.scale, self.scale, arr.shape)


class Normal(Initializer):
    """Normal, with standard deviation `sigma`."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0) -> None:
        super().__init__(sigma=sigma, mean=mean)
        self.sigma = sigma
        self.mean = mean

    def _initialize(self, arr: NDArray[Any]) -> None:
        arr[...] = np.random.normal(self.mean, self.sigma, arr.shape)


class TruncatedNormal(Initializer):
    """Normal around zero, with every draw beyond two `sigma` drawn again."""

    _BOUND = 2

    def __init__(self, sigma: float = 0.01) -> None:
        super().__init__(sigma=sigma)
        self.sigma = sigma

    def _initialize(self, arr: NDArray[Any]) -> None:
        draws = np.empty(arr.size)
        redraw = np.arange(arr.size)
        while redraw.size > 0:
            draws[redraw] = np.random.standard_normal(redraw.size)
            redraw = redraw[np.abs(draws[redraw]) > self._BOUND]
        arr[...] = self.sigma * draws.reshape(arr.shape)


def _calculate_fan_in_and_fan_out(shape: Sequence[int]) -> tuple[int, int]:
    """For a weight laid out as (outputs, inputs, *window)."""
    if len(shape) <= 1:
        raise ValueError(f"initializer: the shape is {tuple(shape)}; expected rank 2 or more.")
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window


class XavierUniform(Initializer):
    """Uniform, with variance `2 * gain**2 / (fan_in + fan_out)`."""

    def __init__(self, gain: float = 1) -> None:
        super().__init__(gain=gain)
        self.gain = gain

    def _initialize(self, arr: NDArray[Any]) -> None:
        Uniform(self.gain * math.sqrt(6 / sum(_calculate_fan_in_and_fan_out(arr.shape))))(arr)


class XavierNormal(XavierUniform):
    """Normal, with the variance of `XavierUniform`."""

    def _initialize(self, arr: NDArray[Any]) -> None:
        Normal(self.gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(arr.shape))))(arr)


class VarianceScaling(Initializer):
    """Has the variance `scale` divided by the fan that `mode` names."""

    _MODES = ("fan_in", "fan_out", "fan_avg")
    # Each kind, and the standard deviation that it has for a setting of 1.
    _DISTRIBUTIONS: ClassVar[dict[str, tuple[Any, float]]] = {
        "uniform": (Uniform, math.sqrt(1 / 3)),
        "untruncated_normal": (Normal, 1.0),
        "truncated_normal": (TruncatedNormal, 0.879626),
    }

    def __init__(
        self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal"
    ) -> None:
        super().__init__(scale=scale, mode=mode, distribution=distribution)
        if scale <= 0 or mode not in self._MODES or distribution not in self._DISTRIBUTIONS:
            raise ValueError(
                f"VarianceScaling: got {scale}, {mode!r} and {distribution!r}; expected a 'scale' "
                f"above 0, one of {list(self._MODES)} and one of {list(self._DISTRIBUTIONS)}."
            )
        self.scale, self.mode, self.distribution = scale, mode, distribution

    def _initialize(self, arr: NDArray[Any]) -> None:
        fans = _calculate_fan_in_and_fan_out(arr.shape)
        fan = (*fans, sum(fans) / 2)[self._MODES.index(self.mode)]
        kind, deviation = self._DISTRIBUTIONS[self.distribution]
        kind(math.sqrt(self.scale / max(fan, 1)) / deviation)(arr)


class Identity(Initializer):
    """A matrix with ones on its diagonal."""

    def _initialize(self, arr: NDArray[Any]) -> None:
        self._require_rank(arr, 2)
        arr[...] = np.eye(*arr.shape)


class Dirac(Initializer):
    """A convolution's weight that passes each input channel through, in each of `groups`."""

    def __init__(self, groups: int = 1) -> None:
        super().__init__(groups=groups)
        self.groups = groups

    def _initialize(self, arr: NDArray[Any]) -> None:
        self._require_rank(arr, 3, 4, 5)
        outputs, inputs, *window = arr.shape
        if outputs % self.groups:
            raise ValueError(f"Dirac: 'groups' is {self.groups}; expected a divisor of {outputs}.")
        centres = (..., *(extent // 2 for extent in window))
        arr[...] = 0
        arr[centres] = np.tile(np.eye(outputs // self.groups, inputs), (self.groups, 1))


class Sparse(Initializer):
    """A normal matrix in which the share `sparsity` of each column is zero."""

    def __init__(self, sparsity: float, sigma: float = 0.01) -> None:
        super().__init__(sparsity=sparsity, sigma=sigma)
        self.sparsity, self.sigma = sparsity, sigma

    def _initialize(self, arr: NDArray[Any]) -> None:
        self._require_rank(arr, 2)
        Normal(self.sigma)(arr)
        places = np.random.random(arr.shape).argsort(axis=0)
        arr[places < self.sparsity * len(arr)] = 0


class Orthogonal(Initializer):
    """`gain` times a random matrix of orthonormal rows or columns. A row spans the later axes."""

    def __init__(self, gain: float = 1.0) -> None:
        super().__init__(gain=gain)
        self.gain = gain

    def _initialize(self, arr: NDArray[Any]) -> None:
        columns, _ = _calculate_fan_in_and_fan_out(arr.shape)
        left, _, right = np.linalg.svd(np.random.randn(len(arr), columns), full_matrices=False)
        arr[...] = self.gain * (left @ right).reshape(arr.shape)


class _He(Initializer):
    def __init__(
        self, negative_slope: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
    ) -> None:
        super().__init__(negative_slope=negative_slope, mode=mode, nonlinearity=nonlinearity)
        self.negative_slope = negative_slope
        self.mode = mode
        self.nonlinearity = nonlinearity

    def _sigma(self, shape: Sequence[int]) -> float:
        fans = dict(zip(("fan_in", "fan_out"), _calculate_fan_in_and_fan_out(shape), strict=True))
        gains = {
            **dict.fromkeys(("linear", "sigmoid", "conv1d", "conv2d", "conv3d"), 1.0),
            "tanh": 5 / 3,
            "relu": math.sqrt(2),
            "leaky_relu": math.sqrt(2 / (1 + self.negative_slope**2)),
        }
        if self.mode not in fans or self.nonlinearity not in gains:
            raise ValueError(
                f"{type(self).__name__}: 'mode' is {self.mode!r} and 'nonlinearity' is "
                f"{self.nonlinearity!r}; expected one of {list(fans)} and one of {list(gains)}."
            )
        return gains[self.nonlinearity] / math.sqrt(fans[self.mode])


class HeUniform(_He):
    """Uniform, with the variance that keeps a signal's through `nonlinearity`."""

    def _initialize(self, arr: NDArray[Any]) -> None:
        Uniform(math.sqrt(3) * self._sigma(arr.shape))(arr)


class HeNormal(_He):
    """Normal, with the variance that keeps a signal's through `nonlinearity`."""

    def _initialize(self, arr: NDArray[Any]) -> None:
        Normal(self._sigma(arr.shape))(arr)


# Looked up in lower case and without underscores.
_BY_NAME: dict[str, type[Initializer]] = {
    "zeros": Zero,
    "ones": One,
    **{name.lower(): globals()[name] for name in __all__ if name.lower() != "initializer"},
}


def initializer(
    init: Any, shape: int | Sequence[int] | None = None, dtype: mstype.Type = mstype.float32
) -> Tensor:
    """A tensor filled by `init`: an Initializer, the name of one, or a number.

    A Tensor is returned as it is, if it has that shape.
    """
    if isinstance(init, Tensor):
        if shape is None or init.shape != tuple(np.atleast_1d(shape)):
            raise ValueError(
                f"initializer: 'shape' is {shape}; expected the tensor's {init.shape}."
            )
        return init
    if isinstance(init, str):
        kind = _BY_NAME.get(init.lower().replace("_", ""))
        if kind is None:
            raise ValueError(f"initializer: 'init' is {init!r}; expected one of {list(_BY_NAME)}.")
        init = kind()
    elif isinstance(init, numbers.Number):
        init = Constant(init)
    elif not isinstance(init, Initializer):
        raise TypeError(
            f"initializer: 'init' is a {type(init).__name__}; expected a Tensor, an Initializer, "
            "a str or a number."
        )
    if not isinstance(shape, int | tuple | list):
        raise TypeError(f"initializer: 'shape' is {shape!r}; expected an int, a tuple or a list.")
    return init.to_tensor(shape, dtype)  # type: ignore[no-any-return]
