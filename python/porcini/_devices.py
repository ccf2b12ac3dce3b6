"""Which device the operators run on."""

import functools
import os
import sys
from pathlib import Path

from porcini import _caller, _core


@functools.cache
def gpus() -> _core.GpuSurvey:
    """What this machine offers. NVIDIA's wheels unpack into `nvidia/*/lib`."""
    for folder in filter(None, sys.path):
        for libraries in sorted(Path(folder).glob("nvidia/*/lib")):
            _core.add_library_folder(str(libraries))
    return _core.survey_gpus()


def _gpu_is_required() -> bool:
    return os.environ.get("PORCINI_REQUIRE_GPU") == "1"


_warn_once = functools.cache(_caller.warn)


def _fall_back(problem: str, instead: str) -> None:
    if _gpu_is_required():
        raise RuntimeError(f"{problem} PORCINI_REQUIRE_GPU=1 forbids running on {instead} instead.")
    _warn_once(f"{problem} Running on {instead} instead.")


class _Selection:
    """The device that was asked for. It starts only when an operator first needs it."""

    def __init__(self) -> None:
        self._wants_gpu: bool | None = None
        self._device_id = 0
        self._started_gpu: int | None = None
        self._start_later = self._start
        _core.choose_later(self._start_later)

    def request(self, wants_gpu: bool | None, device_id: int) -> None:
        """None takes a GPU if there is one. What cannot be had warns or raises now."""
        if wants_gpu:
            self._ordinal(device_id)
        self._wants_gpu, self._device_id = wants_gpu, device_id
        _core.choose_later(self._start_later)

    @property
    def is_on_gpu(self) -> bool:
        """Whether operators run on a GPU, or will."""
        return self._wants_gpu is not False and bool(gpus().devices)

    def _ordinal(self, device_id: int) -> int | None:
        count = len(gpus().devices)
        if count == 0:
            _fall_back(f"No GPU can be used: {gpus().problem.rstrip('.')}.", "the CPU")
            return None
        if device_id >= count:
            _fall_back(f"'device_id' is {device_id}; expected under {count}.", "device 0")
            device_id = 0
        if self._started_gpu not in (None, device_id):
            raise RuntimeError(
                f"'device_id' is {device_id}, but this process already runs on GPU "
                f"{self._started_gpu}; expected it to be set before the first operator."
            )
        return device_id

    def _start(self) -> None:
        wants_gpu = prefers_gpu() if self._wants_gpu is None else self._wants_gpu
        ordinal = self._ordinal(self._device_id) if wants_gpu else None
        if ordinal is None:
            _core.use_cpu()
        else:
            _core.use_gpu(ordinal)
            self._started_gpu = ordinal


def prefers_gpu() -> bool:
    """Whether a program that names no device gets the GPU."""
    return _gpu_is_required() or bool(gpus().devices)


selection = _Selection()
