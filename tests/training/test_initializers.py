"""The initializers that give a weight a structure or a spread."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mindspore as ms
from mindspore.common import initializer as init


def filled(kind, *shape):
    ms.set_seed(0)
    return init.initializer(kind, shape).asnumpy()


@pytest.mark.parametrize(
    ("kind", "variance"),
    [
        (init.VarianceScaling(2), 2 / 300),
        (init.VarianceScaling(1, "fan_out", "uniform"), 1 / 100),
        (init.VarianceScaling(1, "fan_avg", "untruncated_normal"), 1 / 200),
        ("xavier_normal", 1 / 200),
    ],
)
def test_the_variance_follows_the_fans(kind, variance):
    assert_allclose(filled(kind, 100, 300).var(), variance, rtol=0.03)


@pytest.mark.parametrize("shape", [(3, 2, 4), (5, 2)])
def test_orthogonal_has_equal_singular_values(shape):
    weight = filled(init.Orthogonal(2), *shape).reshape(shape[0], -1)
    assert_allclose(np.linalg.svd(weight, compute_uv=False), 2, rtol=1e-5)


def test_the_places_of_ones_and_zeros():
    assert_array_equal(filled("identity", 2, 3), np.eye(2, 3))
    assert np.argwhere(filled(init.Dirac(2), 4, 3, 3)).tolist() == [
        [0, 0, 1],
        [1, 1, 1],
        [2, 0, 1],
        [3, 1, 1],
    ]
    assert (filled(init.Sparse(0.25), 10, 3) == 0).sum(0).tolist() == [3, 3, 3]
    with pytest.raises(ValueError, match=r"Dirac: the shape is \(2, 2\)"):
        filled("dirac", 2, 2)
