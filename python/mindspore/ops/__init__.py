"""The operators, as classes and as functions."""

from mindspore.ops import composite, functional, operations
from mindspore.ops.composite import *
from mindspore.ops.functional import *
from mindspore.ops.operations import *
from mindspore.ops.primitive import Primitive, constexpr
