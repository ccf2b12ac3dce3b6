"""When checkpoints are saved, what they hold and how many are kept."""

from typing import Any

from mindspore.nn.cell import Cell
from mindspore.train._checks import Check

# What `append_info` may name, and where a run's state has it.
COUNTERS = {"epoch_num": "cur_epoch_num", "step_num": "cur_step_num"}


class CheckpointConfig:
    """The policy of a `ModelCheckpoint`. A count, unless it is 0 or None, overrides a time.

    `append_info` lists "epoch_num", "step_num" and one dict of numbers to save too; the dict may
    give those two counters their starting values. With `exception_save`, a run that fails or is
    interrupted saves as well.
    """

    def __init__(
        self,
        save_checkpoint_steps: int | None = 1,
        save_checkpoint_seconds: int | None = 0,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_per_n_minutes: int | None = 0,
        integrated_save: bool = True,
        async_save: bool = False,
        saved_network: Cell | None = None,
        append_info: list[str | dict[str, Any]] | None = None,
        enc_key: bytes | None = None,
        enc_mode: str = "AES-GCM",
        exception_save: bool = False,
    ) -> None:
        check = Check("CheckpointConfig")
        limits = {
            "save_checkpoint_steps": save_checkpoint_steps,
            "save_checkpoint_seconds": save_checkpoint_seconds,
            "keep_checkpoint_max": keep_checkpoint_max,
            "keep_checkpoint_per_n_minutes": keep_checkpoint_per_n_minutes,
        }
        check.at_least(0, int, type(None), **limits)
        if not any(limits.values()):
            raise ValueError(f"CheckpointConfig: got {limits}; expected one of them above 0.")
        check.types(bool, integrated_save=integrated_save, async_save=async_save)
        check.types(bool, exception_save=exception_save)
        check.types(Cell, type(None), saved_network=saved_network)
        check.types(str, enc_mode=enc_mode)
        check.no_key(enc_key=enc_key)

        steps, most = save_checkpoint_steps, keep_checkpoint_max
        self.save_checkpoint_steps = steps
        self.save_checkpoint_seconds = None if steps else save_checkpoint_seconds
        self.keep_checkpoint_max = most if most or keep_checkpoint_per_n_minutes else 1
        self.keep_checkpoint_per_n_minutes = None if most else keep_checkpoint_per_n_minutes
        self.integrated_save = integrated_save
        self.async_save = async_save
        self.saved_network = saved_network
        self.append_dict = _appended(check, append_info) or None
        self.enc_key = enc_key
        self.enc_mode = enc_mode
        self.exception_save = exception_save
        self._policy_names = (*limits, "saved_network")

    def get_checkpoint_policy(self) -> dict[str, Any]:
        """The four limits and `saved_network`, by name."""
        return {name: getattr(self, name) for name in self._policy_names}


def _appended(check: Check, info: list[Any] | None) -> dict[str, Any]:
    check.types(list, type(None), append_info=info)
    names = [item for item in info or () if not isinstance(item, dict)]
    dicts = [item for item in info or () if isinstance(item, dict)]
    for name in names:
        check.one_of(list(COUNTERS), append_info=name)
    if len(dicts) > 1:
        check.fail("append_info", info, "one dict at most", TypeError)
    values = dicts[0] if dicts else {}
    check.items(values.items(), int, float)
    return dict.fromkeys(names, 0) | values
