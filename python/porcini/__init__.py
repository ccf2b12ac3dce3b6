"""What Porcini has and MindSpore never had. Programs themselves import `mindspore`."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from porcini._tools import Plan, check_nan, explain, kernels, plan, simulate, synchronize

__all__ = ["Plan", "check_nan", "explain", "kernels", "plan", "simulate", "synchronize"]
__version__ = "0.1.0"

# OpenMP reads this as the engine loads. By default an idle thread spins for some ten milliseconds,
# on a core that the thread it waits for, or a data loader, may need.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")


def __getattr__(name: str) -> Any:
    # These need `mindspore`, which needs this package, and which `porcini doctor` must not rely on.
    if name in __all__:
        return getattr(importlib.import_module("porcini._tools"), name)
    raise AttributeError(f"module 'porcini' has no attribute {name!r}")
