"""A name that scripts import even when they profile nothing."""

from mindspore._unimplemented import also_as_submodules, unimplemented_names

__getattr__ = unimplemented_names(__name__, "Profiler")
also_as_submodules(__name__, "profiling")
