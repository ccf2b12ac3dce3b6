"""The mathematical functions, where MindSpore keeps them."""

# ruff: noqa: F403
from mindspore.numpy._calculus import *
from mindspore.numpy._histograms import *
from mindspore.numpy._linalg import *
from mindspore.numpy._pointwise import *
from mindspore.numpy._polynomials import *
from mindspore.numpy._statistics import *
