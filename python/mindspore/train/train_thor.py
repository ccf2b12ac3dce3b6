"""Second-order training, whose names scripts import even when they use another optimizer."""

from mindspore._unimplemented import unimplemented_names

__getattr__ = unimplemented_names(__name__, "ConvertModelUtils ConvertNetUtils")
