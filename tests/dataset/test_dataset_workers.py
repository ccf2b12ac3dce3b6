"""Threads and processes: their order, their errors and their end. `conftest` looks for strays."""

import itertools
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from dataset_support import column, numbers, pixels, rows

import mindspore.dataset as ds
from mindspore.dataset.vision import c_transforms as vision

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


class Items:
    def __init__(self, function):
        self.function = function

    def __len__(self):
        return 40

    def __getitem__(self, index):
        return self.function(index)


def in_source(function, workers, processes):
    options = {"num_parallel_workers": workers, "python_multiprocessing": processes}
    return ds.GeneratorDataset(Items(function), "x", shuffle=False, **options)


def in_map(function, workers, processes):
    return numbers(40).map(function, num_parallel_workers=workers, python_multiprocessing=processes)


places = pytest.mark.parametrize("place", [in_source, in_map])
crews = pytest.mark.parametrize("crew", [(1, False), (3, False), (2, True)], ids=str)


@places
@crews
def test_workers_keep_the_order(place, crew):
    assert column(place(lambda i: i * 2, *crew)) == list(range(0, 80, 2))


@places
@crews
def test_an_error_names_the_users_line(place, crew):
    with pytest.raises(RuntimeError, match=r"workers.py:\d+ raised ZeroDivisionError"):
        rows(place(lambda i: 1 // (int(i) - 30), *crew).map([abs], num_parallel_workers=2))


@places
@crews
def test_leaving_a_loop_ends_the_workers(place, crew):
    assert int(next(iter(place(lambda i: i + 5, *crew).repeat()))[0]) == 5


@places
def test_processes_draw_different_numbers_that_follow_the_seed(place):
    first, second = (column(place(lambda i: np.random.rand(), 2, True)) for _ in range(2))
    assert first == second
    assert len(set(first)) == 40


def test_a_process_that_dies_is_an_error():
    with pytest.raises(RuntimeError, match="terminated abruptly"):
        rows(in_source(lambda i: os._exit(1), 2, True))


def test_random_transforms_do_not_depend_on_the_workers():
    def crops(workers):
        source = ds.NumpySlicesDataset(pixels(1, 30, 30)).repeat(200)
        return column(source.map(vision.RandomCrop(2), num_parallel_workers=workers))

    assert crops(1) == crops(4)
    assert len(np.unique(crops(1), axis=0)) > 150


def test_rows_are_read_ahead_up_to_a_bound():
    ds.config.set_prefetch_size(4)
    counter, ahead = itertools.count(), threading.Event()

    def source():
        for i in counter:
            if i == 4:
                ahead.set()
            yield i

    iterator = ds.GeneratorDataset(source, "x").create_tuple_iterator(output_numpy=True)
    next(iterator)
    assert ahead.wait(10)
    iterator.stop()
    assert next(counter) <= 7


def test_an_interrupt_stops_a_pipeline_that_gives_no_rows():
    def source():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        yield from itertools.count()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        rows(ds.GeneratorDataset(source, "x").filter(lambda x: False))
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
def test_a_program_ends_with_an_iterator_open(ending):
    program = f"""if True:
        import os, sys, mindspore
        assert "mindspore.dataset" not in sys.modules
        import mindspore.dataset as ds
        source = ds.GeneratorDataset(range(999), "x", num_parallel_workers=2, shuffle=False)
        iterator = source.repeat().create_tuple_iterator(output_numpy=True)
        print(next(iterator)[0], "cv2" in sys.modules, flush=True)
        {ending}
    """
    # The pipes close only when the worker processes have gone too.
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, timeout=60, check=True
    )
    assert (done.stdout, done.stderr) == (b"0 False\n", b"")
