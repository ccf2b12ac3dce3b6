"""A learning rate that Python code changes between steps."""

from collections.abc import Callable

from mindspore.common.parameter import Parameter
from mindspore.train._checks import Check
from mindspore.train.callback._callback import Callback, RunContext


def fixed_rate(subject: str, optimizer: object) -> tuple[Parameter, float]:
    """The parameter, and its shortest decimal: 0.1, and not 0.10000000149."""
    rate = getattr(optimizer, "learning_rate", None)
    if not (isinstance(rate, Parameter) and rate.size == 1):
        expected = "Model to have an optimizer with one fixed rate"
        Check(subject).fail("learning_rate", rate, expected, TypeError)
    return rate, float(str(rate.asnumpy().flat[0]))


class LearningRateScheduler(Callback):
    """After each step, the optimizer's rate becomes `learning_rate_function(rate, step)`."""

    def __init__(self, learning_rate_function: Callable[[float, int], float]) -> None:
        check = Check("LearningRateScheduler")
        check.types(Callable, learning_rate_function=learning_rate_function)
        self.learning_rate_function = learning_rate_function

    def step_end(self, run_context: RunContext) -> None:
        params = run_context.original_args()
        rate, old = fixed_rate("LearningRateScheduler", params.optimizer)
        if (new := float(self.learning_rate_function(old, params.cur_step_num))) != old:
            rate.set_data(new)
