"""The operators as functions, by family."""

from mindspore.ops.function.array_func import *
from mindspore.ops.function.grad_func import *
from mindspore.ops.function.linalg_func import *
from mindspore.ops.function.math_func import *
from mindspore.ops.function.nn_func import *
from mindspore.ops.function.parameter_func import *
from mindspore.ops.function.python_func import *
from mindspore.ops.function.random_func import *
