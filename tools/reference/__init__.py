"""The pages of the reference. `tools/write_reference.py` writes them."""
