"""Calls each registered operator wrongly, on the CPU, and prints what it does not take well.

A call must give a result, or raise an exception that names the operator. So must its gradient.
Each operator has a process of its own, with limits on memory and time, so a crash hides nothing.
"""

import argparse
import contextlib
import mmap
import os
import resource
import signal
import sys
import warnings
from pathlib import Path

import numpy as np
from mutations import Junk, Mutator, call_of, mapped
from support import FLOATS, REFUSALS, leaves
from table import TABLE

import mindspore as ms
from mindspore import context, ops
from porcini import _core

ROOM_BYTES = 256 << 20
# Of the processor's time, so that a busy machine does not matter.
SECONDS_PER_CALL = 10


def perform(definition, call, way):
    def filled(item, tensors):
        if isinstance(item, np.ndarray):
            return next(tensors, item)
        return item.value if isinstance(item, Junk) else item

    attributes = {
        name: mapped(lambda x: filled(x, iter(())), item) for name, item in call.attributes.items()
    }
    operator = getattr(ops, definition.name)(**attributes)
    arrays = [x for x in leaves(call.inputs) if isinstance(x, np.ndarray)]

    def function(*tensors):
        given = iter(tensors)
        return operator(*mapped(lambda x: filled(x, given), call.inputs))

    def inexact_results(*tensors):
        results = [y for y in leaves(function(*tensors)) if isinstance(y, ms.Tensor)]
        return tuple(y for y in results if str(y.dtype).lower() in FLOATS)

    run = {
        "eager": function,
        "graph": ms.ms_function(function),
        "gradient": ops.GradOperation(get_all=True)(inexact_results),
    }[way]
    run(*map(ms.Tensor, arrays))


def complaint(definition, call, way):
    """None for a result, and an empty string for a proper refusal."""
    try:
        perform(definition, call, way)
    except Exception as error:
        # A graph allocates for many operators at once, and so does the sum of gradients.
        blameless = isinstance(error, MemoryError) and way != "eager"
        proper = isinstance(error, REFUSALS) and (definition.name in str(error) or blameless)
        return "" if proper else f"{type(error).__name__}: {str(error)[:200]}"
    return None


def limit_memory():
    used = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
    resource.setrlimit(resource.RLIMIT_AS, (used + ROOM_BYTES,) * 2)


def exercise(definition, options, current):
    """Whether all went well. `current` always describes the call that is running."""
    calls = []
    for row in TABLE:
        if row.name == definition.name:
            # A row that fails is the table's to report.
            with contextlib.suppress(Exception):
                calls.append(call_of(row, row.dtype))
    (ms.Tensor(np.ones(1 << 20, np.float32)) + 1).asnumpy()  # Starts the threads, which need room.
    limit_memory()
    mutator, seen = Mutator(definition, options.seed), set()
    for _ in range(options.calls):
        call = mutator.next(calls)
        for way in "eager", mutator.pick(("graph", "gradient", "gradient")):
            description = f"{definition.name}{call}, {way}"
            current[:] = description.encode()[: len(current)].ljust(len(current))
            signal.setitimer(signal.ITIMER_PROF, SECONDS_PER_CALL)
            found = complaint(definition, call, way)
            if found and found[:30] not in seen:
                seen.add(found[:30])
                print(f"{description}: {found}", flush=True)
            if found is not None:
                break
    return not seen


def survives(definition, options):
    current = mmap.mmap(-1, 1000)
    current.write(definition.name.encode().ljust(len(current)))
    child = os.fork()
    if child == 0:
        status = 2
        try:
            status = 0 if exercise(definition, options, current) else 3
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status not in (0, 3):
        end = "takes too long" if status == -signal.SIGPROF else f"ends with the status {status}"
        print(f"{current[:].decode(errors='replace').strip()}: {end}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="operators or families; by default, all")
    parser.add_argument("--calls", type=int, default=60, help="for each operator")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    warnings.simplefilter("ignore")
    context.set_context(mode=context.PYNATIVE_MODE, device_target="CPU")
    chosen = [
        each
        for each in _core.definitions()
        if each.name.isidentifier()
        and (not options.names or {each.name, each.family} & {*options.names})
    ]
    if not chosen:
        parser.error(f"there is no operator or family among {options.names}")
    failed = sum(not survives(each, options) for each in chosen)
    print(
        f"{len(chosen) - failed} of {len(chosen)} operators take {options.calls} wrong calls well."
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
