"""The MindRecord file format, whose names scripts import even when they read other files."""

from mindspore._unimplemented import unimplemented_names

__getattr__ = unimplemented_names(
    __name__,
    """Cifar10ToMR Cifar100ToMR CsvToMR FileReader FileWriter ImageNetToMR MindPage MnistToMR
    TFRecordToMR""",
)
