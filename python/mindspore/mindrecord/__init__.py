"""Writes and reads MindRecord files. `mindspore.dataset.MindDataset` feeds them to training."""

from mindspore._unimplemented import also_as_submodules, unimplemented_names
from mindspore.mindrecord._errors import *
from mindspore.mindrecord.filereader import FileReader as FileReader
from mindspore.mindrecord.filewriter import (
    FAILED as FAILED,
    SUCCESS as SUCCESS,
    FileWriter as FileWriter,
)

also_as_submodules(__name__, "common common.exceptions shardutils")
__getattr__ = unimplemented_names(
    __name__, "Cifar10ToMR Cifar100ToMR CsvToMR ImageNetToMR MindPage MnistToMR TFRecordToMR"
)
