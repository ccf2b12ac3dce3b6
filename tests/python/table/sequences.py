"""Operators on batches of sequences of tokens."""

import numpy as np

from mindspore import ops
from table.row import indices, row, values


def without_repeats(tokens, scores):
    for beam in np.ndindex(tokens.shape[:2]):
        said = tokens[beam].tolist()
        for start in range(len(said) - 2):
            if said[start : start + 2] == said[-2:]:
                scores[beam][said[start + 2]] = np.finfo(scores.dtype).min
    return scores


def sparse(*words):
    at = [(i, j) for i, word in enumerate(words) for j in range(len(word))]
    return np.array(at), np.array(list("".join(words).encode())), (len(words), 9)


def distances(operator, expected):
    return row(
        operator,
        lambda *_: np.array(expected, np.float32),
        *sparse("kitten", "", "ab", "", "flaw"),
        *sparse("sitting", "abc", "", "", "lawn"),
        loose=("empty", "one", "odd"),
    )


ROWS = [
    row(ops.SequenceMask(), lambda n: np.arange(5) < n[..., None], indices(7, 3, 4), 5),
    row(
        ops.NoRepeatNGram(3),
        without_repeats,
        *(indices(2, 3, 4, 9), values(3, 4, 5)),
        gradient="the least finite value drowns the differences",
    ),
    distances(ops.EditDistance(False), [3, 3, 2, 0, 2]),
    distances(ops.EditDistance(), [3 / 7, 1, np.inf, 0, 0.5]),
]
