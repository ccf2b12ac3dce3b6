"""The methods of `Dataset` and the samplers, against Python's own lists."""

import importlib

import numpy as np
import pytest
from dataset_support import column, numbers, rows, table

import mindspore as ms
import mindspore.dataset as ds
from mindspore.dataset.transforms.c_transforms import Duplicate

TEN = list(range(10))


def ragged():
    return ds.GeneratorDataset([np.arange(1, n) for n in (2, 4, 3)], "x", shuffle=False)


def chained():
    dataset = numbers(sampler=ds.SequentialSampler(3))
    dataset.add_sampler(ds.DistributedSampler(2, 1, shuffle=False))
    return dataset


class EveryThird(ds.Sampler):
    def __iter__(self):
        return iter(range(0, self.dataset_size, 3))


ROWS = {
    "take": (lambda: numbers().take(3), TEN[:3]),
    "take more": (lambda: numbers().take(30), TEN),
    "skip": (lambda: numbers().skip(7), TEN[7:]),
    "skip all": (lambda: numbers().skip(70).repeat(2), []),
    "repeat": (lambda: numbers().repeat(3), TEN * 3),
    "for ever": (lambda: numbers().repeat().skip(1).take(25), (TEN * 3)[1:26]),
    "filter": (lambda: numbers().filter(lambda x: x % 3 == 0), TEN[::3]),
    "concat": (lambda: numbers(2) + numbers(3), [0, 1, 0, 1, 2]),
    "padded": (lambda: numbers(2) + ds.PaddedDataset([{"x": 9}]), [0, 1, 9]),
    "apply": (lambda: numbers().apply(lambda d: d.take(2)), TEN[:2]),
    "map": (lambda: numbers(400).map([np.square, np.negative]), [-x * x for x in range(400)]),
    "batch": (lambda: numbers(5).batch(2), [[0, 1], [2, 3], [4]]),
    "drop": (lambda: numbers(5).batch(2, True), [[0, 1], [2, 3]]),
    "batch, repeat": (lambda: numbers(3).batch(2).repeat(2), [[0, 1], [2]] * 2),
    "repeat, batch": (lambda: numbers(3).repeat(2).batch(2), [[0, 1], [2, 0], [1, 2]]),
    "growing": (lambda: numbers(6).batch(lambda i: i.get_batch_num() + 1), [[0], [1, 2], TEN[3:6]]),
    "per batch": (
        lambda: (
            numbers(2)
            .batch(2, per_batch_map=lambda x, i: ([v + i.get_epoch_num() for v in x],))
            .repeat(2)
        ),
        [[0, 1], [1, 2]],
    ),
    "pad all": (lambda: ragged().batch(2, pad_info={}), [[[1, 0, 0], [1, 2, 3]], [[1, 2]]]),
    "pad to": (lambda: ragged().batch(3, pad_info={"x": ([2], -1)}), [[[1, -1], [1, 2], [1, 2]]]),
    "num_samples": (lambda: numbers(num_samples=4), TEN[:4]),
    "shard": (lambda: numbers(num_shards=4, shard_id=1), [1, 5, 9]),
    "shard wraps": (lambda: numbers(num_shards=4, shard_id=3), [3, 7, 1]),
    "offset": (lambda: numbers(sampler=ds.DistributedSampler(4, 0, False, offset=1)), [3, 7]),
    "sequential": (lambda: numbers(sampler=ds.SequentialSampler(2, 3)), [2, 3, 4]),
    "subset": (lambda: numbers(sampler=[4, 4, 1]), [4, 4, 1]),
    "weighted": (lambda: numbers(sampler=ds.WeightedRandomSampler([0, 0, 5], 3)), [2, 2, 2]),
    "own sampler": (lambda: numbers(sampler=EveryThird()), TEN[::3]),
    "iterable sampler": (lambda: numbers(sampler=range(3, 0, -1)), [3, 2, 1]),
    "one-shot sampler": (lambda: numbers(sampler=iter([5, 2])), [5, 2]),
    "child sampler": (chained, [4, 6, 8, 3]),
    "split in order": (lambda: numbers().split([0.7, 0.3], randomize=False)[1], TEN[7:]),
}


@pytest.mark.parametrize("name", ROWS)
def test_rows_and_their_number(name):
    make, expected = ROWS[name]
    dataset = make()
    assert dataset.get_dataset_size() == len(expected)
    assert column(dataset) == expected


