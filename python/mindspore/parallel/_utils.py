"""The private readers of the parallel settings that programs import."""

from functools import partial

from mindspore.parallel._auto_parallel_context import get_auto_parallel_context as _get

_get_device_num = partial(_get, "device_num")
_get_enable_parallel_optimizer = partial(_get, "enable_parallel_optimizer")
_get_full_batch = partial(_get, "full_batch")
_get_global_rank = partial(_get, "global_rank")
_get_gradients_mean = _get_mirror_mean = partial(_get, "gradients_mean")
_get_parallel_mode = partial(_get, "parallel_mode")
_get_parameter_broadcast = partial(_get, "parameter_broadcast")
_get_pipeline_stages = partial(_get, "pipeline_stages")


def _reset_op_id() -> None:
    """Each plan numbers its operators from 0 already."""
