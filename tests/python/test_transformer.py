"""`nn.transformer` against NumPy, across a cache, and across simulated ranks."""

import numpy as np
import pytest
from mindspore.nn.transformer.moe import MoE, MoEParallelConfig
from mindspore.parallel.nn.layers import _LayerNorm
from support import as_arrays, eager

import mindspore as ms
import porcini
from mindspore import Tensor, context, nn, ops

BATCH, LENGTH, HIDDEN, HEADS = 2, 4, 8, 2
SIZES = {"batch_size": BATCH, "hidden_size": HIDDEN, "ffn_hidden_size": 16, "num_heads": HEADS}
SIZES |= {"attention_dropout_rate": 0.0, "hidden_dropout_rate": 0.0}
CAUSAL = np.tile(np.tri(LENGTH, dtype=np.float32), (BATCH, 1, 1))


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def randomized(net):
    for seed, parameter in enumerate(net.trainable_params()):
        parameter.set_data(Tensor(normal(*parameter.shape, seed=seed) * 0.3))
    return {name: each.asnumpy() for name, each in net.parameters_and_names()}


def close(got, want):
    """The layers compute in float16."""
    np.testing.assert_allclose(got, want, rtol=1e-2, atol=1e-2)


def softmax(x):
    odds = np.exp(x - x.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def heads(x):
    return x.reshape(*x.shape[:2], HEADS, -1).swapaxes(1, 2)


def attended(q, k, v, mask, divisor):
    scores = heads(q) @ heads(k).swapaxes(2, 3) / divisor - 1e4 * (1 - mask)
    return (softmax(scores) @ heads(v)).swapaxes(1, 2).reshape(q.shape)


def fed(w, at, x, expert=...):
    y = x @ w[f"{at}mapping.weight"][expert] + w[f"{at}mapping.bias"]
    y = y / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (y + 0.044715 * y**3)))
    return y @ w[f"{at}projection.weight"][expert] + w[f"{at}projection.bias"]


