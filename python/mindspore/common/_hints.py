"""What later releases tell their compiler, and a trace finds out for itself."""

from typing import Any, TypeVar

from mindspore.common._checks import require

_T = TypeVar("_T")


def mutable(input_data: _T) -> _T:
    """Returns its argument: tensors in tuples, lists and dicts are always inputs of a graph."""
    return input_data


class JitConfig:
    """Settings of MindSpore's compiler. They are stored, and have no effect."""

    def __init__(self, jit_level: str = "O1", task_sink: bool = True, **kwargs: Any) -> None:
        levels = "O0", "O1", "O2"
        require("JitConfig", jit_level in levels, f"one of {levels}", jit_level=jit_level)
        self.jit_config_dict = {"jit_level": jit_level, "task_sink": str(int(task_sink)), **kwargs}
