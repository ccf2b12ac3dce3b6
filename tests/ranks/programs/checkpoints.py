"""`save` trains a step and saves it. `load` takes that up on other ranks, and trains another."""

import sys

from harness import RANK, SIZE, assert_close, report
from nets import Perceptron, batch_for, share_of, step_for, use

import mindspore as ms

SAVERS = 4
FORMS = {"optimizer": {"enable_parallel_optimizer": True}, "pipeline": {"pipeline_stages": 2}}


def trained(ranks, *numbers, step=None):
    ms.set_seed(0)
    step = step or step_for(Perceptron().cut(ranks))
    for number in numbers:
        step(*share_of(batch_for(Perceptron, number), RANK, ranks))
    return step


def save(form):
    use("semi_auto_parallel", strategy_ckpt_save_file=f"{form}/strategy.ckpt", **FORMS[form])
    step = trained(SIZE // FORMS[form].get("pipeline_stages", 1), 0)
    ms.save_checkpoint(step, f"{form}/whole.ckpt")
    ms.save_checkpoint(step, f"{form}/{RANK}.ckpt", integrated_save=False)
    for file in f"{form}/whole.ckpt", f"{form}/{RANK}.ckpt":
        before = [x.asnumpy().copy() for x in step.get_parameters()]
        ms.load_checkpoint(
            file, trained(SIZE // FORMS[form].get("pipeline_stages", 1), 1, step=step)
        )
        for parameter, value in zip(step.get_parameters(), before, strict=True):
            assert_close(parameter, value, parameter.name)


def load(form):
    use("stand_alone")
    want = trained(1, 0, 1)
    files, strategy = [f"{form}/{i}.ckpt" for i in range(SAVERS)], f"{form}/strategy.ckpt"
    use("semi_auto_parallel" if SIZE > 1 else "stand_alone", strategy_ckpt_load_file=strategy)
    for loader in (
        lambda net: ms.load_checkpoint(f"{form}/whole.ckpt", net),
        lambda net: ms.load_distributed_checkpoint(net, files),
    ):
        for step in trained(SIZE), trained(SIZE, 5):  # The second holds slices already.
            loader(step)
            ms.save_checkpoint(trained(SIZE, 1, step=step), f"{RANK}.ckpt")
            got = ms.load_checkpoint(f"{RANK}.ckpt")
            for parameter in want.get_parameters():
                assert_close(got[parameter.name], parameter.asnumpy(), parameter.name)


for each in FORMS:
    globals()[sys.argv[1]](each)
report()
