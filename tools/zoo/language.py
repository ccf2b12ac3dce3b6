"""The models of text and speech."""

from types import SimpleNamespace as Settings
from typing import Any

from cases import (
    Case,
    Table,
    bits,
    changed,
    config,
    ids,
    normal,
    on_weights,
    ones,
    scaled,
    src,
    thor,
    top,
)

import mindspore as ms
from mindspore import Tensor, nn

TEXT = 2, 8
_SMALL = {"seq_length": 8, "vocab_size": 32, "hidden_size": 16, "num_hidden_layers": 2}
_SMALL |= {"num_attention_heads": 2, "intermediate_size": 32}


def sentences() -> tuple[Tensor, Tensor, Tensor]:
    """Tokens, their mask, and their segments."""
    return ids(*TEXT), ones(*TEXT), ids(*TEXT, below=2)


def pairs(count: int) -> list[Tensor]:
    """Several texts, each with its mask."""
    return [each for _ in range(count) for each in (ids(*TEXT), ones(*TEXT))]


def pretrained_bert(**optimizer: Any) -> Case:
    own = src.bert_for_pre_training
    net = own.BertNetworkWithLoss(src.bert_model.BertConfig(**_SMALL), True)
    labels = ids(2, 1, below=2), ids(2, 3), ids(2, 3), ones(2, 3, dtype=ms.float32)
    return Case(
        net, *sentences(), *labels, step=scaled(own.BertTrainOneStepWithLossScaleCell), **optimizer
    )


def classifier(settings: Any, network: Any, step: Any) -> Case:
    net = network(settings(**_SMALL), True, 8, dropout_prob=0.1)
    return Case(net, *sentences(), ids(2, 1), step=scaled(step))


def dgu() -> Case:
    own = src.bert_for_finetune
    return classifier(src.bert_model.BertConfig, own.BertCLS, own.BertFinetuneCell)


def ernie() -> Case:
    own = src.ernie_for_finetune
    return classifier(src.ernie_model.ErnieConfig, own.ErnieCLS, own.ErnieFinetuneCell)


def tinybert() -> Case:
    own, settings = src.tinybert_for_gd_td, src.tinybert_model.BertConfig(**_SMALL)
    teacher = src.tinybert_model.BertModel(settings, False)
    teacher.update_parameters_name("bert.bert.")
    ms.save_checkpoint(teacher, "teacher.ckpt")
    net = own.BertNetworkWithLoss_gd(settings, "teacher.ckpt", settings, True)
    return Case(net, *sentences(), step=scaled(own.BertTrainWithLossScaleCell))


def cpm() -> Case:
    ms.communication.init()
    own, settings = src.cpm_train, Settings(batch_size=2, seq_length=8, dp=1, mp=1, dropout=0.1)
    net, real = own.CPMWithLoss(*TEXT, 32, 16, settings, 2, 2), ones(*TEXT, dtype=ms.float32)
    inputs = ids(*TEXT), bits(*TEXT, 8), ids(*TEXT), real, real
    return Case(net, *inputs, step=scaled(own.CPMTrainOneStepWithLossScaleCell))


def duconv() -> Case:
    net = src.model.RetrievalWithLoss(src.bert.BertConfig(**_SMALL | {"hidden_size": 256}), True)
    return Case(net, ids(*TEXT), *sentences()[1:], ids(*TEXT), ones(2) * 5, ids(2, 1, below=2))


def fasttext() -> Case:
    own = src.fasttext_train
    net = own.FastTextNetWithLoss(32, 16, 8)
    return Case(net, ids(*TEXT), ones(2, 1) * 8, ids(2, 1), step=own.FastTextTrainOneStepCell)


def translation(**changes: Any) -> Any:
    return config(**_SMALL | changes, batch_size=2, dtype=ms.float32, compute_type=ms.float16)


def gnmt() -> Case:
    own = src.gnmt_model.gnmt_for_train
    net = own.GNMTNetworkWithLoss(translation(max_decode_length=8), True)
    step = own.GNMTTrainOneStepWithLossScaleCell
    return Case(
        net,
        *pairs(1),
        ids(*TEXT),
        *pairs(1),
        step=scaled(step),
        optimizer=on_weights(src.utils.optimizer.Adam),
    )


def transformer(own: Any) -> Case:
    net = own.TransformerNetworkWithLoss(translation(), True)
    return Case(net, *pairs(3), step=scaled(own.TransformerTrainOneStepWithLossScaleCell))


