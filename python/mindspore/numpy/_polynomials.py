"""Convolutions of vectors, and polynomials as their coefficients, highest power first."""

from typing import Any

from mindspore import ops
from mindspore.common._checks import require
from mindspore.common.tensor import Tensor
from mindspore.numpy._operands import _floats, _promoted, asarray
from mindspore.numpy._padding import pad
from mindspore.numpy.array_creations import arange
from mindspore.numpy.array_ops import append, atleast_1d, broadcast_to
from mindspore.numpy.dtypes import _INEXACT, float64

_MODES = ("valid", "same", "full")


def _vectors(subject: str, *given: Any) -> list[Tensor]:
    vectors = [atleast_1d(x) for x in _promoted(*given)]
    for x in vectors:
        require(subject, x.ndim == 1, "a vector", operand=x)
    return vectors


def _sliding_products(subject: str, a: Tensor, v: Tensor, mode: str) -> Tensor:
    """Of `v` along `a`, which is no shorter."""
    require(subject, mode in _MODES, f"one of {_MODES}", mode=mode)
    require(subject, v.size > 0, "some elements", operand=v)
    margins = {"valid": 0, "same": (v.size // 2, (v.size - 1) // 2), "full": v.size - 1}[mode]
    wide = a.dtype if a.dtype in _INEXACT else float64
    image, kernel = (x.astype(wide).reshape(1, 1, 1, -1) for x in (pad(a, margins), v))
    return asarray(ops.conv2d(image, kernel).ravel(), a.dtype)


def correlate(a: Any, v: Any, mode: str = "valid") -> Tensor:
    a, v = _vectors("correlate", a, v)
    if len(a) < len(v):
        return _sliding_products("correlate", v, a, mode)[::-1]
    return _sliding_products("correlate", a, v, mode)


def convolve(a: Any, v: Any, mode: str = "full") -> Tensor:
    longer, shorter = sorted(_vectors("convolve", a, v), key=len, reverse=True)
    return _sliding_products("convolve", longer, shorter[::-1], mode)


def polymul(a1: Any, a2: Any) -> Tensor:
    return convolve(a1, a2)


def polyadd(a1: Any, a2: Any) -> Tensor:
    terms = _vectors("polyadd", a1, a2)
    a1, a2 = (pad(x, (max(map(len, terms)) - len(x), 0)) for x in terms)
    return asarray(a1 + a2)


def polysub(a1: Any, a2: Any) -> Tensor:
    return polyadd(a1, -asarray(a2))


def polyval(p: Any, x: Any) -> Tensor:
    p, x = _promoted(p, x)
    y = x.fill(0)
    for coefficient in _vectors("polyval", p)[0]:
        y = y * x + coefficient
    return asarray(y)


def polyder(p: Any, m: int = 1) -> Tensor:
    require("polyder", m >= 0, "0 or more", m=m)
    (terms,) = _vectors("polyder", p)
    for _ in range(m):
        terms = terms[:-1] * arange(len(terms) - 1, 0, -1, terms.dtype)
    return terms


def polyint(p: Any, m: int = 1, k: Any = None) -> Tensor:
    require("polyint", m >= 0, "0 or more", m=m)
    (terms,) = _vectors("polyint", p)
    constants = asarray(0 if k is None else k).ravel()
    require("polyint", constants.size == 1 or constants.size >= m, f"one, or {m}", k=constants)
    for constant in broadcast_to(constants[:m], m):
        terms = append(_floats(terms) / arange(len(terms), 0, -1), constant)
    return terms
