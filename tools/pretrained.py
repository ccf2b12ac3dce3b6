"""Loads published weights into the model zoo's ResNet-50 and BERT, and compares with PyTorch.

usage: python tools/pretrained.py ZOO   (ZOO is the zoo's folder `official`)
"""

import argparse
import contextlib
import io
import re
import runpy
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
import transformers
from matplotlib import cbook
from PIL import Image

import mindspore as ms

RESNET, BERT = "microsoft/resnet-50", "google-bert/bert-base-uncased"
# The greatest difference allowed, as a share of an output's greatest magnitude.
TOLERANCE = 1e-4

# From PyTorch's names to the zoo's: patterns and what replaces them, in order.
RESNET_NAMES: dict[str, Any] = {
    r"resnet.embedder.embedder": "1",
    r"resnet.encoder.stages.(\d).layers": lambda stage: f"layer{int(stage[1]) + 1}",
    r"layer\.(\d)": lambda layer: str(int(layer[1]) + 1),
    r"normalization.weight": "normalization.gamma",
    r"normalization.bias": "normalization.beta",
    r"running_mean": "moving_mean",
    r"running_var": "moving_variance",
    r"shortcut.convolution": "down_sample_layer.0",
    r"shortcut.normalization": "down_sample_layer.1",
    r"(\d).convolution": r"conv\1",
    r"(\d).normalization": r"bn\1",
    r"classifier.1": "end_point",
}
BERT_NAMES = {
    r"embeddings.weight": "embedding.embedding_table",
    r"embeddings.word_embedding": "bert_embedding_lookup",
    r"embeddings.position": "embeddings.full_position",
    r"embeddings": "bert_embedding_postprocessor",
    r"encoder.layer": "bert_encoder.layers",
    r"self.(query|key|value)": r"attention.\1_layer",
    r"intermediate.dense": "intermediate",
    r"LayerNorm.weight": "layernorm.gamma",
    r"LayerNorm.bias": "layernorm.beta",
    r"pooler.dense": "dense",
}


@dataclass(frozen=True)
class Pair:
    """One network in the zoo's code and in PyTorch. The inputs are in the zoo's order."""

    ours: ms.nn.Cell
    theirs: Any
    names: dict[str, Any]
    inputs: dict[str, Any]


def pad_the_far_side(layer: Any, size: int, fill: float) -> None:
    """With a stride of 2 over an even extent, `same` padding has its odd pixel at the end."""
    before = (size - 2) // 2
    pad = torch.nn.ConstantPad2d((before, before + 1) * 2, fill)
    layer.padding = (0, 0)
    layer.register_forward_pre_hook(lambda _, inputs: pad(*inputs))


def resnet(zoo: Path) -> Pair:
    theirs = transformers.ResNetForImageClassification.from_pretrained(RESNET)
    for layer in theirs.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.eps = 1e-4
        elif isinstance(layer, torch.nn.MaxPool2d):
            pad_the_far_side(layer, layer.kernel_size, -np.inf)
        elif isinstance(layer, torch.nn.Conv2d) and min(*layer.stride, *layer.kernel_size) > 1:
            pad_the_far_side(layer, layer.kernel_size[0], 0)

    # On import it parses the command line, and prints its settings.
    sys.path.append(str(zoo / "cv/resnet"))
    with mock.patch("sys.argv", sys.argv[:1]), contextlib.redirect_stdout(io.StringIO()):
        module = runpy.run_path(str(zoo / "cv/resnet/src/resnet.py"))
    photograph = Image.open(cbook.get_sample_data("grace_hopper.jpg"))
    processor = transformers.AutoImageProcessor.from_pretrained(RESNET)
    inputs = dict(processor([photograph, photograph.rotate(90)], return_tensors="pt"))
    return Pair(module["resnet50"](theirs.config.num_labels), theirs, RESNET_NAMES, inputs)


def bert(zoo: Path) -> Pair:
    theirs = transformers.BertModel.from_pretrained(
        BERT, hidden_act="gelu_pytorch_tanh", layer_norm_eps=1e-7
    )
    module = runpy.run_path(str(zoo / "nlp/bert/src/bert_model.py"))
    config = module["BertConfig"](vocab_size=theirs.config.vocab_size, type_vocab_size=2)
    tokens = transformers.AutoTokenizer.from_pretrained(BERT)(
        ["Where do porcini grow?", "The second pair of sentences is the longer one."],
        ["Under pines and oaks.", "So the two are padded by different amounts."],
        padding="max_length",
        max_length=config.seq_length,
        return_tensors="pt",
    )
    inputs = {name: tokens[name] for name in ("input_ids", "token_type_ids", "attention_mask")}
    return Pair(module["BertModel"](config, is_training=False), theirs, BERT_NAMES, inputs)


def renamed(name: str, rules: dict[str, Any]) -> str:
    for pattern, replacement in rules.items():
        name = re.sub(pattern, replacement, name)
    return name


def copy_weights(pair: Pair) -> None:
    """They go through a checkpoint file, as a user's would."""
    weights = [
        {"name": renamed(name, pair.names), "data": ms.Tensor(value.numpy())}
        for name, value in pair.theirs.state_dict().items()
        if value.is_floating_point()
    ]
    with tempfile.TemporaryDirectory() as folder:
        ms.save_checkpoint(weights, f"{folder}/weights.ckpt")
        loaded = ms.load_checkpoint(f"{folder}/weights.ckpt")
    if unpaired := loaded.keys() ^ pair.ours.parameters_dict().keys():
        sys.exit(f"These weights are in only one of the networks: {', '.join(sorted(unpaired))}.")
    ms.load_param_into_net(pair.ours, loaded)


def agrees(pair: Pair) -> bool:
    copy_weights(pair)
    with torch.no_grad():
        expected = {name: y.numpy() for name, y in pair.theirs(**pair.inputs).items()}
    gaps = []
    for label, mode in ("graph", ms.GRAPH_MODE), ("eager", ms.PYNATIVE_MODE):
        ms.set_context(mode=mode)
        result = pair.ours(*(ms.Tensor(x.numpy()) for x in pair.inputs.values()))
        outputs = result if isinstance(result, tuple) else (result,)
        # BERT also returns its table of embeddings.
        for (name, want), got in zip(expected.items(), outputs, strict=False):
            gaps.append(np.abs(got.asnumpy() - want).max() / np.abs(want).max())
            print(f"{pair.ours.cls_name}, {label} mode: {name} {want.shape} within {gaps[-1]:.1e}")
    return all(gap < TOLERANCE for gap in gaps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("zoo", type=Path)
    zoo = parser.parse_args().zoo
    for folder in "cv/resnet", "nlp/bert":
        if not (zoo / folder).is_dir():
            parser.error(f"{zoo} has no {folder}; expected the zoo's folder `official`")
    sys.dont_write_bytecode = True
    if failed := [make.__name__ for make in (resnet, bert) if not agrees(make(zoo))]:
        sys.exit(f"Not within {TOLERANCE} of PyTorch: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