def gpt() -> Case:
    net = src.gpt.GPT(src.utils.GPTConfig(*TEXT, 32, 16, 2, 2))
    step = scaled(src.gpt_wrapcell.GPTTrainOneStepWithLossScaleCell)
    net = src.gpt.GPTWithLoss(net, nn.transformer.CrossEntropyLoss())
    return Case(net.set_grad(), ids(2, 9), step=step)  # Or an eager step draws its dropout twice.


def gru() -> Case:
    own = src.gru_for_train
    net = src.seq2seq.Seq2Seq(translation(src_vocab_size=32, trg_vocab_size=32, max_length=8))
    inputs = ids(*TEXT), ids(*TEXT), bits(2, 1, dtype=ms.bool_)
    return Case(
        own.GRUWithLossCell(net), *inputs, step=scaled(own.GRUTrainOneStepWithLossScaleCell)
    )


def pangu() -> Case:
    ms.communication.init()
    own, parallel = src.pangu_alpha, nn.TransformerOpParallelConfig()
    settings = src.pangu_alpha_config.PanguAlphaConfig(
        *TEXT, 32, 16, 32, 3, 2, parallel_config=parallel
    )
    net = own.PanGUAlphaWithLoss(
        settings, own.PanguAlphaModel(settings), nn.transformer.CrossEntropyLoss()
    )
    step = src.pangu_alpha_wrapcell.PanguAlphaTrainOneStepWithLossScaleCell
    step = scaled(step, enable_global_norm=True, config=settings)
    adam = on_weights(src.utils.FP32StateAdamWeightDecay)
    return Case(net, ids(2, 9), ids(*TEXT), bits(*TEXT, 8), step=step, optimizer=adam)


def lpcnet() -> Case:
    changed(src.lpcnet, FEATURE_CHUNK_SIZE=1)
    net = src.lpcnet.WithLossLPCNet(
        training=True, loss_fn=src.lossfuncs.SparseCategoricalCrossentropy("mean")
    )
    return Case(net, ids(2, 160, 3), normal(2, 5, 20), ids(2, 5, 1), ids(2, 160, 1))


def melgan() -> Case:
    loss = src.loss.MelganLoss_G()
    judge = top.train.BuildDisNetwork(src.model.MultiDiscriminator(), loss)
    step = src.trainonestep.TrainOneStepCellGEN
    inputs = normal(1, 1, 1024), normal(1, 80, 4), Tensor(16.0, ms.float32)
    return Case(src.model.Generator(0.2), *inputs, step=lambda *parts: step(*parts, judge, loss))


def tacotron() -> Case:
    changed(
        src.hparams.hparams, batch_size=2, max_text_len=8, decoder_rnn_dim=32, attention_rnn_dim=32
    )
    own = src.tacotron2
    net = own.NetWithLossClass(own.Tacotron2(), own.Tacotron2Loss()).to_float(ms.float16)
    masks = (ones(*shape, dtype=ms.bool_) for shape in (TEXT, (2, 80, 6), (*TEXT, 512)))
    inputs = ids(*TEXT), ones(2) * 8, normal(2, 80, 6), bits(2, 6), *masks
    return Case(net, *inputs, step=scaled(own.TrainStepWrap))


MODELS: Table = {
    "audio/lpcnet": lpcnet,
    "audio/melgan": melgan,
    "audio/tacotron2": tacotron,
    "nlp/bert": lambda: pretrained_bert(optimizer=on_weights(src.adam.AdamWeightDecayOp)),
    "nlp/bert_thor": lambda: pretrained_bert(optimizer=thor),
    "nlp/cpm": cpm,
    "nlp/dgu": dgu,
    "nlp/duconv": duconv,
    "nlp/emotect": ernie,
    "nlp/ernie": ernie,
    "nlp/fasttext": fasttext,
    "nlp/gnmt_v2": gnmt,
    "nlp/gpt": gpt,
    "nlp/gru": gru,
    "nlp/lstm": lambda: Case(
        src.lstm.SentimentNet(8, 16, 16, 2, True, 2, normal(8, 16), 2), ids(2, 500)
    ),
    "nlp/mass": lambda: transformer(src.transformer.transformer_for_train),
    "nlp/pangu_alpha": pangu,
    "nlp/textcnn": lambda: Case(src.textcnn.TextCNN(8, 8, 2, 16), ids(*TEXT)),
    "nlp/tinybert": tinybert,
    "nlp/transformer": lambda: transformer(src.transformer_for_train),
}
