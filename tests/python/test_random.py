"""Random operators: their laws, and what their numbers do and do not depend on.

Every test starts from one seed, so none fails by chance.
"""

import copy
import itertools

import numpy as np
import pytest
from support import Apply, as_arrays, assert_same, compiled, eager, f32, ramp, refusal

import mindspore as ms
import porcini
from mindspore import Tensor, context, nn, ops
from mindspore.common._operators import apply
from mindspore.common.seed import _get_graph_seed

stats = pytest.importorskip("scipy.stats")
COUNT = 20000
SHAPE = (COUNT,)
UNLIKELY = 1e-3


@pytest.fixture(autouse=True)
def seeded():
    ms.set_seed(7)


def assert_frequencies(draws, chances):
    counts = np.bincount(np.ravel(draws), minlength=len(chances))
    chances = np.array(chances, float)
    assert stats.chisquare(counts, chances / chances.sum() * counts.sum()).pvalue > UNLIKELY


# Laws.


def test_the_hash_is_threefry():
    """Its authors give 0x6b200159 as the first word for a key and a counter of zero."""
    first = apply("UniformReal", (1,), Tensor(0, ms.uint64))
    assert first.asnumpy()[0] == 0x6B2001 / 2**24


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda: ops.uniform(SHAPE, -1.0, 3.0), stats.uniform(-1, 4)),
        (lambda: ops.normal(SHAPE, Tensor(2.0), Tensor(3.0)), stats.norm(2, 3)),
        (lambda: ops.laplace(SHAPE, 1.0, 0.5), stats.laplace(1, 0.5)),
        (lambda: ops.gamma(SHAPE, 0.3, 2.0), stats.gamma(0.3, scale=2)),
        (lambda: ops.gamma(SHAPE, 9.0, 0.5), stats.gamma(9, scale=0.5)),
        (lambda: ops.TruncatedNormal()(SHAPE), stats.truncnorm(-2, 2)),
        (lambda: ops.TruncatedNormal(0, ms.float64)(SHAPE), stats.truncnorm(-2, 2)),
    ],
    ids=lambda law: getattr(getattr(law, "dist", None), "name", ""),
)
def test_a_continuous_law(draw, law):
    x, following = draw().asnumpy(), draw().asnumpy()
    assert stats.kstest(x, law.cdf).pvalue > UNLIKELY
    assert stats.spearmanr(x[1:], x[:-1]).pvalue > UNLIKELY
    assert stats.spearmanr(x, following).pvalue > UNLIKELY


@pytest.mark.parametrize("mean", [0.7, 40.0])
def test_poisson(mean):
    law = stats.poisson(mean)
    low, high = (int(x) for x in law.ppf([0.001, 0.999]))
    draws = np.clip(ops.poisson(SHAPE, mean).asnumpy(), low, high) - low
    assert_frequencies(draws, np.diff([0, *law.cdf(range(low, high)), 1]))


def test_parameters_outside_a_law():
    parameters = Tensor([0, -1, np.nan, np.inf])
    assert_same(ops.gamma((4,), parameters, 1.0).asnumpy(), f32([0, np.nan, np.nan, np.inf]))
    assert ops.poisson((4,), parameters).asnumpy().tolist() == [0, 0, 0, 2**31 - 1]


def test_uniform_integers():
    assert_frequencies(ops.uniform(SHAPE, -3, 4, dtype=ms.int32).asnumpy() + 3, [1] * 7)
    widest = ops.UniformInt()(SHAPE, -(2**31), 2**31 - 1).asnumpy()
    assert_frequencies(widest % 4, [1] * 4)
    assert_frequencies((widest >> 30) + 2, [1] * 4)


def test_weighted_choices():
    weights = f32([1, 4, 2, 0.5])
    assert_frequencies(ops.multinomial(Tensor(weights), COUNT).asnumpy(), weights)
    logits = Tensor(np.log(weights)[None] + 200)
    assert_frequencies(ops.RandomCategorical()(logits, COUNT).asnumpy(), weights)


def test_weighted_choices_without_replacement():
    weights = f32([1, 4, 3])
    draws = ops.multinomial(Tensor(np.tile(weights, (COUNT, 1))), 2, False).asnumpy()
    pairs = list(itertools.permutations(range(3), 2))
    chances = [weights[i] * weights[j] / (8 - float(weights[i])) for i, j in pairs]
    assert_frequencies([pairs.index(tuple(pair)) for pair in draws], chances)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: ops.Randperm(3)(Tensor([3], ms.int32)),
        lambda: ops.RandomChoiceWithMask(3)(Tensor([True] * 3 + [False]))[0],
        lambda: ops.UniformCandidateSampler(1, 3, True, 3)(Tensor([[0]]))[0],
    ],
)
def test_each_order_is_as_likely(draw):
    orders = list(itertools.permutations(range(3)))
    assert_frequencies([orders.index(tuple(draw().asnumpy().flat)) for _ in range(200)], [1] * 6)


def test_log_uniform_candidates():
    truth = Tensor(np.arange(6)[:, None])
    chosen = ops.LogUniformCandidateSampler(1, COUNT, False, 6)(truth)[0].asnumpy()
    assert_frequencies(chosen, np.log1p(1 / np.arange(1, 7)))

    draws = [eager(ops.LogUniformCandidateSampler(1, 3, True, 6), truth) for _ in range(300)]
    # Each class's chance of being chosen cancels its expected count.
    weighted = sum(np.bincount(chosen, 1 / counts, 6) for chosen, _, counts in draws)
    np.testing.assert_allclose(weighted / 300, 1, atol=0.3)