COLUMNS = {
    "first by default": (lambda d: d.map(np.negative), {"a": -1, "b": 2, "c": 3}),
    "in place": (lambda d: d.map(np.negative, "b", "n"), {"a": 1, "n": -2, "c": 3}),
    "swap": (lambda d: d.map(lambda x, y: (y, x), ["c", "a"]), {"a": 3, "b": 2, "c": 1}),
    "fewer": (lambda d: d.map(np.add, ["b", "c"], "s"), {"s": 5, "a": 1}),
    "more": (lambda d: d.map(Duplicate(), "c", ["c", "d"]), {"c": 3, "d": 3, "a": 1, "b": 2}),
    "ordered": (lambda d: d.map(np.add, ["b", "c"], "s", ["a", "s"]), {"a": 1, "s": 5}),
    "project": (lambda d: d.project(["c", "a"]), {"c": 3, "a": 1}),
    "rename": (lambda d: d.rename("b", "z"), {"a": 1, "z": 2, "c": 3}),
    "zip": (lambda d: ds.zip((numbers().repeat(), d)), {"x": 0, "a": 1, "b": 2, "c": 3}),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_columns(name):
    change, expected = COLUMNS[name]
    dataset = change(ds.NumpySlicesDataset({"a": [1], "b": [2], "c": [3]}))
    assert dataset.get_col_names() == list(expected)
    assert list(dataset.create_dict_iterator(output_numpy=True)) == [expected]


SHUFFLES = {
    "source": lambda: numbers(50, shuffle=None),
    "small buffer": lambda: numbers(50).shuffle(8),
    "large buffer": lambda: numbers(50).shuffle(1000),
    "subset": lambda: numbers(99, sampler=ds.SubsetRandomSampler(range(50))),
    "weights": lambda: numbers(50, sampler=ds.WeightedRandomSampler([1] * 50, None, False)),
}


@pytest.mark.parametrize("name", SHUFFLES)
def test_a_shuffle_follows_the_seed_and_changes_each_epoch(name):
    make = SHUFFLES[name]
    iterator = make().create_tuple_iterator(output_numpy=True)
    first, second = ([int(x) for (x,) in iterator] for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(50))
    assert first != second
    assert column(make()) == first
    twice = column(make().repeat(2))
    assert twice[:50] != twice[50:]
    ms.set_seed(8)
    assert ds.config.get_seed() == 8
    assert column(make()) != first


def test_a_row_leaves_a_shuffle_at_most_a_buffer_early():
    assert all(x < i + 8 for i, x in enumerate(column(numbers(3000).shuffle(8))))


def test_shuffled_shards_cover_the_rows_without_a_seed():
    ds.config._options.reset()
    shards = [numbers(30, shuffle=True, num_shards=3, shard_id=i) for i in range(3)]
    epochs = [[x for shard in shards for x in column(shard)] for _ in range(2)]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(30))
    assert epochs[0] != epochs[1]


@pytest.mark.parametrize("step", [lambda d: d, lambda d: d.shuffle(9).map(abs)])
def test_the_parts_of_a_split_stay_apart_without_a_seed(step):
    ds.config._options.reset()
    large, small = step(numbers(40, shuffle=True)).split([0.75, 0.25])
    assert small.get_dataset_size() == 10
    assert sorted(column(large.repeat(2)) + column(small) * 2) == sorted(list(range(40)) * 2)


def test_a_new_sampler_stays_inside_its_part_of_a_split():
    large, small = numbers().split([8, 2])
    found = column(small)
    for shard in range(2):
        large.use_sampler(ds.DistributedSampler(2, shard, shuffle=False))
        found += column(large)
    assert sorted(found) == TEN


class Pairs(ds.Sampler):
    def __iter__(self):
        return iter([[1, 8], [9, 3]])


@pytest.mark.parametrize("sampler", [Pairs, lambda: iter(Pairs())])
def test_a_list_from_a_sampler_is_one_index_for_a_users_source(sampler):
    class Sums:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return index.sum()

    assert column(ds.GeneratorDataset(Sums(), "sum", sampler=sampler())) == [9, 12]
    assert column(numbers(sampler=sampler())) == [1, 8, 9, 3]


def test_a_zip_is_a_source_for_every_epoch():
    pairs = ds.GeneratorDataset(zip([1, 2], [3, 4], strict=True), ["a", "b"], shuffle=False)
    assert table(pairs.repeat(2)) == [[1, 3], [2, 4]] * 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [[[1, 0], [2, 2]], [[3, 3, 3]], [[4, 4, 4, 4]], [[1]]]),
        ({"drop_remainder": True}, [[[1, 0], [2, 2]], [[3, 3, 3]], [[4, 4, 4, 4]]]),
        (
            {"pad_info": {"x": ([None], 9)}, "pad_to_bucket_boundary": True},
            [[[1, 9], [2, 2]], [[3, 3, 3, 9]], [[4, 4, 4, 4]], [[1, 9]]],
        ),
        (
            {"element_length_function": lambda x: 5 * x[0]},
            [[[1, 0, 0, 0], [2, 2, 0, 0], [3, 3, 3, 0], [4] * 4, [1, 0, 0, 0]]],
        ),
    ],
)
def test_buckets(options, expected):
    source = ds.GeneratorDataset([np.full(n, n) for n in (1, 2, 3, 4, 1)], "x", shuffle=False)
    batches = source.bucket_batch_by_length("x", [3, 5], [2, 1, 9], **options)
    assert (column(batches), batches.get_dataset_size()) == (expected, len(expected))


