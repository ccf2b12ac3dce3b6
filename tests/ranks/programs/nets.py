"""Three small networks, each in two parts that may be pipeline stages."""

import numpy as np

import mindspore as ms
from mindspore import context, nn, ops

BATCH, WIDTH, CLASSES = 16, 16, 4


class Perceptron(nn.Cell):
    shape = (WIDTH,)

    def __init__(self):
        super().__init__()
        self.first = self.make_first()
        self.second = nn.Dense(32, CLASSES, "he_uniform")
        self.first.pipeline_stage, self.second.pipeline_stage = 0, 1

    def make_first(self):
        return nn.Dense(WIDTH, 32, "he_uniform", activation="tanh")

    def cut_first(self, ranks):
        self.first.matmul.shard(((ranks // 2, 1), (2, 1)))

    def cut(self, ranks):
        if ranks > 1:
            self.cut_first(ranks)
            self.second.matmul.shard(((1, ranks), (1, ranks)))
        return self

    def construct(self, x):
        return self.second(self.first(x))


class Convolutional(Perceptron):
    shape = (2, 8, 8)

    def make_first(self):
        layers = nn.Conv2d(2, 8, 3, weight_init="he_uniform"), nn.SyncBatchNorm(8), nn.Tanh()
        return nn.SequentialCell(*layers, nn.AvgPool2d(4, 4), nn.Flatten())

    def cut_first(self, ranks):
        (convolution,) = (x for x in vars(self.first[0]).values() if isinstance(x, ops.Conv2D))
        convolution.shard(((1, 1, 2, 1), (ranks // 2, 1, 1, 1)))


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.words, self.norm = nn.Embedding(24, WIDTH, False, "ones"), nn.LayerNorm((WIDTH,))
        self.words.embedding_table.set_data(ms.Tensor(sample(0, 24, WIDTH)))
        self.mix = nn.CellList([nn.Dense(WIDTH, WIDTH, "he_uniform") for _ in range(3)])
        self.feed = nn.Dense(WIDTH, WIDTH, "he_uniform", activation="gelu")
        self.scores, self.blend = ops.BatchMatMul(transpose_b=True), ops.BatchMatMul()

    def construct(self, tokens):
        x = self.words(tokens)
        q, k, v = (f(self.norm(x)).reshape(-1, 2, 4, 4).swapaxes(1, 2) for f in self.mix)
        x = x + self.blend(ops.Softmax()(self.scores(q, k) / 2), v).swapaxes(1, 2).reshape(x.shape)
        return (x + self.feed(x)).reshape(-1, 32)


class Transformer(Perceptron):
    shape = (2,)

    def make_first(self):
        return Block()

    def cut_first(self, ranks):
        for product in self.first.scores, self.first.blend:
            product.shard(((ranks // 2, 2, 1, 1),) * 2)
        for dense in self.first.mix:
            dense.matmul.shard(((ranks // 2, 1), (2, 1)))


def sample(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype("float32")


def batch_for(kind, step):
    random = np.random.default_rng(step)
    tokens = random.integers(24, size=(BATCH, *kind.shape), dtype="int32")
    x = tokens if kind is Transformer else sample(step, BATCH, *kind.shape)
    return x, random.integers(CLASSES, size=BATCH, dtype="int32")


def share_of(batch, rank, ranks):
    return [ms.Tensor(np.split(x, ranks)[rank % ranks]) for x in batch]


def loss_function():
    return nn.SoftmaxCrossEntropyWithLogits(True, "mean")


def optimizer_for(net):
    return nn.Momentum(net.trainable_params(), 0.02, 0.9)


def step_for(net, micro_batches=1):
    loss = nn.WithLossCell(net, loss_function())
    loss = nn.PipelineCell(loss, micro_batches) if micro_batches > 1 else loss
    step = nn.TrainOneStepCell(loss, optimizer_for(net)).set_train()
    step.set_auto_parallel()
    return step


def use(parallel_mode, **settings):
    context.reset_auto_parallel_context()
    every_size = {"parallel_optimizer_threshold": 0}
    context.set_auto_parallel_context(
        parallel_mode=parallel_mode, parallel_optimizer_config=every_size, **settings
    )
