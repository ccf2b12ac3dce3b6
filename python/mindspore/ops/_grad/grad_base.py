"""Where users register the gradients of their operators."""

from mindspore.ops._defined import bprop_getters

__all__ = ["bprop_getters", "get_bprop_fn"]

get_bprop_fn = bprop_getters.find
