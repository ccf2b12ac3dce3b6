import numpy as np

from mindspore import ops
from table.row import in_torch, row, torch, values

LOOSE = {"loose": ("nan",)}
X, STATE = values(5, 2, 4), values(2, 3)
LENGTHS = np.array([5, 3], np.int32)


def stacked(x, h, c, w):
    layers = torch.nn.LSTM(4, 3, 2, bidirectional=True).double()
    matrices_first = sorted(layers.parameters(), key=lambda each: each.ndim == 1)
    torch.nn.utils.vector_to_parameters(w.ravel(), matrices_first)
    y, state = layers(x, (h, c))
    return y, *state, *[w.new_zeros(1, 1)] * 2


def unrolled(step, x, lengths, *state):
    """Each step's outputs, of which the first are its states, with the hidden state twice."""
    steps = []
    for t, entry in enumerate(x):
        outputs = step(entry, *state)
        state = outputs[: len(state)]
        steps.append([each * (t < lengths[:, None]) for each in (outputs[0], *outputs)])
    return [torch.stack(each) for each in zip(*steps, strict=True)]


def lstm(x, w, b, lengths, h, c):
    def step(x, h, c):
        i, j, f, o = (torch.cat([x, h], 1) @ w + b).chunk(4, 1)
        i, j, f, o = i.sigmoid(), j.tanh(), (f + 0.5).sigmoid(), o.sigmoid()
        c = f * c + i * j
        return o * c.tanh(), c, i, j, f, o, c.tanh()

    return unrolled(step, x, lengths, h[0], c[0])


def gru(x, w_input, w_hidden, b_input, b_hidden, lengths, h):
    def step(x, h):
        given, own = (x @ w_input + b_input).chunk(3, 1), (h @ w_hidden + b_hidden).chunk(3, 1)
        update, reset = ((given[i] + own[i]).sigmoid() for i in (0, 1))
        new = (given[2] + reset * own[2]).tanh()
        return (1 - update) * new + update * h, update, reset, new, own[2]

    return unrolled(step, x, lengths, h)


ROWS = [
    row(
        ops.LSTM(4, 3, 2, True, True, 0.0),
        in_torch(stacked),
        X,
        *[values(4, 2, 3)] * 2,
        values(480, 1, 1),
        order=1,
        **LOOSE,
    ),
    row(
        ops.DynamicRNN(forget_bias=0.5),
        in_torch(lstm),
        X,
        values(7, 12),
        values(12),
        LENGTHS,
        *[values(1, 2, 3)] * 2,
        **LOOSE,
    ),
    row(
        ops.DynamicGRUV2(gate_order="zrh"),
        in_torch(gru),
        X,
        values(4, 9),
        values(3, 9),
        values(9),
        values(9),
        LENGTHS,
        STATE,
        **LOOSE,
    ),
]
