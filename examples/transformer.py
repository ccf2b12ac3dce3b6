"""Trains a tensor-parallel transformer to continue repeating sequences, on simulated ranks.

python examples/transformer.py [number of steps]

The batch is cut in two, and the heads, hidden features and vocabulary in four.
"""

import sys

import numpy as np

import mindspore as ms
import porcini
from mindspore import Tensor, nn, ops
from mindspore.nn.transformer import CrossEntropyLoss

DATA_PARALLEL, MODEL_PARALLEL = 2, 4
BATCH, LENGTH, PERIOD = 16, 12, 4
VOCABULARY, WIDTH, HEADS, LAYERS = 16, 32, 4, 1


def make_batch() -> tuple[Tensor, Tensor]:
    """Sequences that repeat their first few tokens, and the token that follows each."""
    starts = np.random.randint(VOCABULARY, size=(BATCH, PERIOD), dtype=np.int32)
    tokens = starts[:, np.arange(LENGTH + 1) % PERIOD]
    return Tensor(tokens[:, :-1]), Tensor(tokens[:, 1:])


class LanguageModel(nn.Cell):
    """From tokens to the logits of the next, with a row for each token."""

    def __init__(self, config: nn.TransformerOpParallelConfig) -> None:
        super().__init__()
        self.words = nn.VocabEmbedding(VOCABULARY, WIDTH, config.embedding_dp_mp_config)
        self.positions = ms.Parameter(np.random.normal(0, 0.02, (LENGTH, WIDTH)).astype(np.float32))
        self.mask = Tensor(np.tile(np.tri(LENGTH), (BATCH, 1, 1)), ms.float32)
        self.blocks = nn.TransformerEncoder(
            BATCH, LAYERS, WIDTH, 4 * WIDTH, LENGTH, HEADS, 0.0, 0.0, parallel_config=config
        )
        self.norm = nn.LayerNorm([WIDTH])
        # An operator of your own takes a strategy: here each rank scores its part of the words.
        self.score = ops.MatMul(transpose_b=True).shard(((DATA_PARALLEL, 1), (MODEL_PARALLEL, 1)))

    def construct(self, tokens: Tensor) -> Tensor:
        embedded, table = self.words(tokens)
        stream, _ = self.blocks(embedded + self.positions, self.mask)
        logits: Tensor = self.score(self.norm(stream).reshape(-1, WIDTH), table)
        return logits


class WithLoss(nn.Cell):
    def __init__(self, model: LanguageModel, config: nn.TransformerOpParallelConfig) -> None:
        super().__init__()
        self.model = model
        self.loss = CrossEntropyLoss(config.dp_mp_config)
        # The first tokens cannot be foretold.
        self.counts = Tensor(np.tile(np.arange(LENGTH) >= PERIOD - 1, BATCH), ms.float32)

    def construct(self, tokens: Tensor, following: Tensor) -> Tensor:
        loss: Tensor = self.loss(self.model(tokens), following.reshape(-1), self.counts)
        return loss


def main(steps: int = 200) -> None:
    ms.set_seed(1)
    ranks = DATA_PARALLEL * MODEL_PARALLEL
    ms.set_auto_parallel_context(
        parallel_mode="semi_auto_parallel", device_num=ranks, full_batch=True
    )
    config = nn.TransformerOpParallelConfig(DATA_PARALLEL, MODEL_PARALLEL, vocab_emb_dp=False)
    model = LanguageModel(config)
    train = nn.TrainOneStepCell(WithLoss(model, config), nn.Adam(model.trainable_params(), 0.005))
    train.set_train()

    # With real ranks, call `mindspore.communication.init()` first, and then `train` itself.
    for step in range(steps):
        loss = porcini.simulate(train, *make_batch())
        if step % 50 == 0:
            print(f"step {step}: loss {float(loss):.3f}")

    tokens, following = make_batch()
    model.set_train(False)
    sharded = porcini.simulate(model, tokens)
    ms.reset_auto_parallel_context()
    print(f"{ranks} ranks and one device differ by {abs(sharded - model(tokens)).max():.1g}")
    is_right = sharded.argmax(1).reshape(BATCH, LENGTH) == following
    print(f"accuracy on new sequences: {np.mean(is_right.asnumpy()[:, PERIOD - 1 :]):.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
