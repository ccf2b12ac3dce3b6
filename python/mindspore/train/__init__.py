"""Saving and restoring what a network has learnt."""

from mindspore.train.serialization import load_checkpoint, load_param_into_net, save_checkpoint
