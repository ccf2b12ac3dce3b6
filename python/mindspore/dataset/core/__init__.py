"""Holds `config`."""
