"""Logs for TensorBoard."""

import itertools
import os
import platform
import time
import urllib.parse
from collections.abc import Callable
from typing import Any

import numpy as np

from mindspore import log
from mindspore._unimplemented import also_as_submodules
from mindspore.common import _summaries
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.train._checks import Check

__all__ = ["SummaryRecord"]

_Entries = list[tuple[str, str, Any]]

_serial_numbers = itertools.count()


def exports_tensors(check: Check, export_options: dict[str, str | None] | None) -> bool:
    check.types(dict, type(None), export_options=export_options)
    check.items((export_options or {}).items(), str, type(None))
    if export_options not in (None, {}, {"tensor_format": None}, {"tensor_format": "npy"}):
        check.fail("export_options", export_options, "None or {'tensor_format': 'npy'}")
    return any((export_options or {}).values())


class SummaryRecord:
    """Writes what `add_value` and the summary operators give it to an event file in `log_dir`.

    The file stops growing at `max_file_size` bytes. That, or a failure to write, is logged once,
    or raised with `raise_exception`. `export_options` can have tensors saved as `.npy` files too.
    """

    def __init__(
        self,
        log_dir: str | os.PathLike[str],
        file_prefix: str = "events",
        file_suffix: str = "_MS",
        network: Cell | None = None,
        max_file_size: int | None = None,
        raise_exception: bool = False,
        export_options: dict[str, str | None] | None = None,
    ) -> None:
        check = Check("SummaryRecord")
        folder = check.folder("log_dir", log_dir)
        check.file_names(file_prefix=file_prefix, file_suffix=file_suffix)
        check.types(int, type(None), max_file_size=max_file_size)
        check.types(bool, raise_exception=raise_exception)
        self.network = network
        self._largest_size, self._raises, self._mode = max_file_size, raise_exception, "train"
        self._has_complained = self._has_shown_network = self._is_closed = False
        # By kind and tag, the latest values that are yet to be recorded.
        self._pending: dict[tuple[str, str], Tensor | str] = {}

        now = int(time.time())
        exports = exports_tensors(check, export_options)
        self._exports = folder / f"export_{now}" / "tensor" if exports else None
        writer = f"{platform.node()}.{os.getpid()}.{next(_serial_numbers)}"
        self._path = folder / f"{file_prefix}.out.tfevents.{now}.{writer}{file_suffix}"
        folder.mkdir(parents=True, exist_ok=True)
        _summaries.open_records.add(self)

    def __enter__(self) -> "SummaryRecord":
        if self._is_closed:
            raise ValueError("SummaryRecord: it is closed; expected a new one.")
        return self

    def __exit__(self, *err: object) -> None:
        self.close()

    @property
    def log_dir(self) -> str:
        """The path of the event file."""
        return str(self._path)

    def set_mode(self, mode: str) -> None:
        """In the mode "eval", the summary operators are not heard."""
        Check("SummaryRecord.set_mode").one_of(("train", "eval"), mode=mode)
        self._mode = mode

    def add_value(self, plugin: str, name: str, value: Tensor | str) -> None:
        """Has `record` write a "scalar", an "image", a "histogram", a "tensor" or a "text"."""
        check = Check("SummaryRecord.add_value")
        check.one_of((*_summaries.KINDS, "text"), plugin=plugin)
        if not isinstance(name, str) or not name:
            check.fail("name", name, "a tag")
        check.types(str if plugin == "text" else Tensor, value=value)
        if isinstance(value, Tensor):
            _summaries.check(check.subject, plugin, name, value)
            value = value.copy()
        self._pending[plugin, name] = value

    def _hear(self, kind: str, name: str, value: Tensor) -> None:
        if self._mode == "train":
            self._pending[kind, name] = value.copy()

    def record(
        self,
        step: int,
        train_network: Cell | None = None,
        plugin_filter: Callable[[str], bool] | None = None,
    ) -> bool:
        """Writes the values since the last call, of the kinds that pass. False if it could not."""
        check = Check("SummaryRecord.record")
        check.at_least(-(2**63), int, step=step)
        check.types(Cell, type(None), train_network=train_network)
        if self._is_closed:
            log.error("SummaryRecord.record: it is closed, so nothing is recorded.")
            return False
        if self.network is not None and not self._has_shown_network:
            self._has_shown_network = True
            self.add_value("text", "network", str(self.network))
        pending, self._pending = self._pending, {}
        entries = [
            (kind, tag, value if isinstance(value, str) else value.asnumpy())
            for (kind, tag), value in pending.items()
            if plugin_filter is None or plugin_filter(kind)
        ]
        try:
            self._export(step, entries)
            self._append(step, entries)
        except (OSError, RuntimeError) as error:
            if self._raises:
                raise
            if not self._has_complained:
                self._has_complained = True
                log.error("SummaryRecord: step %d is not recorded. %s", step, error)
            return False
        return True

    def _export(self, step: int, entries: _Entries) -> None:
        for kind, tag, array in entries:
            if kind == "tensor" and self._exports is not None:
                self._exports.mkdir(parents=True, exist_ok=True)
                np.save(self._exports / f"{urllib.parse.quote(tag, safe='')}_{step}.npy", array)

    def _append(self, step: int, entries: _Entries) -> None:
        """All of the event or none, since a reader stops for good at half of one."""
        from mindspore.train import _events  # noqa: PLC0415 (protobuf is slow to import)

        with self._path.open("ab", buffering=0) as file:
            size = file.tell()
            data = b"" if size else _events.header()
            data += _events.summaries(step, entries) if entries else b""
            if self._largest_size is not None and 0 <= self._largest_size < size + len(data):
                raise RuntimeError(f"{self._path} would exceed {self._largest_size} bytes.")
            if file.write(data) != len(data):
                file.truncate(size)
                raise OSError(f"There is no room for more in {self._path}.")

    def flush(self) -> None:
        """Does nothing: `record` leaves nothing unwritten."""

    def close(self) -> None:
        self._is_closed = True
        self._pending = {}
        _summaries.open_records.discard(self)


also_as_submodules(__name__, "summary_record")
