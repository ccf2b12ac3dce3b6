"""A name for Adam in programs with sparse gradients."""

from mindspore.nn.optim.adam import Adam


class LazyAdam(Adam):
    """Adam. MindSpore's skips the rows that a sparse gradient lacks; here gradients are dense."""
