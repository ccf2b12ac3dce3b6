"""A name that scripts import even when they record no summaries."""

from mindspore._unimplemented import also_as_submodules, unimplemented_names

__getattr__ = unimplemented_names(__name__, "SummaryRecord")
also_as_submodules(__name__, "summary_record")