@pytest.mark.parametrize("share", [0.1, 0.9])
def test_dropout_keeps_its_share(share):
    y, mask = eager(ops.Dropout(share), np.ones(SHAPE, np.float32))
    assert_frequencies(mask.astype(int), [1 - share, share])
    assert_same(y, mask / np.float32(share), ulps=1)


@pytest.mark.parametrize("runner", [eager, compiled])
def test_the_gradient_of_dropout_has_the_same_mask(runner):
    def with_gradient(x):
        return ops.vjp(Apply(lambda x: ops.Dropout(0.25)(ops.Dropout()(x)[0])[0]), x, x)

    y, gradient = runner(with_gradient, np.ones(500, np.float32))
    assert set(y) == {0, 8}
    assert_same(gradient, y)


@pytest.mark.parametrize("runner", [eager, compiled])
def test_a_recomputed_cell_draws_the_same_mask_again(runner):
    net = nn.Dropout().set_train()
    net.recompute()
    y, gradient = runner(lambda x: ops.vjp(net, x, x), np.ones(500, np.float32))
    assert set(y) == {0, 2}
    assert_same(gradient, y)


def test_a_graph_that_branches_on_its_draws_follows_eager_mode():
    def walk():
        step = ops.UniformReal()(())
        return step + ops.UniformReal()(()) if step > 0.5 else -step

    results = []
    for function in walk, ms.ms_function(walk):
        ms.set_seed(2)
        results.append([float(function()) for _ in range(12)])
    assert results[0] == results[1]
    assert min(results[0]) < 0 < max(results[0])


# What the numbers depend on.


class Noisy(nn.Cell):
    def __init__(self):
        super().__init__()
        self.shared, self.own = ops.UniformReal(), ops.UniformReal(seed=3)

    def construct(self):
        draws = [each((64,)) for each in (self.shared, self.shared, self.own, self.own)]
        return (*draws, ops.uniform((64,), 0.0, 1.0, seed=5), ops.UniformReal(seed=4)((64,)))


def test_calls_differ_and_modes_agree():
    results = []
    for mode in context.GRAPH_MODE, context.PYNATIVE_MODE:
        context.set_context(mode=mode)
        ms.set_seed(1)
        net = Noisy()
        results.append(as_arrays((*net(), *net())))
    assert_same(*results)
    # An operator that is made anew with its seed draws alike.
    assert_same(results[0][5], results[0][11])
    assert len({draw.tobytes() for draw in results[0]}) == 11


@pytest.mark.usefixtures("mode")
def test_set_seed_restarts_all_but_an_operators_own_sequence():
    net, results = Noisy(), []
    for seed in 1, 1, 2:
        ms.set_seed(seed)
        results.append(np.array(as_arrays(net())))
    assert (results[0] == results[1]).all(1).tolist() == [True, True, False, False, True, True]
    assert (results[0] == results[2]).all(1).tolist() == [False] * 5 + [True]
    assert not list(net.get_parameters())


def test_a_copy_goes_on_alike_and_apart():
    original = ops.StandardNormal(1, 2)
    original((3,))
    twin = copy.deepcopy(original)
    assert_same(eager(original, (3,)), eager(twin, (3,)))


def test_the_second_seed_replaces_the_first():
    draws = [eager(ops.UniformReal(*seeds), (9,)).tobytes() for seeds in [(1, 2), (2, 0), (2, 1)]]
    assert draws[0] == draws[1] != draws[2]


def test_seeds_for_new_operators_differ_until_the_global_one_is_set():
    first, second = (_get_graph_seed(3, "dropout") for _ in range(2))
    ms.set_seed(7)
    assert _get_graph_seed(3, "dropout") == first != second
    assert _get_graph_seed(0, "dropout") == (0, 0)


def test_a_seeded_choice_repeats():
    choose, mask = ops.RandomChoiceWithMask(9, seed=1), np.ones(99, bool)
    assert_same(eager(choose, mask), eager(choose, mask))


def test_the_order_in_memory_does_not_matter():
    x = ramp(33, 70) + 1
    dense = eager(ops.Dropout(0.5, 1), x)
    assert_same(eager(lambda x: ops.Dropout(0.5, 1)(x.T), x.T.copy()), dense)


@pytest.mark.parametrize("strategy", [((4, 1),), ((2, 2),)])
def test_sharding_does_not_matter(strategy):
    x = ramp(8, 16) + 1
    whole = eager(ops.Dropout(0.5, 1), x)
    context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=4)
    net = Apply(ops.Dropout(0.5, 1).shard(strategy))
    assert_same(as_arrays(porcini.simulate(net, Tensor(x))), whole)


@pytest.mark.parametrize(
    ("kind", "call", "wording"),
    [
        (ValueError, lambda: ops.Dropout(0.0), "above 0"),
        (TypeError, lambda: ops.Dropout(1), "a float"),
        (ValueError, lambda: ops.Dropout2D()(Tensor(ramp(2, 3))), "rank 4"),
        (ValueError, lambda: ops.StandardNormal(-1), "0 or more"),
        (ValueError, lambda: ops.StandardNormal()((2, -1)), "StandardNormal"),
        (ValueError, lambda: ops.gamma((2,), Tensor(ramp(3)), 1.0), "broadcasts"),
        (ValueError, lambda: ops.multinomial(Tensor(ramp(3)), 4, False), "at most the 3"),
        (ValueError, lambda: ops.UniformCandidateSampler(1, 5, True, 4), "unique"),
        (TypeError, lambda: ops.uniform((2,), Tensor(0), Tensor(1)), "Float32"),
    ],
)
def test_refusals(kind, call, wording):
    assert wording in refusal(kind, call)
