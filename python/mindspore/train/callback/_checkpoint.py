"""Saving checkpoints in the course of training."""

import os
import re
import time
from pathlib import Path
from typing import Any

from mindspore import log
from mindspore.train import serialization
from mindspore.train._checks import Check
from mindspore.train.callback._callback import Callback, RunContext, step_in_epoch
from mindspore.train.callback._checkpoint_config import COUNTERS, CheckpointConfig


class ModelCheckpoint(Callback):
    """Saves `<prefix>-<epoch>_<step in epoch>.ckpt` as `config` says, and when training ends.

    If the folder has files of an earlier run, the prefix gets a number: `<prefix>_1`. Only files
    that this callback saved are deleted, and only once a newer one is whole.
    """

    def __init__(
        self,
        prefix: str = "CKP",
        directory: str | os.PathLike[str] | None = None,
        config: CheckpointConfig | None = None,
    ) -> None:
        check = Check("ModelCheckpoint")
        if not isinstance(prefix, str) or "/" in prefix:
            check.fail("prefix", prefix, "a str without '/'")
        check.types(str, os.PathLike, type(None), directory=directory)
        check.types(CheckpointConfig, type(None), config=config)
        self._directory = os.path.realpath(directory or os.curdir)
        os.makedirs(self._directory, exist_ok=True)
        self._prefix = _unused_prefix(prefix, os.listdir(self._directory))
        self._config = config or CheckpointConfig()
        self._latest_ckpt_file_name = ""
        self._last_triggered_step = 0
        self._last_time = time.monotonic()
        self._kept: dict[str, float] = {}  # When each file was saved, oldest first.
        self._running: Any = None  # The state of the run under way.

    @property
    def latest_ckpt_file_name(self) -> str:
        """The path of the last file saved, or "" before the first."""
        return self._latest_ckpt_file_name

    def begin(self, run_context: RunContext) -> None:
        self._running = run_context.original_args()
        first_step = self._running.get("cur_step_num", 0)
        self._last_triggered_step = min(self._last_triggered_step, first_step)

    def step_end(self, run_context: RunContext) -> None:
        self._save_ckpt(run_context.original_args())

    def end(self, run_context: RunContext) -> None:
        self._save_ckpt(run_context.original_args(), force_to_save=True)
        self._prune()

    def __exit__(self, *err: Any) -> None:
        params, self._running = self._running, None
        if any(err) and params is not None and self._config.exception_save:
            self._write(params, "_breakpoint")

    def _is_due(self, step: int, forced: bool) -> bool:
        if step == self._last_triggered_step:
            return False
        if steps := self._config.save_checkpoint_steps:
            return forced or step >= self._last_triggered_step + steps
        if seconds := self._config.save_checkpoint_seconds:
            return forced or time.monotonic() > self._last_time + seconds
        return False

    def _save_ckpt(self, cb_params: Any, force_to_save: bool = False) -> None:
        if not self._is_due(cb_params.cur_step_num, force_to_save):
            return
        self._prune()  # After an asynchronous save, this is the first chance.
        path = self._latest_ckpt_file_name = self._write(cb_params)
        self._last_triggered_step = cb_params.cur_step_num
        self._kept.pop(path, None)
        self._kept[path] = self._last_time = time.monotonic()
        if not self._config.async_save:
            self._prune()

    def _write(self, params: Any, suffix: str = "") -> str:
        config = self._config
        name = f"{self._prefix}-{params.cur_epoch_num}_{step_in_epoch(params)}{suffix}.ckpt"
        path = os.path.join(self._directory, name)
        appended = {
            key: value + params[COUNTERS[key]] if key in COUNTERS else value
            for key, value in (config.append_dict or {}).items()
        }
        network = params.train_network if config.saved_network is None else config.saved_network
        os.makedirs(self._directory, exist_ok=True)
        # A rank that has failed cannot wait for the others' slices.
        integrates = config.integrated_save and not suffix
        serialization.save_checkpoint(network, path, integrates, config.async_save, appended)
        return path

    def _prune(self) -> None:
        """Waits for the latest file, and then deletes those that it makes needless."""
        serialization._finish_saving()
        self._kept = {path: when for path, when in self._kept.items() if os.path.exists(path)}
        for path in self._surplus():
            del self._kept[path]
            try:
                Path(path).unlink()
            except OSError as error:
                log.warning("ModelCheckpoint: could not delete an old file: %s", error)

    def _surplus(self) -> list[str]:
        paths = list(self._kept)
        if most := self._config.keep_checkpoint_max:
            return paths[:-most]
        period = 60 * (self._config.keep_checkpoint_per_n_minutes or 0)
        match paths:
            case [*_, older, previous, _] if self._kept[previous] < self._kept[older] + period:
                return [previous]
        return []


def _unused_prefix(prefix: str, files: list[str]) -> str:
    pattern = re.compile(rf"{re.escape(prefix)}(?:_(\d+))?-.*\.ckpt")
    runs = [int(found[1] or 0) for name in files if (found := pattern.fullmatch(name))]
    return f"{prefix}_{max(runs) + 1}" if runs else prefix