def test_what_a_dataset_says_of_itself():
    dataset = ds.NumpySlicesDataset((np.zeros((7, 2), np.float32), [1] * 7)).batch(3).repeat(2)
    assert dataset.output_shapes() == [[3, 2], [3]]
    assert dataset.output_types() == [np.float32, np.int64]
    assert (dataset.get_batch_size(), dataset.get_repeat_count()) == (3, 2)
    assert dataset.get_col_names() == ["column_0", "column_1"]
    assert dataset.repeat().batch(2).get_dataset_size() == -1


def test_iterators_give_tensors_and_text():
    ((x, word),) = ds.NumpySlicesDataset({"x": np.uint32([3]), "word": ["牛肝菌"]})
    assert isinstance(x, ms.Tensor)
    assert (x.dtype, x.shape, int(x)) == (ms.uint32, (), 3)
    assert word.asnumpy() == "牛肝菌"


def test_an_iterator_has_only_its_epochs():
    iterator = numbers(2).create_dict_iterator(num_epochs=2, output_numpy=True)
    assert [len(list(iterator)) for _ in range(2)] == [2, 2]
    with pytest.raises(RuntimeError, match="num_epochs"):
        next(iterator)


def test_epoch_numbers_run_on_through_a_repeat():
    batches = numbers(1).batch(1, per_batch_map=lambda x, info: ([info.get_epoch_num()],))
    iterator = batches.repeat(2).create_tuple_iterator(output_numpy=True)
    assert [x.item() for _ in range(2) for (x,) in iterator] == [0, 1, 2, 3]


def test_a_transform_that_writes_leaves_the_source_alone():
    data = np.zeros((3, 2))
    dataset = ds.NumpySlicesDataset(data).map(lambda x: np.add(x, 1, out=x))
    assert table(dataset.repeat(2)) == [[[1, 1]]] * 6
    assert not data.any()


BAD = [
    (lambda: numbers().batch(0), ValueError, "batch: 'batch_size' is 0; expected 1 or more"),
    (lambda: numbers().batch("2"), TypeError, "'batch_size' is '2'; expected an int"),
    (lambda: numbers().map(3), TypeError, "map: 'operations' is 3"),
    (lambda: numbers().map(abs, "y"), RuntimeError, r"map: .*\['y'\]; expected some of \['x'\]"),
    (lambda: numbers().map(lambda x: (x, x)), RuntimeError, "map: got 2 values"),
    (lambda: numbers().map(lambda x: None), RuntimeError, "map: got None"),
    (lambda: numbers().map(lambda x: next(iter(()))), RuntimeError, "StopIteration"),
    (lambda: numbers().filter(lambda x: x.size / 0), RuntimeError, r"pipelines.py:\d+ raised Zero"),
    (lambda: ragged().batch(2), RuntimeError, r"'x' has rows of shapes \[\(1,\), \(3,\)\]"),
    (lambda: numbers().zip(numbers()), RuntimeError, "zip: .* expected different names"),
    (lambda: numbers() + numbers(name="y"), RuntimeError, "concat: "),
    (lambda: numbers().split([3, 3]), RuntimeError, "10 rows in all"),
    (lambda: numbers().split([0.3, 0.3]), ValueError, "add up to 1"),
    (lambda: numbers(num_shards=2), RuntimeError, "together"),
    (lambda: numbers(num_shards=2, shard_id=2), ValueError, "'shard_id' is 2; expected 0 to 1"),
    (lambda: numbers(sampler=[10]), RuntimeError, "index 10; expected 0 to 9"),
    (lambda: numbers(sampler=ds.RandomSampler(), shuffle=True), RuntimeError, "'sampler'"),
    (lambda: ds.NumpySlicesDataset(([1], [1, 2])), ValueError, "expected one length"),
    (lambda: ds.config.set_prefetch_size(0), ValueError, "'prefetch_size' is 0"),
    (lambda: ds.OBSMindDataset("x"), NotImplementedError, "OBSMindDataset is not implemented"),
    (lambda: numbers().flat_map(list), NotImplementedError, "flat_map is not implemented"),
    (
        lambda: numbers().map(abs, callbacks=1),
        NotImplementedError,
        "'callbacks' is not implemented",
    ),
]


@pytest.mark.parametrize(("make", "kind", "message"), BAD)
def test_bad_input(make, kind, message):
    with pytest.raises(kind, match=message):
        rows(make())


@pytest.mark.parametrize(
    "path",
    [
        "config.set_seed",
        "core.config.set_numa_enable",
        "engine.GeneratorDataset",
        "engine.datasets.Dataset",
        "text.to_str",
        "transforms.c_transforms.TypeCast",
        "transforms.py_transforms.Compose",
        "vision.Inter",
        "vision.utils.Border",
        "vision.c_transforms.Inter",
        "vision.py_transforms.ToTensor",
    ],
)
def test_old_module_paths(path):
    module, _, name = path.rpartition(".")
    assert callable(getattr(importlib.import_module(f"mindspore.dataset.{module}"), name))
