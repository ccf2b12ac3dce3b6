import warnings

import pytest


@pytest.fixture(autouse=True)
def no_eager_fallback():
    """A graph that cannot be traced fails the test."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*runs eagerly")
        yield
