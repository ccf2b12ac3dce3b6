"""Tensors, their dtypes, parameters and compiled functions."""

from mindspore.common import dtype, initializer
from mindspore.common._hints import JitConfig, mutable
from mindspore.common.api import ms_class, ms_function
from mindspore.common.dtype import *
from mindspore.common.parameter import Parameter, ParameterTuple
from mindspore.common.seed import get_seed, set_seed
from mindspore.common.sparse_tensor import COOTensor, CSRTensor, RowTensor, SparseTensor
from mindspore.common.tensor import Tensor

jit, jit_class = ms_function, ms_class
jit_class = ms_class
