"""The private functions with which programs cut and join tensors by a device matrix."""

import math
from collections.abc import Sequence

from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.communication._world import world
from mindspore.parallel._layouts import Layout


def _load_tensor(tensor: Tensor, dev_mat: Sequence[int], tensor_map: Sequence[int]) -> Tensor:
    """This rank's slice."""
    return tensor[Layout.on_device_matrix(tensor.shape, dev_mat, tensor_map).tile(world.rank)]


def _reshape_param_data(
    param_data: Tensor, dev_mat: Sequence[int], tensor_map: Sequence[int]
) -> Tensor:
    """The whole, from all the ranks' slices as AllGather joins them."""
    ranks = math.prod(dev_mat)
    slices = param_data.reshape(ranks, -1, *param_data.shape[1:])
    layout = Layout.on_device_matrix(slices.shape[1:], dev_mat, tensor_map).as_a_tile()
    whole = apply("Zeros", layout.shape, param_data.dtype)
    for rank in range(ranks):
        whole[layout.tile(rank)] = slices[rank]
    return whole
