"""Ready-made cells."""
