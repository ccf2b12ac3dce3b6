"""Gradients that users define. Those of built-in operators are derived from their bodies."""
