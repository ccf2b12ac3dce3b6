"""Probability distributions. Their parameters may be tensors, which broadcast."""

from mindspore.nn.probability.distribution.continuous import Beta, Exponential, Gamma, Uniform
from mindspore.nn.probability.distribution.discrete import (
    Bernoulli,
    Categorical,
    Geometric,
    Poisson,
)
from mindspore.nn.probability.distribution.distribution import Distribution, TransformedDistribution
from mindspore.nn.probability.distribution.located import (
    Cauchy,
    Gumbel,
    Logistic,
    LogNormal,
    Normal,
)
