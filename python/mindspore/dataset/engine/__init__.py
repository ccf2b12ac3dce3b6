"""The datasets and samplers."""

from mindspore._unimplemented import unimplemented_names
from mindspore.dataset.engine._batching import BatchInfo as BatchInfo
from mindspore.dataset.engine._files import Shuffle as Shuffle
from mindspore.dataset.engine._indexed import MappableDataset as MappableDataset
from mindspore.dataset.engine.cache_client import DatasetCache as DatasetCache
from mindspore.dataset.engine.datasets import Dataset as Dataset, zip as zip
from mindspore.dataset.engine.datasets_standard_format import (
    MindDataset as MindDataset,
    TFRecordDataset as TFRecordDataset,
)
from mindspore.dataset.engine.datasets_text import (
    CLUEDataset as CLUEDataset,
    CSVDataset as CSVDataset,
    TextFileDataset as TextFileDataset,
)
from mindspore.dataset.engine.datasets_user_defined import (
    GeneratorDataset as GeneratorDataset,
    NumpySlicesDataset as NumpySlicesDataset,
    PaddedDataset as PaddedDataset,
)
from mindspore.dataset.engine.datasets_vision import (
    Cifar10Dataset as Cifar10Dataset,
    Cifar100Dataset as Cifar100Dataset,
    CocoDataset as CocoDataset,
    FashionMnistDataset as FashionMnistDataset,
    ImageFolderDataset as ImageFolderDataset,
    KMnistDataset as KMnistDataset,
    ManifestDataset as ManifestDataset,
    MnistDataset as MnistDataset,
    VOCDataset as VOCDataset,
)
from mindspore.dataset.engine.graphdata import (
    GraphData as GraphData,
    OutputFormat as OutputFormat,
    SamplingStrategy as SamplingStrategy,
)
from mindspore.dataset.engine.samplers import (
    DistributedSampler as DistributedSampler,
    PKSampler as PKSampler,
    RandomSampler as RandomSampler,
    Sampler as Sampler,
    SequentialSampler as SequentialSampler,
    SubsetRandomSampler as SubsetRandomSampler,
    SubsetSampler as SubsetSampler,
    WeightedRandomSampler as WeightedRandomSampler,
)
from mindspore.dataset.engine.schema import Schema as Schema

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
