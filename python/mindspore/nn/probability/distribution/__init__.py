"""Probability distributions. Their parameters may be tensors, which broadcast."""

from mindspore.nn.probability.distribution.continuous import (
    Beta as Beta,
    Exponential as Exponential,
    Gamma as Gamma,
    Uniform as Uniform,
)
from mindspore.nn.probability.distribution.discrete import (
    Bernoulli as Bernoulli,
    Categorical as Categorical,
    Geometric as Geometric,
    Poisson as Poisson,
)
from mindspore.nn.probability.distribution.distribution import (
    Distribution as Distribution,
    TransformedDistribution as TransformedDistribution,
)
from mindspore.nn.probability.distribution.located import (
    Cauchy as Cauchy,
    Gumbel as Gumbel,
    Logistic as Logistic,
    LogNormal as LogNormal,
    Normal as Normal,
)
