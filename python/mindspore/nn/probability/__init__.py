"""Distributions, and the maps that turn one into another."""

from mindspore.nn.probability import bijector as bijector, distribution as distribution
