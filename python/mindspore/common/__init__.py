"""Tensors, their dtypes, parameters and compiled functions."""

from mindspore.common import dtype as dtype, initializer as initializer
from mindspore.common._hints import JitConfig as JitConfig, mutable as mutable
from mindspore.common.api import ms_class as ms_class, ms_function as ms_function
from mindspore.common.dtype import *
from mindspore.common.parameter import Parameter as Parameter, ParameterTuple as ParameterTuple
from mindspore.common.seed import get_seed as get_seed, set_seed as set_seed
from mindspore.common.sparse_tensor import (
    COOTensor as COOTensor,
    CSRTensor as CSRTensor,
    RowTensor as RowTensor,
    SparseTensor as SparseTensor,
)
from mindspore.common.tensor import Tensor as Tensor

jit, jit_class = ms_function, ms_class
