"""Losses, element by element and of sequences, and their `*Grad` operators."""

import functools
import itertools

import numpy as np

from mindspore import ops
from table.row import F, between, exactly, in_torch, indices, positive, pullback, row, torch, values

LOGITS, CHANCES, WEIGHTS = between(-9, 9, 5, 3), between(0.1, 0.9, 5, 3), positive(3)
LABELS = indices(3, 5)


def loss(operator, oracle, *arguments, **options):
    return row(operator, in_torch(oracle), *arguments, **{"loose": ("nan",)} | options)


def at(position, forward, count=1):
    """The oracle of an operator that takes the result's gradient at that position."""

    def oracle(*x):
        return pullback(forward, count)(x[position], *x[:position], *x[position + 1 :])

    return oracle


sigmoid_entropy = functools.partial(F.binary_cross_entropy_with_logits, reduction="none")
smooth_l1 = functools.partial(F.smooth_l1_loss, reduction="none", beta=2.0)
divergence = functools.partial(F.kl_div, reduction="sum")


def nll(reduction):
    return lambda x, y, w: (F.nll_loss(x, y, w, reduction=reduction), w[y].sum())


# Three sequences: with a repeated label, with none, and with one.
FRAMES, TARGETS, COUNTS = np.int32([6, 4, 5]), np.int32([[1, 1, 2], [0] * 3, [2, 0, 0]]), (3, 0, 1)
PLACES = np.int64(list(np.ndindex(3, 3)))
PADDED = np.int32([1, 1, 2, 3, 3, 3, 2, 3, 3])
SEQUENCES = {"gradient": (0,), "order": 1, "loose": ("nan", "empty", "one", "odd")}


def with_slope(forward):
    def oracle(x, *rest):
        losses = forward(x.requires_grad_().log_softmax(-1), *rest)
        return losses, torch.autograd.grad(losses.sum(), x)[0]

    return oracle


def first_result(operator, *tensors):
    return operator(*tensors)[0]


def ctc(x, _, labels, frames):
    return F.ctc_loss(x, labels.reshape(3, 3), frames, torch.tensor(COUNTS), 3, "none")


def ctc_without_merging(x, _, __, frames):
    """Collapsed, the first sequence is (1, 2). Each label takes one frame, and blanks the rest."""

    def likelihood(n, labels):
        paths = [
            sum(x[t, n, dict(zip(times, labels, strict=True)).get(t, 3)] for t in range(frames[n]))
            for times in itertools.combinations(range(frames[n]), len(labels))
        ]
        return torch.stack(paths).logsumexp(0)

    return -torch.stack([likelihood(n, labels) for n, labels in enumerate([(1, 2), (), (2,)])])


def transducer(x, labels, frames, counts):
    @functools.cache
    def rest(n, t, u):
        if t == frames[n]:
            return x.new_tensor(0 if u == counts[n] else -1e9)
        ways = [x[n, t, u, 0] + rest(n, t + 1, u)]
        if u < counts[n]:
            ways.append(x[n, t, u, labels[n, u]] + rest(n, t, u + 1))
        return torch.stack(ways).logsumexp(0)

    return -torch.stack([rest(n, 0, 0) for n in range(len(x))])


def decode_greedily(x, frames):
    runs = [itertools.groupby(x[:count, n].argmax(1)) for n, count in enumerate(frames)]
    labels = [[label for label, _ in run if label != x.shape[2] - 1] for run in runs]
    return (
        np.int64([(n, i) for n, own in enumerate(labels) for i in range(len(own))]).reshape(-1, 2),
        np.int64(list(itertools.chain(*labels))),
        np.int64([len(labels), max(map(len, labels))]),
        np.array([[-x[:count, n].max(1).sum()] for n, count in enumerate(frames)]),
    )


def accidental_hits(truths, samples):
    hits = [
        (n, i) for n, own in enumerate(truths) for c in own for i in np.flatnonzero(samples == c)
    ]
    return *np.int32(hits).reshape(-1, 2).T, np.full(len(hits), np.finfo(np.float32).min)


def sequence_rows(operator, forward, *arguments):
    """The second result has no gradient, so the first is differentiated alone."""
    return [
        loss(operator, with_slope(forward), *arguments, **SEQUENCES | {"gradient": "see below"}),
        loss(
            operator,
            lambda *x: with_slope(forward)(*x)[0],
            *arguments,
            call=first_result,
            **SEQUENCES,
        ),
    ]


