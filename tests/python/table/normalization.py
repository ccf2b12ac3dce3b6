from functools import partial

from mindspore import ops
from table.row import F, in_torch, positive, pullback, row, torch, values

BOTH = ("float16", "float32")
IMAGES, VECTOR, STATISTIC = values(2, 3, 4, 5), values(3), positive(3)
# What a channel that holds an infinity becomes depends on the order of the arithmetic.
LOOSE = {"loose": ("nan", "empty"), "tolerance": 1e-4}


def training(x, scale, bias, mean, variance):
    own_variance, own_mean = torch.var_mean(x, (0, 2, 3), correction=0)
    y = F.batch_norm(x, None, None, scale, bias, True)
    return (
        y,
        *(own_mean, own_variance) * 2,
        mean.lerp(own_mean, 0.1),
        variance.lerp(x.var((0, 2, 3)), 0.1),
    )


def inference(x, scale, bias, mean, variance):
    y = F.batch_norm(x.movedim(-1, 1), mean, variance, scale, bias).movedim(1, -1)
    return y, *(mean, variance) * 2


def batch_gradient(dy, x, scale, *_):
    forward = pullback(lambda x, scale, bias: F.batch_norm(x, None, None, scale, bias, True))
    return forward(dy, x, scale, torch.zeros_like(scale))


def instances(x, gamma, beta, mean, variance):
    own_variance, own_mean = torch.var_mean(x, (2, 3), correction=0)
    y = F.instance_norm(x, weight=gamma, bias=beta)
    moved = mean.lerp(own_mean.mean(0), 0.1), variance.lerp(x.var((2, 3)).mean(0), 0.1)
    return y, own_mean.ravel(), own_variance.ravel(), *moved


def layer(x, gamma, beta, epsilon=1e-7):
    variance, mean = torch.var_mean(x, (1, 2), correction=0, keepdim=True)
    return F.layer_norm(x, x.shape[1:], eps=epsilon) * gamma + beta, mean, variance


def layer_gradient(x, dy, gamma):
    inputs = [each.requires_grad_() for each in (x, gamma, torch.zeros_like(gamma))]
    return torch.autograd.grad(layer(*inputs, 1e-12)[0], inputs, dy, create_graph=True)


def layer_second_gradient(x, dy, _variance, _mean, gamma, *seeds):
    return pullback(layer_gradient)(seeds, x, dy, gamma)


def trained(operator, x, *vectors):
    """With statistics of its own to move, so that it can be differentiated."""
    return operator(x, *vectors, *(each.fill(1) for each in vectors))[:3]


BLOCK, LAST, ROW = values(3, 4, 5), values(5), positive(3, 1, 1)
unit = partial(F.normalize, dim=1, eps=1e-2)

ROWS = [
    row(
        ops.BatchNorm(True),
        in_torch(training),
        IMAGES,
        VECTOR,
        VECTOR,
        VECTOR,
        STATISTIC,
        assigns=(3, 4),
        dtypes=BOTH,
        **LOOSE,
    ),
    row(
        ops.BatchNorm(True),
        in_torch(lambda *x: training(*x, *x[1:])[:3]),
        IMAGES,
        VECTOR,
        VECTOR,
        call=trained,
        **LOOSE,
    ),
    row(
        ops.BatchNorm(data_format="NHWC"),
        in_torch(inference),
        values(2, 4, 5, 3),
        VECTOR,
        VECTOR,
        VECTOR,
        STATISTIC,
        **LOOSE,
    ),
    row(
        ops.BatchNormGrad(True),
        in_torch(batch_gradient),
        IMAGES,
        IMAGES,
        VECTOR,
        VECTOR,
        STATISTIC,
        **LOOSE,
    ),
    row(
        ops.InstanceNorm(),
        in_torch(instances),
        IMAGES,
        VECTOR,
        VECTOR,
        VECTOR,
        STATISTIC,
        assigns=(3, 4),
        **LOOSE,
    ),
    row(ops.LayerNorm(1, -1), in_torch(layer), BLOCK, LAST, LAST, dtypes=BOTH, **LOOSE),
    row(
        ops.LayerNormGrad(1, -1),
        in_torch(lambda x, dy, _v, _m, gamma: layer_gradient(x, dy, gamma)),
        BLOCK,
        BLOCK,
        ROW,
        ROW,
        LAST,
        **LOOSE,
    ),
    row(
        ops.LayerNormGradGrad(1, -1),
        in_torch(layer_second_gradient),
        BLOCK,
        BLOCK,
        ROW,
        ROW,
        LAST,
        BLOCK,
        LAST,
        LAST,
        order=1,
        **LOOSE,
    ),
    row(ops.L2Normalize(1), in_torch(unit), BLOCK, dtypes=BOTH),
    row(
        ops.L2NormalizeGrad(1),
        in_torch(lambda x, _, dy: pullback(unit)(dy, x)),
        BLOCK,
        BLOCK,
        BLOCK,
        **LOOSE,
    ),
    row(
        ops.LRN(1, 2.0, 0.25, 0.75),
        in_torch(partial(F.local_response_norm, size=3, alpha=0.75, k=2.0)),
        values(2, 5, 3, 4),
    ),
]
