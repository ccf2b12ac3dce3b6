"""Where users register the Python implementations of their operators."""

from mindspore.ops._defined import vm_impl_registry

__all__ = ["get_vm_impl_fn", "vm_impl_registry"]

get_vm_impl_fn = vm_impl_registry.find
