"""The datasets and samplers."""

from mindspore._unimplemented import unimplemented_names
from mindspore.dataset.engine._batching import BatchInfo
from mindspore.dataset.engine._files import Shuffle
from mindspore.dataset.engine._indexed import MappableDataset
from mindspore.dataset.engine.cache_client import DatasetCache
from mindspore.dataset.engine.datasets import Dataset, zip
from mindspore.dataset.engine.datasets_standard_format import MindDataset, TFRecordDataset
from mindspore.dataset.engine.datasets_text import CLUEDataset, CSVDataset, TextFileDataset
from mindspore.dataset.engine.datasets_user_defined import (
    GeneratorDataset,
    NumpySlicesDataset,
    PaddedDataset,
)
from mindspore.dataset.engine.datasets_vision import (
    Cifar10Dataset,
    Cifar100Dataset,
    CocoDataset,
    FashionMnistDataset,
    ImageFolderDataset,
    KMnistDataset,
    ManifestDataset,
    MnistDataset,
    VOCDataset,
)
from mindspore.dataset.engine.graphdata import GraphData, OutputFormat, SamplingStrategy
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
from mindspore.dataset.engine.schema import Schema

__getattr__ = unimplemented_names(
    "mindspore.dataset",
    """AGNewsDataset AmazonReviewDataset CMUArcticDataset Caltech101Dataset Caltech256Dataset
    CelebADataset CityscapesDataset CoNLL2000Dataset DBpediaDataset DIV2KDataset DSCallback
    EMnistDataset EnWik9Dataset FakeImageDataset FlickrDataset Flowers102Dataset GTZANDataset
    IMDBDataset IWSLT2016Dataset IWSLT2017Dataset KITTIDataset LFWDataset LJSpeechDataset
    LSUNDataset LibriTTSDataset Multi30kDataset OBSMindDataset OmniglotDataset PennTreebankDataset
    PhotoTourDataset Places365Dataset QMnistDataset RandomDataset SBDataset SBUDataset SQuADDataset
    STL10Dataset SVHNDataset SemeionDataset SogouNewsDataset SpeechCommandsDataset TedliumDataset
    UDPOSDataset USPSDataset WIDERFaceDataset WaitedDSCallback WikiTextDataset YahooAnswersDataset
    YelpReviewDataset YesNoDataset compare deserialize serialize show""",
)
