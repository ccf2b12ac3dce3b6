"""Spreading one program over many devices."""

from mindspore.parallel._auto_parallel_context import (
    get_algo_parameters,
    reset_algo_parameters,
    set_algo_parameters,
)

__all__ = ["get_algo_parameters", "reset_algo_parameters", "set_algo_parameters"]
