"""The `porcini` command."""

import argparse
import contextlib
import importlib
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path

import porcini
from porcini import __version__, _faults, _launch


def run(script: str, arguments: list[str]) -> int:
    """Runs `script` as `python script` would, with NumPy's old names restored."""
    importlib.import_module("porcini.numpy_aliases")
    _launch.name_this_rank()
    _faults.watch_before_init()
    sys.argv = [script, *arguments]
    sys.path[0] = str(Path(script).resolve().parent)
    try:
        runpy.run_path(script, run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames is not None and frames.tb_frame.f_code.co_filename != script:
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0


@contextlib.contextmanager
def _profiled() -> Iterator[None]:
    profiler = importlib.import_module("mindspore").Profiler(".")
    try:
        yield
    finally:
        print(profiler.analyse(), file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(prog="porcini", description="Runs MindSpore 1.x programs.")
    parser.add_argument("--version", action="version", version=f"porcini {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    runner = commands.add_parser("run", help="run a script, with NumPy's old names restored")
    runner.add_argument("-n", type=int, default=1, metavar="RANKS", help="start this many ranks")
    runner.add_argument(
        "--profile", action="store_true", help="report where the time goes, also in ./profiler"
    )
    runner.add_argument(
        "--check-nan",
        action="store_true",
        help="stop at the first operator that makes a NaN or an infinity",
    )
    runner.add_argument("script")
    runner.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the script")
    checker = commands.add_parser("check", help="list the names a program uses and Porcini lacks")
    checker.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    converter = commands.add_parser("convert", help="convert among .ckpt, .safetensors and .npz")
    converter.add_argument("source", type=Path, metavar="IN")
    converter.add_argument("target", type=Path, metavar="OUT")
    commands.add_parser("doctor", help="say what this installation can use, and what is missing")

    options = parser.parse_args()
    if options.command == "doctor":
        from porcini._doctor import examine  # noqa: PLC0415 (a script may set OMP_NUM_THREADS first)

        return examine()
    if options.command == "check":
        from porcini._check import check  # noqa: PLC0415

        return check(options.paths)
    if options.command == "convert":
        from porcini._convert import convert  # noqa: PLC0415

        return convert(options.source, options.target)
    if not Path(options.script).is_file():
        runner.error(f"there is no file {options.script!r}")
    if options.n < 1:
        runner.error(f"-n is {options.n}; expected 1 or more")
    if options.n > 1 and options.profile:
        runner.error("--profile takes one process; for several ranks, give each its own Profiler")
    if options.n > 1:
        flags = ["--check-nan"] if options.check_nan else []
        _launch.launch(
            options.n, ["-m", "porcini", "run", *flags, options.script, *options.arguments]
        )
    with (
        _profiled() if options.profile else contextlib.nullcontext(),
        porcini.check_nan() if options.check_nan else contextlib.nullcontext(),
    ):
        return run(options.script, options.arguments)


if __name__ == "__main__":
    sys.exit(main())
