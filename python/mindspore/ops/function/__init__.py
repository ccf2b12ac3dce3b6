"""The operators as functions, by family."""

from mindspore._unimplemented import also_as_submodules
from mindspore.ops.function.array_func import *
from mindspore.ops.function.grad_func import *
from mindspore.ops.function.linalg_func import *
from mindspore.ops.function.loss_func import *
from mindspore.ops.function.math_func import *
from mindspore.ops.function.nn_func import *
from mindspore.ops.function.parameter_func import *
from mindspore.ops.function.pooling_func import *
from mindspore.ops.function.python_func import *
from mindspore.ops.function.random_func import *
from mindspore.ops.function.sparse_func import *

also_as_submodules(__name__, "debug_func")
