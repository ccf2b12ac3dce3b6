"""Exchanges checkpoints between MindSpore and Porcini. It runs under either.

usage: exchange.py write|check FOLDER

The `.ckpt` files beside it come from `write`, under MindSpore 2.10.0 from PyPI.
"""

import sys
from pathlib import Path

import numpy as np

import mindspore as ms

DTYPES = ["bool", "float16", "float32", "float64"]
DTYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
RAMP = np.arange(-2, 4).reshape(2, 3)
ARRAYS = {f"layer.{dtype}": RAMP.astype(dtype) for dtype in DTYPES}
ARRAYS |= {"scalar": np.array(2.5, np.float32), "single": np.array([7], np.int32)}
NOTES = {"epoch": 3, "rate": 0.5, "best": True, "note": "cèpe 菌"}


def write(folder):
    tensors = [{"name": name, "data": ms.Tensor(array)} for name, array in ARRAYS.items()]
    ms.save_checkpoint(tensors, f"{folder}/tensors.ckpt")
    half = [{"name": "half", "data": ms.Tensor(RAMP.astype(np.float32), ms.bfloat16)}]
    ms.save_checkpoint(half, f"{folder}/later.ckpt", append_dict=dict(NOTES), crc_check=True)
    if hasattr(ms, "qint4x2"):  # Only MindSpore writes these.
        packed = [{"name": "packed", "data": ms.Tensor(RAMP.astype(np.int8), ms.qint4x2)}]
        ms.save_checkpoint(packed, f"{folder}/int4.ckpt")
        ms.save_checkpoint(tensors[:1], f"{folder}/encrypted.ckpt", enc_key=bytes(16))


def check(folder):
    tensors = ms.load_checkpoint(f"{folder}/tensors.ckpt")
    assert list(tensors) == list(ARRAYS)
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(tensors[name].asnumpy(), array, name, strict=True)
    later = ms.load_checkpoint(f"{folder}/later.ckpt", crc_check=True)
    half = later.pop("half")
    assert half.dtype == ms.bfloat16
    assert half.astype(ms.float32).asnumpy().tolist() == RAMP.tolist()
    assert {k: v if isinstance(v, str) else v.asnumpy().tolist() for k, v in later.items()} == NOTES


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
