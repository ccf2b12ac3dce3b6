"""The recommenders, and the networks on graphs."""

from types import SimpleNamespace as Settings
from typing import Any

from cases import Case, Table, bits, changed, config, ids, normal, ones, src

import mindspore as ms

BATCH, FIELDS, NODES = 4, 39, 6


def clicks(step: Any) -> Case:
    return Case(step, ids(BATCH, FIELDS), normal(BATCH, FIELDS), bits(BATCH, 1), step=None)


def deep_and_cross() -> Case:
    own = src.deep_and_cross
    net = own.DeepCrossModel(changed(src.config.DeepCrossConfig(), batch_size=BATCH, vocab_size=8))
    return clicks(own.TrainStepWrap(own.NetWithLossClass(net)))


def deepfm() -> Case:
    settings = config(batch_size=BATCH, data_vocab_size=8)
    return clicks(src.deepfm.ModelBuilder(settings, settings).get_train_eval_net()[0])


def wide_and_deep() -> Case:
    own, settings = src.wide_and_deep, config(batch_size=BATCH, vocab_size=8)
    return clicks(own.TrainStepWrap(own.NetWithLossClass(own.WideDeepModel(settings), settings)))


def multitable() -> Case:
    own, width = src.wide_and_deep, 32 + 64 + 128 + 64 + 6 * 64
    settings = changed(src.config.WideDeepConfig(), batch_size=BATCH, input_emb_dim=width)
    step = own.TrainStepWrap(own.NetWithLossClass(own.WideDeepModel(settings), settings), settings)
    singles = [ids(BATCH, 1) for _ in range(3)]
    bags = [each for _ in range(6) for each in (ids(BATCH, 3), bits(BATCH, 3))]
    return Case(step, bits(BATCH), normal(BATCH, 32), *singles, *bags, *[ids(BATCH)] * 4, step=None)


def naml() -> Case:
    settings = config(batch_size=2, n_words=8, n_browsed_news=3, neg_sample=2, phase="train")
    sizes = 1, 1, settings.n_words_title, settings.n_words_abstract
    news = (ids(2, 3, size) for size in sizes * 2)
    return Case(src.naml.NAMLWithLossCell(src.naml.NAML(settings)), *news, bits(2, 3))


def ncf() -> Case:
    net = src.ncf.NetWithLossClass(src.ncf.NCFModel(8, 8, 16, [64, 32, 16], 0, [0.0] * 3, 16))
    inputs = ids(BATCH, 1), ids(BATCH, 1), ids(BATCH, 1, below=2), ones(BATCH, 1, dtype=ms.float32)
    return Case(src.ncf.TrainStepWrap(net, 10), *inputs, step=None)


def tbnet() -> Case:
    sizes = {"num_entity": 8, "num_relation": 8, "embedding_dim": 4, "batch_size": BATCH}
    settings = Settings(
        **sizes, **dict.fromkeys(("kge_weight", "node_weight", "l2_weight", "lr"), 0.1)
    )
    net = src.tbnet.NetWithLossClass(src.tbnet.TBNet(settings), settings)
    paths = (ids(BATCH, 3) for _ in range(4))
    return Case(src.tbnet.TrainStepWrap(net, 0.1), ids(BATCH), *paths, bits(BATCH), step=None)


def bgcf() -> Case:
    net = src.bgcf.BGCF([16, 8, 8], 16, "tanh", [0.0, 0.2, 0.3], 8, 8, 16)
    pairs = ids(BATCH), ids(BATCH), ids(BATCH, 10), ids(BATCH), ids(BATCH)
    groups = (ids(n * BATCH, *near) for n in (2, 2, 10) for near in ((), (3,), (2,)))
    step = src.callback.TrainBGCF(net, 10, 0.03, 0.1, 1e-8)
    step.loss_train_net.network.set_grad()  # Or an eager step draws its dropout twice.
    return Case(step, *pairs, *groups, step=None)


def gat() -> Case:
    net = src.gat.GAT(5, 3, NODES, [8], [2, 1], 0.4, 0.4)
    step = src.utils.TrainGAT(net, 3, bits(1, NODES, 3), ones(1, NODES), 0.1, 1e-3)
    return Case(step, normal(1, NODES, 5), normal(1, NODES, NODES), step=None)


def gcn() -> Case:
    settings = src.config.ConfigGCN()
    labels = bits(NODES, 3).asnumpy(), ones(NODES).asnumpy()
    step = src.metrics.TrainNetWrapper(src.gcn.GCN(settings, 5, 3), *labels, settings)
    return Case(step, bits(NODES, NODES), normal(NODES, 5), step=None)


MODELS: Table = {
    "gnn/bgcf": bgcf,
    "gnn/gat": gat,
    "gnn/gcn": gcn,
    "recommend/deep_and_cross": deep_and_cross,
    "recommend/deepfm": deepfm,
    "recommend/naml": naml,
    "recommend/ncf": ncf,
    "recommend/tbnet": tbnet,
    "recommend/wide_and_deep": wide_and_deep,
    "recommend/wide_and_deep_multitable": multitable,
}
