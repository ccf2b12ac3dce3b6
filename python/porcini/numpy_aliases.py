"""Importing this gives NumPy back the names that scripts of MindSpore 1.x's day use.

It also lets `float` and `int` take an array of one element again, whatever its rank.
`porcini run` does so by itself. In a notebook, `import porcini.numpy_aliases`.
"""

import numpy as np

from porcini import _core

_REMOVED = {
    "bool": bool,
    "complex": complex,
    "float": float,
    "int": int,
    "long": int,
    "object": object,
    "str": str,
    "unicode": str,
    "complex_": np.complex128,
    "float_": np.float64,
    "string_": np.bytes_,
    "unicode_": np.str_,
    "Inf": np.inf,
    "Infinity": np.inf,
    "PINF": np.inf,
    "NINF": -np.inf,
    "NAN": np.nan,
    "NaN": np.nan,
    "alltrue": np.all,
    "sometrue": np.any,
    "product": np.prod,
    "trapz": vars(np).get("trapezoid"),
    "in1d": lambda ar1, *args, **kwargs: np.isin(ar1, *args, **kwargs).ravel(),
    "asfarray": lambda a, dtype=float: np.asarray(
        a, dtype if np.dtype(dtype).kind in "fc" else float
    ),
}

for _name, _value in _REMOVED.items():
    vars(np).setdefault(_name, _value)
_core.let_lone_elements_be_numbers()
