"""Small datasets and files, and their contents as lists."""

import io

import google_crc32c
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


def encoded(image, kind):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def _varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number, data):
    return bytes([number << 3 | 2]) + _varint(len(data)) + data


def _feature(values):
    if all(isinstance(each, int) for each in values):
        return _field(3, _field(1, b"".join(map(_varint, values))))
    if isinstance(values[0], float):
        return _field(2, _field(1, np.float32(values).tobytes()))
    return _field(1, b"".join(_field(1, each) for each in values))


def checksummed(data):
    crc = google_crc32c.value(data)
    return data + (((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32).to_bytes(4, "little")


def example(**features):
    entries = (_field(1, name.encode()) + _field(2, _feature(x)) for name, x in features.items())
    return _field(1, b"".join(_field(1, entry) for entry in entries))


def tfrecord(*messages):
    return b"".join(checksummed(len(x).to_bytes(8, "little")) + checksummed(x) for x in messages)
