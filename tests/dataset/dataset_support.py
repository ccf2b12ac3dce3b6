"""Small datasets, and their contents as lists."""

import numpy as np

import mindspore.dataset as ds


def numbers(count=10, name="x", **arguments):
    if "sampler" not in arguments:
        arguments.setdefault("shuffle", False)
    return ds.NumpySlicesDataset(np.arange(count), name, **arguments)


def rows(dataset):
    return list(dataset.create_tuple_iterator(num_epochs=1, output_numpy=True))


def table(dataset):
    return [[value.tolist() for value in row] for row in rows(dataset)]


def column(dataset, position=0):
    return [row[position] for row in table(dataset)]


def pixels(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
