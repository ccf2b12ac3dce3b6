"""A name that training cells import even when they run on one device."""

from mindspore._unimplemented import unimplemented_names

__getattr__ = unimplemented_names(__name__, "DistributedGradReducer")
