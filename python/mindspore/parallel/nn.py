"""Where `mindspore.nn.transformer` was before release 1.6."""

import sys

from mindspore._unimplemented import also_as_submodules
from mindspore.nn import transformer
from mindspore.nn.transformer import *  # noqa: F403

sys.modules[__name__] = transformer
also_as_submodules(__name__, "layers loss moe op_parallel_config transformer")
