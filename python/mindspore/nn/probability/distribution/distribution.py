"""The base of the distributions."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.probability._base import Named

Shape = tuple[int, ...]

log1p, expm1, xlogy, lgamma, digamma = (
    ops.Log1p(),
    ops.Expm1(),
    ops.Xlogy(),
    ops.Lgamma(),
    ops.Digamma(),
)


def _statistic(formula: str) -> Callable[..., Any]:
    def method(self: "Distribution", *args: Any, **kwargs: Any) -> Any:
        return self._formula(formula)(*self._parameters(args, kwargs))

    return method


def _at_value(formula: str) -> Callable[..., Any]:
    def method(self: "Distribution", value: Tensor, *args: Any, **kwargs: Any) -> Any:
        value = self._floats("value", self._check.instance("value", value, Tensor))
        return self._formula(formula)(value, *self._parameters(args, kwargs))

    return method


class Distribution(Named):
    """Each method ends with the parameters, in the constructor's order. Those left out are its own.

    A subclass gives each formula, such as `_log_prob`, as a function of all of them. `_kl_loss`
    takes the other distribution's first.
    """

    _methods = """cdf cross_entropy entropy get_dist_args get_dist_type kl_loss log_cdf log_prob
        log_survival mean mode prob sample sd survival_function var"""
    _dtypes: ClassVar[tuple[mstype.Type, ...]] = mstype.float_type
    # The parameters that must be above 0.
    _positive: ClassVar[tuple[str, ...]] = ()

    def __init__(self, seed: int | None, dtype: mstype.Type, name: str, **parameters: Any) -> None:
        super().__init__(name)
        if dtype not in self._dtypes:
            raise TypeError(self._check.message("dtype", dtype, f"one of {self._dtypes}"))
        self.dtype, self.seed = dtype, self._check.integer("seed", seed or 0)
        self._check.non_negative("seed", self.seed)
        self._uniform = ops.UniformReal(self.seed)
        self.parameter_names = list(parameters)
        self.default_parameters = []
        for key, given in parameters.items():
            value = None if given is None else self._floats(key, given)
            if value is not None and key in self._positive:
                self._require(key, given, value > 0, "numbers above 0")
            self.default_parameters.append(value)
            setattr(self, f"_{key}_value" if key in self._methods.split() else key, value)

    mean, mode, sd, var, entropy = map(_statistic, ("mean", "mode", "sd", "var", "entropy"))
    prob, log_prob, cdf, log_cdf = map(_at_value, ("prob", "log_prob", "cdf", "log_cdf"))
    survival_function, log_survival = map(_at_value, ("survival_function", "log_survival"))

    def kl_loss(self, dist: str, *args: Any, **kwargs: Any) -> Any:
        """Its divergence from the distribution of its own kind, `dist`, whose parameters follow."""
        if dist != self.cls_name:
            raise NotImplementedError(self._check.message("dist", dist, repr(self.cls_name)))
        count = len(self.parameter_names)
        others = [self._floats("a parameter", each) for each in args[:count]]
        return self._formula("kl_loss")(*others, *self._parameters(args[count:], kwargs))

    def cross_entropy(self, dist: str, *args: Any, **kwargs: Any) -> Any:
        own = args[len(self.parameter_names) :]
        return self.kl_loss(dist, *args, **kwargs) + self.entropy(*own, **kwargs)

    def sample(self, shape: Shape = (), *args: Any, **kwargs: Any) -> Any:
        """`shape` draws for each element of the parameters."""
        parameters = self._parameters(args, kwargs)
        whole = self._check.instance("shape", shape, tuple) + parameters[0].shape
        return self._sample(whole, *parameters).astype(self.dtype, copy=False)

    def get_dist_type(self) -> str:
        return self.cls_name

    def get_dist_args(self, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        names = self.parameter_names
        given = dict(zip(names[: len(args)], args, strict=True))
        for key, value in kwargs.items():
            name = "probs" if key == "probs1" else key.removesuffix("_a")
            given[self._check.choice("a keyword", name, *names)] = value
        pairs = zip(names, self.default_parameters, strict=True)
        return tuple(default if given.get(name) is None else given[name] for name, default in pairs)

    def _parameters(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Tensor]:
        """All of them, broadcast together."""
        values = []
        for name, value in zip(
            self.parameter_names, self.get_dist_args(*args, **kwargs), strict=True
        ):
            self._check.that(name, value, value is not None, "it here or in the constructor")
            values.append(self._floats(name, value))
        broadcast = ops.BroadcastTo(np.broadcast_shapes(*(each.shape for each in values)))
        return list(map(broadcast, values))

    def _formula(self, name: str) -> Any:
        if not hasattr(self, f"_{name}"):
            raise NotImplementedError(f"{self.cls_name}: {name} is not defined.")
        return getattr(self, f"_{name}")

    # The formulas that follow from others. `**_` lets a subclass name its parameters.

    def _prob(self, *args: Tensor) -> Any:
        return ops.exp(self._formula("log_prob")(*args))

    def _log_cdf(self, *args: Tensor) -> Any:
        return ops.log(self._formula("cdf")(*args))

    def _survival_function(self, *args: Tensor) -> Any:
        return 1 - self._formula("cdf")(*args)

    def _log_survival(self, *args: Any, **_: Any) -> Any:
        return ops.log(self._survival_function(*args))

    def _sd(self, *parameters: Tensor) -> Any:
        return ops.sqrt(self._formula("var")(*parameters))

    def _sample(self, shape: Shape, /, *parameters: Any, **_: Any) -> Any:
        # A quantile at 0 may be infinite.
        return self._formula("quantile")(ops.maximum(self._uniform(shape), 2.0**-25), *parameters)


class TransformedDistribution(Distribution):
    """The distribution of `bijector.forward(x)`. As in MindSpore, `cdf` takes the map to rise."""

    _dtypes = mstype.number_type

    def __init__(
        self,
        bijector: Any,
        distribution: Distribution,
        seed: int | None = None,
        name: str = "transformed_distribution",
    ) -> None:
        super().__init__(seed, distribution.dtype, name)
        self.bijector, self.distribution = bijector, distribution
        self.parameter_names = distribution.parameter_names
        self.default_parameters = distribution.default_parameters

    def _log_prob(self, y: Tensor, *parameters: Tensor) -> Any:
        inner = self.distribution.log_prob(self.bijector.inverse(y), *parameters)
        return inner + self.bijector.inverse_log_jacobian(y)

    def _cdf(self, y: Tensor, *parameters: Tensor) -> Any:
        return self.distribution.cdf(self.bijector.inverse(y), *parameters)

    def _mean(self, *parameters: Tensor) -> Any:
        if not self.bijector.is_constant_jacobian:
            raise NotImplementedError(f"{self.cls_name}: mean is defined only for a linear map.")
        return self.bijector.forward(self.distribution.mean(*parameters))

    def sample(self, shape: Shape = (), *args: Any, **kwargs: Any) -> Any:
        return self.bijector.forward(self.distribution.sample(shape, *args, **kwargs))
