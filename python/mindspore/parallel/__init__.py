"""Spreading one program over many devices."""

from mindspore._unimplemented import also_as_submodules
from mindspore.parallel._auto_parallel_context import (
    get_algo_parameters,
    reset_algo_parameters,
    set_algo_parameters,
)

__all__ = ["get_algo_parameters", "reset_algo_parameters", "set_algo_parameters"]

also_as_submodules(__name__, "algo_parameter_config")
