"""Mixed precision for a network alone."""

from mindspore import nn
from mindspore.common import dtype as mstype
from mindspore.common._checks import require, require_type
from mindspore.common._precision import Precision

_HEAVY = nn.Dense, nn.Conv1d, nn.Conv2d, nn.Conv3d
_TRANSPOSED = nn.Conv1dTranspose, nn.Conv2dTranspose, nn.Conv3dTranspose
_SENSITIVE = nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.LayerNorm
_HALF_WITHIN = Precision(inputs=mstype.float16, state=mstype.float16, outputs=mstype.float32)


def auto_mixed_precision(network: nn.Cell, amp_level: str = "O0") -> nn.Cell:
    """Has parts of the network compute in float16, with float32 results, and returns it.

    Those are the dense and convolution layers ("O1"), all but normalisation ("O2"), or all ("O3").
    """
    require_type("auto_mixed_precision", nn.Cell, "a Cell", network=network)
    levels = "O0", "O1", "O2", "O3"
    require("auto_mixed_precision", amp_level in levels, f"one of {levels}", amp_level=amp_level)
    if amp_level in ("O2", "O3"):
        network.to_float(mstype.float16)._precision = _HALF_WITHIN
    for _, cell in network.cells_and_names():
        if amp_level == "O1" and isinstance(cell, _HEAVY + _TRANSPOSED):
            cell.to_float(mstype.float16)._precision = _HALF_WITHIN
        elif amp_level == "O2" and isinstance(cell, _SENSITIVE):
            cell._precision = Precision(inputs=mstype.float16, state=mstype.float32)
    return network
