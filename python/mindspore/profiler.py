"""Where a program's time goes."""

from pathlib import Path
from typing import Any

from mindspore._unimplemented import also_as_submodules
from porcini import _caller, _core

also_as_submodules(__name__, "profiling")


class Profiler:
    """Times every kernel that runs from now, or with `start_profile=False` from `start`.

    `analyse` writes a report and a trace into `output_path`/profiler. MindSpore's other options
    choose among Ascend's counters, and have no effect.
    """

    def __init__(
        self, output_path: str | Path = "./data", start_profile: bool = True, **options: Any
    ) -> None:
        self._folder = Path(output_path, "profiler").resolve()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._profile: _core.Profile | None = None
        self._is_running = False
        if start_profile:
            self.start()

    def start(self) -> None:
        if self._profile is not None:
            raise RuntimeError("Profiler: it has run already; expected a new one for each run.")
        _core.start_profiling(_caller.calling_line)
        self._is_running = True

    def stop(self) -> None:
        if not self._is_running:
            raise RuntimeError("Profiler: it is not running; expected start() first.")
        self._profile, self._is_running = _core.stop_profiling(), False

    def analyse(self) -> str:
        """Stops it, writes the files, and returns the report."""
        from porcini import _profile  # noqa: PLC0415 (it uses the operators)

        if self._profile is None:
            self.stop()
        assert self._profile is not None
        return _profile.write(self._profile, self._folder)
