"""The losses that PyTorch has too, or can state in a line."""

import numpy as np
import pytest
from pytorch_oracle import F, assert_agrees, normal, positive, torch

from mindspore import Tensor, nn

X, OTHER, MAPS = normal(4, 3), normal(4, 3, seed=1), normal(2, 3, 4)
SHARES, WEIGHT = positive(4, 3), np.float32([1, 2, 0.5])
CLASSES, PIXELS = np.int32([2, 0, -100, 1]), np.int32([[0, 1, 2, 2], [1, 1, 0, 2]])
SIGNS, MASKS = np.float32([1, -1, -1, 1]), np.eye(3, dtype=np.float32)[PIXELS].swapaxes(1, 2)
W = torch.tensor(WEIGHT).double()
DRAWN = np.int32([3, 0]), positive(3, 1), positive(2)


def dice(x, y):
    return 1 - 2 * (x * y).sum() / ((x * x + y * y).sum() + 1e-5)


def focal(x, masks):
    return -masks * W[:, None] * (1 - x.softmax(1)) ** 2 * x.log_softmax(1)


def sampled(weights, biases, labels, x):
    drawn, true_counts, drawn_counts = map(torch.tensor, DRAWN)
    scores = F.linear(x, weights, biases)
    own = scores.gather(1, labels[:, None]) - true_counts.log()
    return -torch.cat([own, scores[:, drawn] - drawn_counts.log()], 1).log_softmax(1)[:, 0]


CASES = {
    "Huber": (
        lambda: nn.HuberLoss(delta=0.7),
        lambda x, y: F.huber_loss(x, y, delta=0.7),
        X,
        OTHER,
    ),
    "SoftMargin": (nn.SoftMarginLoss, lambda x, y: F.softplus(-x * y).mean(), X, np.sign(OTHER)),
    "CosineEmbedding": (
        lambda: nn.CosineEmbeddingLoss(-0.5),
        lambda *x: F.cosine_embedding_loss(*x, -0.5),
        X,
        OTHER,
        SIGNS,
    ),
    "MarginRanking": (
        lambda: nn.MarginRankingLoss(0.5),
        lambda *x: F.margin_ranking_loss(*x, 0.5),
        X[:, 0],
        X[:, 1],
        SIGNS,
    ),
    "KLDiv": (
        lambda: nn.KLDivLoss("batchmean"),
        lambda *x: F.kl_div(*x, reduction="batchmean"),
        X,
        SHARES,
    ),
    "NLL": (lambda: nn.NLLLoss(Tensor(WEIGHT)), lambda *x: F.nll_loss(*x, W), X, CLASSES),
    "CrossEntropy": (nn.CrossEntropyLoss, F.cross_entropy, X, CLASSES),
    "CrossEntropy of one": (nn.CrossEntropyLoss, F.cross_entropy, X[0], np.array(2, np.int32)),
    "CrossEntropy smoothed": (
        lambda: nn.CrossEntropyLoss(Tensor(WEIGHT), 1, "mean", 0.2),
        lambda *x: F.cross_entropy(*x, W, ignore_index=1, label_smoothing=0.2),
        MAPS,
        PIXELS,
    ),
    "CrossEntropy of shares": (
        lambda: nn.CrossEntropyLoss(Tensor(WEIGHT), -1, "none", 0.2),
        lambda *x: F.cross_entropy(*x, W, reduction="none", label_smoothing=0.2),
        X,
        SHARES,
    ),
    "Dice": (nn.DiceLoss, dice, MAPS, MASKS),
    "MultiClassDice": (
        lambda: nn.MultiClassDiceLoss(Tensor(WEIGHT[:, None]), 0, "sigmoid"),
        lambda x, y: sum(W[i, None] * dice(x[:, i].sigmoid(), y[:, i]) for i in (1, 2)) / 3,
        MAPS,
        MASKS,
    ),
    "Focal": (
        lambda: nn.FocalLoss(Tensor(WEIGHT), reduction="none"),
        lambda x, y: focal(x, torch.tensor(MASKS)).sum(1).mean(1),
        MAPS,
        PIXELS[:, None],
    ),
    "Focal of masks": (
        lambda: nn.FocalLoss(Tensor(WEIGHT)),
        lambda x, y: focal(x, y).mean(),
        MAPS,
        MASKS,
    ),
    "SampledSoftmax": (
        lambda: nn.SampledSoftmaxLoss(2, 4, sampled_values=list(map(Tensor, DRAWN))),
        sampled,
        X,
        normal(4),
        np.int32([1, 2, 1]),
        normal(3, 3),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_loss_agrees_with_pytorch(mode, name):
    make, oracle, *inputs = CASES[name]
    assert_agrees(make(), oracle, *inputs)
