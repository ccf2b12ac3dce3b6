"""Random positions: which can be drawn. `test_random.py` checks how often."""

import numpy as np
from support import sample

import mindspore as ms
from mindspore import ops
from table.row import exactly, indices, row

WEIGHTS = [[0, 1, 0, 3, 0], [2, 0, 0, 0, 0]]
LOGITS = [[-np.inf, 500, 0, 501, -np.inf], [0, -900, -900, -900, -np.inf]]


def has_weight(y, _):
    return y.shape == (2, 99) and (set(y[0]), set(y[1])) == ({1, 3}, {0})


def chooses_true_ones(result, x):
    places, mask = result
    count = min(len(mask), x.sum())
    distinct = len(np.unique(places[:count], axis=0)) == count
    is_padded = (mask == (np.arange(len(mask)) < count)).all() and not places[count:].any()
    return places.dtype == np.int32 and distinct and is_padded and x[tuple(places[:count].T)].all()


def candidates(operator, holds):
    def check(result, truth):
        chosen, of_truth, of_chosen = result
        shapes = (chosen.shape, of_truth.shape, of_chosen.shape) == ((4,), truth.shape, (4,))
        return shapes and 0 <= chosen.min() <= chosen.max() < 12 and holds(chosen, of_chosen, truth)

    return row(operator, None, indices(12, 3, 2, dtype="int64"), random=True, holds=check)


def hits(truth, candidates):
    found = [
        (row, i)
        for row, each in enumerate(truth)
        for x in each
        for i in np.flatnonzero(candidates == x)
    ]
    rows, places = np.array(found, truth.dtype).reshape(-1, 2).T
    return rows, places, np.full(len(found), np.finfo(np.float32).min)


ROWS = [
    row(
        ops.ComputeAccidentalHits(2),
        hits,
        indices(6, 5, 2),
        exactly([4, 0, 9, 3]),
        dtypes=("int32",),
    ),
    row(
        ops.Randperm(9, -4, ms.int16),
        None,
        np.array([6], np.int32),
        random=True,
        holds=lambda y, _: (
            y.dtype == np.int16 and [*sorted(y[:6]), *y[6:]] == [*range(6), -4, -4, -4]
        ),
    ),
    *(
        row(
            ops.RandomChoiceWithMask(count),
            None,
            sample((3, 4, 5), "bool"),
            random=True,
            holds=chooses_true_ones,
        )
        for count in (7, 70)
    ),
    row(ops.Multinomial(), None, exactly(WEIGHTS), 99, random=True, holds=has_weight),
    row(ops.RandomCategorical(), None, exactly(LOGITS), 99, 5, random=True, holds=has_weight),
    candidates(
        ops.UniformCandidateSampler(2, 4, True, 12, remove_accidental_hits=True),
        lambda chosen, _, truth: len(set(chosen) - set(truth.flat)) == 4,
    ),
    candidates(
        ops.UniformCandidateSampler(2, 4, False, 12),
        lambda _, counts, __: np.allclose(counts, 1 / 3),
    ),
    candidates(
        ops.LogUniformCandidateSampler(2, 4, True, 12),
        lambda chosen, counts, _: len(set(chosen)) == 4 and 0 < counts.min() <= counts.max() <= 1,
    ),
    candidates(
        ops.LogUniformCandidateSampler(2, 4, False, 12),
        lambda chosen, counts, _: np.allclose(counts, 4 * np.log1p(1 / (chosen + 1)) / np.log(13)),
    ),
]
