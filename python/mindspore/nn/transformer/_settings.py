"""The arguments of the transformer's parts. A name means one thing, and has one check, in all."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from mindspore.common import dtype as mstype
from mindspore.common._checks import require, require_dtype
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check

_T = TypeVar("_T")
_FLOATS = mstype.float16, mstype.bfloat16, mstype.float32


def _whole(check: Check, name: str, value: Any) -> None:
    check.non_negative(name, check.integer(name, value))


def _rate(check: Check, name: str, value: Any) -> None:
    check.that(name, value, check.non_negative(name, value) < 1, "a number below 1")


def _factor(check: Check, name: str, value: Any) -> None:
    check.that(name, value, check.number(name, value) >= 1, "a number of 1 or more")


def _float_type(check: Check, name: str, value: Any) -> None:
    if value not in _FLOATS:
        check.fail(name, value, "float16, bfloat16 or float32", TypeError)


_NAMES: dict[Callable[[Check, str, Any], object], str] = {
    Check.count: """batch_size block_size data_parallel embedding_size encoder_layers expert_num
        expert_parallel ffn_hidden_size gradient_aggregation_group hidden_size in_channels
        micro_batch_num model_parallel num_different_global_patterns num_experts_chosen num_heads
        num_layers out_channels outer_batch pipeline_stage seq_length size_per_head src_seq_length
        tgt_seq_length vocab_size""",
    Check.flag: """has_bias mp_comm_recompute optimizer_shard parallel_optimizer_comm_recompute
        post_layernorm_residual recompute recompute_slice_activation transpose_b use_past
        vocab_emb_dp""",
    Check.fraction: "aux_loss_factor",
    _whole: "decoder_layers offset",
    _rate: "attention_dropout_rate dropout_rate hidden_dropout_rate",
    _factor: "capacity_factor",
    _float_type: "compute_dtype layernorm_compute_type param_init_type softmax_compute_type",
}
_CHECKS = {name: check for check, names in _NAMES.items() for name in names.split()}


class Settings(dict[str, Any]):
    """The checked arguments of a constructor, from its `locals()`."""

    def __init__(self, owner: object, arguments: dict[str, Any]) -> None:
        super().__init__(arguments)
        self.check = Check(owner)
        for name, value in self.items():
            if name in _CHECKS:
                _CHECKS[name](self.check, name, value)

    def multiples(self, of: str, divisor: int, *names: str) -> None:
        for name in names:
            expected = f"a multiple of {of}, which is {divisor}"
            self.check.that(name, self[name], self[name] % divisor == 0, expected)

    def make(self, part: Callable[..., _T], **changes: Any) -> _T:
        """Passes on to `part` those that it takes."""
        taken = inspect.signature(part).parameters
        return part(**{name: value for name, value in (self | changes).items() if name in taken})


def require_floats(subject: str, **given: Tensor) -> None:
    require_dtype(subject, _FLOATS, "float16, bfloat16 or float32", **given)


def require_shape(subject: str, *shapes: tuple[int, ...], **given: Any) -> None:
    for name, x in given.items():
        if not isinstance(x, Tensor):
            Check(subject).fail(name, x, "a Tensor", TypeError)
        require(subject, x.shape in shapes, " or ".join(map(str, shapes)), **{name: x})
