"""The datasets and samplers."""

from mindspore._unimplemented import unimplemented_names
from mindspore.dataset.engine._batching import BatchInfo
from mindspore.dataset.engine._indexed import MappableDataset
from mindspore.dataset.engine.datasets import Dataset, zip
from mindspore.dataset.engine.datasets_standard_format import MindDataset
from mindspore.dataset.engine.datasets_text import CSVDataset, Shuffle, TextFileDataset
from mindspore.dataset.engine.datasets_user_defined import (
    GeneratorDataset,
    NumpySlicesDataset,
    PaddedDataset,
)
from mindspore.dataset.engine.datasets_vision import (
    Cifar10Dataset,
    Cifar100Dataset,
    FashionMnistDataset,
    ImageFolderDataset,
    MnistDataset,
)
from mindspore.dataset.engine.samplers import (
    DistributedSampler,
    PKSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    SubsetSampler,
    WeightedRandomSampler,
)

__getattr__ = unimplemented_names(
    "mindspore.dataset",
    """AGNewsDataset AmazonReviewDataset CLUEDataset CMUArcticDataset Caltech101Dataset
    Caltech256Dataset CelebADataset CityscapesDataset CoNLL2000Dataset CocoDataset DBpediaDataset
    DIV2KDataset DSCallback DatasetCache EMnistDataset EnWik9Dataset FakeImageDataset FlickrDataset
    Flowers102Dataset GTZANDataset GraphData IMDBDataset IWSLT2016Dataset IWSLT2017Dataset
    KITTIDataset KMnistDataset LFWDataset LJSpeechDataset LSUNDataset LibriTTSDataset
    ManifestDataset Multi30kDataset OBSMindDataset OmniglotDataset PennTreebankDataset
    PhotoTourDataset Places365Dataset QMnistDataset RandomDataset SBDataset SBUDataset SQuADDataset
    STL10Dataset SVHNDataset Schema SemeionDataset SogouNewsDataset SpeechCommandsDataset
    TFRecordDataset TedliumDataset UDPOSDataset USPSDataset VOCDataset WIDERFaceDataset
    WaitedDSCallback WikiTextDataset YahooAnswersDataset YelpReviewDataset YesNoDataset compare
    deserialize serialize show""",
)
