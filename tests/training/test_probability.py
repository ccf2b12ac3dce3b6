"""The distributions against SciPy's, and the bijectors against their own derivatives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import mindspore as ms
from mindspore import Tensor, ops
from mindspore.nn.probability import bijector as msb
from mindspore.nn.probability import distribution as msd

SHARES = np.float32([0.1, 0.5, 0.85])


def categorical(probs):
    return stats.rv_discrete(values=(range(len(probs)), probs))


# Ours and SciPy's, from the same parameters; those parameters; and a second set.
CASES = {
    "Normal": (stats.norm, (1.0, 2.0), (0.5, 3.0)),
    "LogNormal": (lambda loc, scale: stats.lognorm(scale, 0, np.exp(loc)), (1.0, 0.5), (0.5, 1.0)),
    "Logistic": (stats.logistic, (1.0, 2.0), None),
    "Cauchy": (stats.cauchy, (1.0, 2.0), (0.5, 3.0)),
    "Gumbel": (stats.gumbel_r, (1.0, 2.0), (0.5, 3.0)),
    "Uniform": (lambda low, high: stats.uniform(low, high - low), (1.0, 3.0), (0.0, 4.0)),
    "Exponential": (lambda rate: stats.expon(0, 1 / rate), (2.0,), (0.5,)),
    "Gamma": (lambda a, rate: stats.gamma(a, 0, 1 / rate), (3.0, 2.0), (1.5, 0.5)),
    "Beta": (stats.beta, (3.0, 2.0), (1.5, 4.0)),
    "Bernoulli": (stats.bernoulli, (0.3,), (0.6,)),
    "Geometric": (lambda p: stats.geom(p, -1), (0.3,), (0.6,)),
    "Poisson": (stats.poisson, (3.5,), None),
    "Categorical": (categorical, ([0.25, 0.5, 0.25],), ([0.125, 0.125, 0.75],)),
}
UNDEFINED = {"Beta": ["cdf"], "Cauchy": ["mean", "sd"], "Poisson": ["entropy"]}


def log_density(theirs):
    return theirs.logpmf if hasattr(theirs, "logpmf") else theirs.logpdf


@pytest.mark.parametrize("name", CASES)
def test_a_distribution_agrees_with_scipy(name):
    make, parameters, others = CASES[name]
    ours, theirs = getattr(msd, name)(*parameters), make(*parameters)
    x = np.float32(theirs.ppf(SHARES))
    for method, oracle, *inputs in [
        ("log_prob", log_density(theirs), x),
        ("cdf", theirs.cdf, x),
        ("mean", theirs.mean),
        ("sd", theirs.std),
        ("entropy", theirs.entropy),
    ]:
        if method in UNDEFINED.get(name, ()):
            with pytest.raises((NotImplementedError, ValueError), match=f"{name}: "):
                getattr(ours, method)(*map(Tensor, inputs))
        else:
            got = getattr(ours, method)(*map(Tensor, inputs))
            assert_allclose(got.asnumpy(), oracle(*inputs), 1e-4, 1e-6, err_msg=method)

    ms.set_seed(0)
    draws = ours.sample((4000,)).asnumpy()
    assert_allclose((draws[:, None] <= x).mean(0), theirs.cdf(x), atol=0.03)
    if others:
        grid = theirs.ppf(np.linspace(0, 1, 20001)[1::2])
        want = np.mean(log_density(theirs)(grid) - log_density(make(*others))(grid))
        assert_allclose(ours.kl_loss(name, *map(Tensor, others)).asnumpy(), want, rtol=0.01)


def test_parameters_may_come_with_the_call_and_broadcast(mode):
    normal = msd.Normal(sd=[1.0, 2.0])
    got = normal("survival_function", Tensor(SHARES[:, None]), mean=Tensor(np.float32([0, 1])))
    assert_allclose(got.asnumpy(), stats.norm([0, 1], [1, 2]).sf(SHARES[:, None]), rtol=1e-5)
    assert normal.sample((3,), Tensor(0.0)).shape == (3, 2)
    with pytest.raises(ValueError, match="'mean' is None"):
        normal.mean()
    with pytest.raises(ValueError, match="'sd' is 0; expected numbers above 0"):
        msd.Normal(0, 0)


@pytest.mark.parametrize(
    ("make", "oracle"),
    [
        (msb.Exp, np.exp),
        (lambda: msb.PowerTransform(2.0), lambda x: np.sqrt(1 + 2 * x)),
        (lambda: msb.ScalarAffine(2.0, 1.0), lambda x: 2 * x + 1),
        (lambda: msb.Softplus(2.0), lambda x: np.logaddexp(0, 2 * x) / 2),
        (lambda: msb.Invert(msb.GumbelCDF(1.0, 2.0)), stats.gumbel_r(1, 2).ppf),
    ],
)
def test_a_bijector_inverts_and_carries_a_density(make, oracle):
    bijector, x = make(), Tensor(SHARES)
    y = bijector.forward(x)
    assert_allclose(y.asnumpy(), oracle(SHARES), rtol=1e-5)
    assert_allclose(bijector.inverse(y).asnumpy(), SHARES, rtol=1e-4)
    slopes = ops.GradOperation()(bijector.forward)(x).asnumpy()
    assert_allclose(bijector(msd.Uniform(0.0, 1.0)).prob(y).asnumpy(), 1 / slopes, rtol=1e-4)
