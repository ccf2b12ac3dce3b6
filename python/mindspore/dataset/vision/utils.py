"""The choices that image transforms take."""

import enum


class Inter(enum.IntEnum):
    """How to interpolate between pixels."""

    NEAREST = 0
    ANTIALIAS = 1
    LINEAR = 2
    BILINEAR = LINEAR
    CUBIC = 3
    BICUBIC = CUBIC
    AREA = 4
    PILCUBIC = 5


class Border(str, enum.Enum):
    """What to pad with. The values are modes of `numpy.pad`."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"