ROWS = [
    loss(ops.BinaryCrossEntropy(), F.binary_cross_entropy, CHANCES, CHANCES, gradient=(0,)),
    loss(
        ops.BinaryCrossEntropy("none"),
        functools.partial(F.binary_cross_entropy, reduction="none"),
        *(CHANCES, CHANCES, WEIGHTS),
        gradient=(0,),
    ),
    loss(ops.SigmoidCrossEntropyWithLogits(), sigmoid_entropy, LOGITS, CHANCES, gradient=(0,)),
    loss(
        ops.BCEWithLogitsLoss("sum"),
        lambda x, y, w, p: sigmoid_entropy(x, y, w, pos_weight=p).sum(),
        *(LOGITS, CHANCES, WEIGHTS, WEIGHTS),
        gradient=(0, 1),
        dtypes=("float16", "float32"),
    ),
    loss(ops.SmoothL1Loss(2.0), smooth_l1, LOGITS, values(5, 3)),
    loss(ops.SoftMarginLoss(), F.soft_margin_loss, LOGITS, values(5, 3)),
    loss(ops.KLDivLoss("sum"), divergence, LOGITS, CHANCES),
    loss(ops.KLDivLoss("sum"), divergence, values(2), exactly([0, 1]), gradient=(0,)),
    *(
        loss(ops.NLLLoss(mode), nll(mode), LOGITS, LABELS, WEIGHTS, gradient=(0,))
        for mode in ("none", "mean", "sum")
    ),
    loss(ops.L2Loss(), lambda x: (x * x).sum() / 2, LOGITS),
    loss(
        ops.BinaryCrossEntropyGrad(),
        at(2, F.binary_cross_entropy),
        *(CHANCES, CHANCES, positive(), WEIGHTS),
        gradient=(0, 2),
    ),
    loss(
        ops.SigmoidCrossEntropyWithLogitsGrad(),
        at(2, sigmoid_entropy),
        *(values(5, 3), CHANCES, values(5, 3)),
        gradient=(0, 2),
    ),
    loss(ops.SmoothL1LossGrad(2.0), at(2, smooth_l1), values(5, 3), values(5, 3), values(5, 3)),
    loss(ops.SoftMarginLossGrad(), at(2, F.soft_margin_loss), LOGITS, values(5, 3), positive()),
    loss(ops.KLDivLossGrad("sum"), at(2, divergence, 2), LOGITS, CHANCES, positive()),
    loss(
        ops.NLLLossGrad(),
        at(1, lambda x, y, w, _: F.nll_loss(x, y, w)),
        *(LOGITS, positive(), LABELS, WEIGHTS, positive()),
        gradient=(1,),
    ),
    *sequence_rows(ops.CTCLoss(), ctc, values(6, 3, 4), PLACES, PADDED, FRAMES),
    *sequence_rows(
        ops.CTCLoss(True, False), ctc_without_merging, values(6, 3, 4), PLACES, PADDED, FRAMES
    ),
    *sequence_rows(
        ops.RNNTLoss(), transducer, values(3, 6, 4, 5), TARGETS, FRAMES, np.int32(COUNTS)
    ),
    loss(
        ops.CTCLossV2(0, zero_infinity=True),
        lambda x, y, frames: F.ctc_loss(x, y, frames, torch.tensor(COUNTS), 0, "none", True),
        *(values(6, 3, 4), TARGETS, np.int32([3, 4, 5])),
        call=lambda operator, *tensors: operator(*tensors, COUNTS)[0],
        **SEQUENCES,
    ),
    row(ops.CTCGreedyDecoder(), decode_greedily, values(6, 3, 4), FRAMES, gradient=(0,)),
    row(
        ops.ComputeAccidentalHits(2),
        accidental_hits,
        indices(6, 5, 2),
        indices(6, 4),
        dtypes=("int32",),
    ),
    row(
        ops.CTCLossV2(0),
        lambda x, *_: x[:, :, :2].transpose(1, 0, 2),
        *(values(1, 2, 3), np.int32([[1], [1]]), (1, 1), (1, 1)),
        call=lambda operator, *tensors: operator(*tensors, (1, 1), (1, 1))[1][:, :, :2],
        gradient="the forward variables have none",
        loose=("nan", "odd"),
    ),
]
