"""Settings for all pipelines. An iterator reads them when it starts."""

from collections.abc import Callable
from typing import Any

from mindspore._options import Option, Options
from mindspore._unimplemented import unimplemented_names
from mindspore.common import seed as global_seed
from mindspore.dataset import _random

_DEFAULT_SEED = 5489
_POSITIVE = range(1, 2**31)

_options = Options(
    "dataset.config",
    {
        "seed": Option(None, range(2**32), (int,)),
        "overridden_seed": Option(None, types=(int, type(None))),
        "prefetch_size": Option(16, _POSITIVE),
        "num_parallel_workers": Option(8, _POSITIVE),
        # The rest tune MindSpore's own engine, and have no effect.
        "auto_num_workers": Option(False),
        "auto_offload": Option(False),
        "autotune_interval": Option(0, range(2**31)),
        "callback_timeout": Option(60, _POSITIVE),
        "enable_autotune": Option(False),
        "enable_shared_mem": Option(True),
        "enable_watchdog": Option(True),
        "monitor_sampling_interval": Option(1000, _POSITIVE),
        "multiprocessing_timeout_interval": Option(300, _POSITIVE),
        "numa_enable": Option(False),
    },
)


def _chosen_seed() -> int | None:
    """This module's seed, unless `mindspore.set_seed` has changed its own since."""
    own: int | None = _options.get("seed")
    general = global_seed.get_seed()
    return own if own is not None and general == _options.get("overridden_seed") else general


def set_seed(seed: int) -> None:
    """Fixes the order of rows and the random transforms. It also seeds `random` and NumPy."""
    _options.update({"seed": seed, "overridden_seed": global_seed.get_seed()})
    _random.seed_globals(seed)


def get_seed() -> int:
    seed = _chosen_seed()
    return _DEFAULT_SEED if seed is None else seed


def set_prefetch_size(size: int) -> None:
    """How many rows or batches an iterator prepares ahead."""
    _options.update({"prefetch_size": size})


def set_num_parallel_workers(num: int) -> None:
    """The most threads for a step of built-in work that does not name a number itself."""
    _options.update({"num_parallel_workers": num})


def set_auto_num_workers(enable: bool) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"auto_num_workers": enable})


def set_auto_offload(offload: bool) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"auto_offload": offload})


def set_autotune_interval(interval: int) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"autotune_interval": interval})


def set_callback_timeout(timeout: int) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"callback_timeout": timeout})


def set_enable_autotune(enable: bool, filepath_prefix: str | None = None) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"enable_autotune": enable})


def set_enable_shared_mem(enable: bool) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"enable_shared_mem": enable})


def set_enable_watchdog(enable: bool) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"enable_watchdog": enable})


def set_monitor_sampling_interval(interval: int) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"monitor_sampling_interval": interval})


def set_multiprocessing_timeout_interval(interval: int) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"multiprocessing_timeout_interval": interval})


def set_numa_enable(numa_enable: bool) -> None:
    """It tunes MindSpore's engine, and has no effect here."""
    _options.update({"numa_enable": numa_enable})


def _getter(name: str) -> Callable[[], Any]:
    return lambda: _options.get(name)


get_prefetch_size = _getter("prefetch_size")
get_num_parallel_workers = _getter("num_parallel_workers")
get_auto_num_workers = _getter("auto_num_workers")
get_auto_offload = _getter("auto_offload")
get_autotune_interval = _getter("autotune_interval")
get_callback_timeout = _getter("callback_timeout")
get_enable_autotune = _getter("enable_autotune")
get_enable_shared_mem = _getter("enable_shared_mem")
get_enable_watchdog = _getter("enable_watchdog")
get_monitor_sampling_interval = _getter("monitor_sampling_interval")
get_multiprocessing_timeout_interval = _getter("multiprocessing_timeout_interval")
get_numa_enable = _getter("numa_enable")

__getattr__ = unimplemented_names(__name__, "load set_sending_batches")
