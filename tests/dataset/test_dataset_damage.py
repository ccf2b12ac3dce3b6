"""A sample of the damaged files of `make fuzz-readers`."""

import damage
import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    damage.write_files(path := tmp_path_factory.mktemp("files"))
    return path


@pytest.mark.parametrize("target", damage.TARGETS)
def test_a_damaged_file_is_read_or_named(folder, target):
    assert damage.read(target, folder)
    assert not any(damage.fault(target, folder, seed) for seed in range(15))
