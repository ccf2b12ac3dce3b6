"""How a row is called, and how its results are compared."""

import ml_dtypes
import numpy as np
from support import COMPLEX, FLOATS, assert_same, leaves


def as_function(row, prepare=lambda x: x):
    """Gives the results, with the new values of assigned inputs, and then the other inputs."""

    def function(*tensors):
        tensors = [prepare(x) for x in tensors]
        tensors = [x.copy() if i in row.assigns else x for i, x in enumerate(tensors)]
        result = row.call(row.operator, *tensors)
        if row.assigns:
            result = (*leaves(result), *(tensors[i] for i in row.assigns))
        return result, tuple(x for i, x in enumerate(tensors) if i not in row.assigns)

    return function


def assert_close(row, got, want):
    if isinstance(want, tuple):
        assert isinstance(got, tuple), f"{got!r} is not a tuple"
        for pair in zip(got, want, strict=True):
            assert_close(row, *pair)
        return
    got, want = np.asarray(got), np.asarray(want)
    if not row.tolerance or want.dtype.name not in FLOATS + COMPLEX:
        assert_same(got, want, row.ulps)
        return
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"{got!r} is not like {want!r}"
    error = max(row.tolerance, 4 * float(ml_dtypes.finfo(want.dtype).eps))
    wide = complex if want.dtype.name in COMPLEX else float
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(got.astype(wide), want.astype(wide), rtol=error, atol=error)
