"""Jobs of real ranks, under MPI. The checks themselves are in the programs."""

import numpy as np
import pytest

import mindspore as ms
from porcini._launch import find_launcher


def assert_passed(output, ranks):
    assert output.count(" passed") == ranks, output


@pytest.mark.parametrize("ranks", [2, 4])
@pytest.mark.parametrize("program", ["collectives.py", "training.py"])
def test_every_rank_passes(job, program, ranks):
    assert_passed(job(ranks, program, launcher=[find_launcher()] if ranks == 2 else None), ranks)


def test_checkpoints_load_on_other_ranks(job, tmp_path):
    for ranks, action in (4, "save"), (2, "load"), (1, "load"):
        assert_passed(job(ranks, "checkpoints.py", action), ranks)

    folder = tmp_path / "optimizer"
    strategy = ms.build_searched_strategy(folder / "strategy.ckpt")
    files = [ms.load_checkpoint(folder / f"{rank}.ckpt") for rank in range(4)]
    whole = ms.load_checkpoint(folder / "whole.ckpt")
    assert files[0]["moments.first.weight"].size * 4 == whole["moments.first.weight"].size
    for name in strategy:
        merged = ms.merge_sliced_parameter([file[name] for file in files], strategy)
        np.testing.assert_array_equal(merged.asnumpy(), whole[name].asnumpy())
    with pytest.raises(ValueError, match="a slice from each of 4 ranks"):
        ms.merge_sliced_parameter([file["second.weight"] for file in files[:3]], strategy)


FAULTS = {
    "raises": ["Rank 1 ends the job", 'KeyError: "a fault of this rank\'s"'],
    "raises early": ["KeyError: 'before init'"],
    "exits": ["disagree on the program", "the end of its program"],
    "is killed": ["Killed"],
    "device_num": ["'device_num' is 4 on rank 1; expected 2"],
    "strategy": ["rank 0 has MatMul of [(16, 32), (4, 32)], cut ((1, 2), (1, 2))", "((2, 1), (1"],
    "shape": ["an AllReduce (add) of 4 bytes of float32", "of 8 bytes"],
    "tag": ["rank 1 has come to a message of 8 bytes of int64, tagged 1"],
    "circle": ["each waits for the next", "rank 3 has come to a message from rank 1"],
    "eager": ["rank 1", "a repeat, as its graph runs eagerly instead, of an AllReduce"],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_the_job_and_is_told(job, tmp_path, fault):
    output = job(4 if fault == "circle" else 2, "faults.py", fault, status=1)
    assert all(words in output for words in FAULTS[fault]), output
    assert "passed" not in output
    if fault in ("exits", "is killed"):
        assert ms.load_checkpoint(tmp_path / "last.ckpt")["second.weight"].shape == (4, 32)