def block(w, at, x, post, memory=None):
    def attention(name, y, keys, mask):
        q, k, v = (
            z @ w[f"{at}{name}.dense{i}.weight"].T + w[f"{at}{name}.dense{i}.bias"]
            for i, z in enumerate((y, keys, keys), 1)
        )
        y = attended(q, k, v, mask, (HIDDEN // HEADS) ** 0.5)
        return y @ w[f"{at}{name}.projection.weight"] + w[f"{at}{name}.projection.bias"]

    parts = {"layernorm1": lambda y: attention("attention", y, y, CAUSAL[:, None])}
    if memory is not None:
        parts["cross_attention_layernorm"] = lambda y: attention("cross_attention", y, memory, 1)
    parts["layernorm2"] = lambda y: fed(w, f"{at}output.", y)
    for norm, part in parts.items():
        y = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        y = y * w[f"{at}{norm}.gamma"] + w[f"{at}{norm}.beta"]
        x = (y if post else x) + part(y)
    return x


def transformer(**changes):
    lengths = {"src_seq_length": LENGTH, "tgt_seq_length": LENGTH}
    return nn.Transformer(**SIZES | lengths | {"encoder_layers": 1, "decoder_layers": 1} | changes)


@pytest.mark.parametrize("post", [False, True])
def test_a_transformer_matches_numpy_by_its_parameters_names(mode, post):
    net = transformer(post_layernorm_residual=post)
    w, (x, y) = randomized(net), normal(2, BATCH, LENGTH, HIDDEN)
    got, (encoded,), (decoded,) = eager(net, x, CAUSAL, y, CAUSAL, np.ones_like(CAUSAL))
    memory = block(w, "encoder.blocks.0.", x, post)
    close(got, block(w, "decoder.blocks.0.", y, post, memory))
    assert (len(encoded), len(decoded)) == (2, 4)


def test_a_token_at_a_time_gives_what_the_whole_sequence_does(mode):
    net = nn.TransformerEncoderLayer(**SIZES, seq_length=LENGTH, use_past=True)
    w, x = randomized(net), normal(BATCH, LENGTH, HIDDEN)
    want, lengths, rows = block(w, "", x, False), np.int32([1, 2]), np.arange(BATCH)
    eager(net, x, CAUSAL, np.array([False]), lengths)
    net.add_flags_recursive(is_first_iteration=False)
    for at in lengths, lengths + 1:
        got, _ = eager(net, x[rows, at, None], CAUSAL[:, :1], np.array([True]), at)
        close(got[:, 0], want[rows, at])


@pytest.mark.parametrize(("chosen", "room"), [(1, 1.0), (1, 4.0), (2, 4.0)])
def test_experts_serve_tokens_in_order_until_they_are_full(mode, chosen, room):
    net = MoE(HIDDEN, 16, 0.0, moe_config=nn.MoEConfig(4, room, num_experts_chosen=chosen))
    w, x = randomized(net), normal(8, HIDDEN)
    odds, want = softmax(x @ w["router.dense.weight"].T), np.zeros_like(x)
    free = np.full(4, chosen * len(x) * room / 4)
    for token, experts in enumerate(np.argsort(-odds)[:, :chosen]):
        free[experts] -= 1
        for expert in experts[free[experts] >= 0]:
            gate = odds[token, expert] / odds[token, experts].sum()
            want[token] += gate * fed(w, "ffn.", x[token], expert)
    got, loss = eager(net, x)
    close(got, want)
    assert (free.min() < 0) == (room == 1)
    if chosen == 1:
        close(loss, 0.05 * 4 * np.bincount(odds.argmax(1), minlength=4) / len(x) @ odds.mean(0))


def test_sparse_attention_is_attention_under_its_pattern(mode):
    q, k, v = normal(3, BATCH, 8, HIDDEN)
    row, column, head = np.arange(8)[:, None], np.arange(8), np.arange(HEADS)[:, None, None]
    near = (row // 4 == column // 4) & (column <= row)
    far = (column // 4 < row // 4) & (column % 4 // 2 == 1 - head)
    net = nn.FixedSparseAttention(BATCH, HEADS, 4, 4, 8, num_different_global_patterns=2)
    got = eager(net, q, k, v, np.ones((BATCH, 8, 8), np.float32))
    close(got, attended(q, k, v, near | far, 4))


def test_the_mask_the_table_the_norm_and_the_loss(mode):
    real = np.float32([[1, 1, 1, 0], [2, 1, 0, 0]])
    close(eager(nn.AttentionMask(LENGTH), real), CAUSAL * (real[:, :, None] * real[:, None] > 0))
    rows, table = eager(nn.VocabEmbedding(5, 3), np.int32([[4, 0]]))
    close(rows, table[None, [4, 0]])
    close(eager(_LayerNorm((2,)), np.float32([[1, 5]])), [[-1, 1]])
    logits = normal(3, 5)
    labels, mask = np.int32([4, 0, 2]), np.float32([1, 0, 1])
    loss = eager(nn.transformer.CrossEntropyLoss(), logits, labels, mask)
    close(loss, [-np.log(softmax(logits)[[0, 2], [4, 2]]).mean()])


@pytest.mark.filterwarnings("ignore:.*simulat")
@pytest.mark.parametrize("experts", [1, 2])
def test_its_strategies_change_no_result(experts):
    config = nn.TransformerOpParallelConfig(2, 2, expert_parallel=experts)
    x, y = map(Tensor, normal(2, BATCH, LENGTH, HIDDEN))

    class Gradient(nn.Cell):
        def __init__(self):
            super().__init__()
            self.net = transformer(parallel_config=config, moe_config=nn.MoEConfig(experts))
            randomized(self.net)

        def construct(self, x, y, mask):
            return (ops.grad(lambda x: self.net(x, mask, y, mask, mask)[0].sum())(x) ** 2).mean()

    want = as_arrays(Gradient()(x, y, Tensor(CAUSAL)))
    context.set_auto_parallel_context(
        parallel_mode="semi_auto_parallel", device_num=4, full_batch=True
    )
    close(as_arrays(Gradient()(x, y, Tensor(CAUSAL))), want)


def test_the_config_places_the_blocks_and_sets_the_context():
    config = nn.TransformerOpParallelConfig(pipeline_stage=2, optimizer_shard=True)
    assert context.get_auto_parallel_context("pipeline_stages") == 2
    assert context.get_auto_parallel_context("enable_parallel_optimizer")
    net = transformer(encoder_layers=3, decoder_layers=2, parallel_config=config)
    blocks = *net.encoder.blocks, *net.decoder.blocks
    assert [each.pipeline_stage for each in blocks] == [0, 0, 1, 1, 1]
    config.model_parallel = 2
    assert config.dp_mp_config.model_parallel == config.embedding_dp_mp_config.model_parallel == 2


@pytest.mark.parametrize(
    ("make", "error", "name"),
    [
        (lambda: transformer(num_heads=3), ValueError, "hidden_size"),
        (lambda: transformer(hidden_dropout_rate=1.0), ValueError, "hidden_dropout_rate"),
        (lambda: transformer(param_init_type=ms.int32), TypeError, "param_init_type"),
        (lambda: transformer(use_past=True), ValueError, "use_past"),
        (lambda: transformer(parallel_config=MoEParallelConfig()), TypeError, "parallel_config"),
        (lambda: nn.OpParallelConfig(model_parallel=0), ValueError, "model_parallel"),
        (lambda: nn.MoEConfig(2, num_experts_chosen=3), ValueError, "num_experts_chosen"),
        (lambda: eager(transformer(), normal(BATCH, 3, HIDDEN), CAUSAL), ValueError, "query"),
    ],
)
def test_a_wrong_argument_is_named(make, error, name):
    with pytest.raises(error, match=name):
        make()


def test_the_loss_may_be_cut_by_its_classes():
    loss = nn.transformer.CrossEntropyLoss(nn.OpParallelConfig(2, 2))
    logits = Tensor(np.random.default_rng(0).standard_normal((4, 6)).astype("float32"))
    inputs = logits, Tensor(np.array([0, 5, 2, 3], "int32")), Tensor(np.ones(4, "float32"))
    context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=4)
    got = porcini.simulate(loss, *inputs)
    np.testing.assert_allclose(got.asnumpy(), loss(*inputs).asnumpy(), rtol=1e-5)
