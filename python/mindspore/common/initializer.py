"""First values for parameters. The random ones draw from NumPy's global generator."""

import functools
import math
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common._recipes import Draw, Recipe, blocks_of
from mindspore.common.tensor import Tensor
from mindspore.parallel._auto_parallel_context import is_partitioned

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


class _Elementwise(Initializer):
    """Its elements do not depend on each other. So a rank can make its slice without the whole."""

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        """For a tensor of that shape, with the settings as they are now."""
        raise NotImplementedError

    def _initialize(self, arr: NDArray[Any]) -> None:
        draw = self._draw(arr.shape)
        for rows, shape in blocks_of(arr.shape) if self._is_plain() else [(..., arr.shape)]:
            arr[rows] = draw(np.random, shape)

    def _is_plain(self) -> bool:
        """Not if a setting is an array, or a subclass fills the whole in its own way."""
        return all(map(np.isscalar, self._kwargs.values())) and all(
            getattr(type(self), name) is getattr(_Elementwise, name)
            for name in ("_initialize", "__call__")
        )

    def to_tensor(self, shape: int | Sequence[int], dtype: mstype.Type = mstype.float32) -> Tensor:
        if not (is_partitioned() and self._is_plain()):
            return super().to_tensor(shape, dtype)
        extents = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        if min(extents, default=0) < 0:
            raise ValueError(f"initializer: 'shape' is {shape}; expected no negative extent.")
        recipe = Recipe(self._draw(extents), extents, mstype._checked("initializer", dtype))
        return Tensor._of(recipe.deferred())


class Constant(_Elementwise):
    """`value` everywhere."""

    def __init__(self, value: Any) -> None:
        super().__init__(value=value)
        self.value = value

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        value = self.value
        return lambda _random, _block: value


class Zero(Constant):
    """Zeros."""

    def __init__(self) -> None:
        super().__init__(0)


class One(Constant):
    """Ones."""

    def __init__(self) -> None:
        super().__init__(1)


class Uniform(_Elementwise):
    """Uniform between `-scale` and `scale`."""

    def __init__(self, scale: float = 0.07) -> None:
        super().__init__(scale=scale)
        self.scale = scale

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        scale = self.scale
        return lambda random, block: random.uniform(-scale, scale, block)


class Normal(_Elementwise):
    """Normal, with standard deviation `sigma`."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0) -> None:
        super().__init__(sigma=sigma, mean=mean)
        self.sigma = sigma
        self.mean = mean

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        mean, sigma = self.mean, self.sigma
        return lambda random, block: random.normal(mean, sigma, block)


class TruncatedNormal(_Elementwise):
    """Normal around zero, with every draw beyond two `sigma` drawn again."""

    _BOUND = 2

    def __init__(self, sigma: float = 0.01) -> None:
        super().__init__(sigma=sigma)
        self.sigma = sigma

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        return functools.partial(self._truncated, self.sigma)

    def _truncated(self, sigma: float, random: Any, block: tuple[int, ...]) -> NDArray[Any]:
        draws = np.empty(math.prod(block))
        redraw = np.arange(draws.size)
        while redraw.size > 0:
            draws[redraw] = random.standard_normal(redraw.size)
            redraw = redraw[np.abs(draws[redraw]) > self._BOUND]
        return sigma * draws.reshape(block)


def _calculate_fan_in_and_fan_out(shape: Sequence[int]) -> tuple[int, int]:
    """For a weight laid out as (outputs, inputs, *window)."""
    if len(shape) <= 1:
        raise ValueError(f"initializer: the shape is {tuple(shape)}; expected rank 2 or more.")
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window


class XavierUniform(_Elementwise):
    """Uniform, with variance `2 * gain**2 / (fan_in + fan_out)`."""

    def __init__(self, gain: float = 1) -> None:
        super().__init__(gain=gain)
        self.gain = gain

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        fans = sum(_calculate_fan_in_and_fan_out(shape))
        return Uniform(self.gain * math.sqrt(6 / fans))._draw(shape)


class XavierNormal(XavierUniform):
    """Normal, with the variance of `XavierUniform`."""

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        fans = sum(_calculate_fan_in_and_fan_out(shape))
        return Normal(self.gain * math.sqrt(2 / fans))._draw(shape)


class VarianceScaling(_Elementwise):
    """Has the variance `scale` divided by the fan that `mode` names."""

    _MODES = ("fan_in", "fan_out", "fan_avg")
    # Each kind, and the standard deviation that it has for a setting of 1.
    _DISTRIBUTIONS: ClassVar[dict[str, tuple[Callable[[float], _Elementwise], float]]] = {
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

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        fans = _calculate_fan_in_and_fan_out(shape)
        fan = (*fans, sum(fans) / 2)[self._MODES.index(self.mode)]
        kind, deviation = self._DISTRIBUTIONS[self.distribution]
        return kind(math.sqrt(self.scale / max(fan, 1)) / deviation)._draw(shape)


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


class _He(_Elementwise):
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

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        return Uniform(math.sqrt(3) * self._sigma(shape))._draw(shape)


class HeNormal(_He):
    """Normal, with the variance that keeps a signal's through `nonlinearity`."""

    def _draw(self, shape: tuple[int, ...]) -> Draw:
        return Normal(self._sigma(shape))._draw(shape)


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
