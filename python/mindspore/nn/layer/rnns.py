"""Recurrent layers and their single steps. The gates' order is PyTorch's."""

from collections.abc import Sequence
from typing import Any

from mindspore.common._operators import apply
from mindspore.common.initializer import Uniform
from mindspore.common.parameter import Parameter, ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer, parameter
from mindspore.nn.layer.basic import Dropout
from mindspore.ops import functional as F  # noqa: N812

__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNCell"]

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


class _Recurrent(Layer):
    _shown = ("input_size", "hidden_size", "has_bias")
    mode = "RNN_TANH"

    def __init__(self, input_size: int, hidden_size: int, has_bias: bool) -> None:
        super().__init__()
        self.is_lstm = self.mode == "LSTM"
        self.input_size = self._check.count("input_size", input_size)
        self.hidden_size = self._check.count("hidden_size", hidden_size)
        self.has_bias = self._check.flag("has_bias", has_bias)

    def _new(self, name: str, *columns: int) -> Parameter:
        """A weight or a bias, with a row for each element of each gate."""
        rows = _GATES[self.mode] * self.hidden_size
        return parameter(name, Uniform(self.hidden_size**-0.5), rows, *columns)

    def _states(self, hx: Any, *leading: int) -> tuple[Tensor, ...]:
        """The hidden state, and an LSTM's cell state."""
        states = tuple(hx) if self.is_lstm and isinstance(hx, tuple | list) else (hx,)
        if len(states) != 1 + self.is_lstm or not all(isinstance(x, Tensor) for x in states):
            expected = "a pair of Tensors" if self.is_lstm else "a Tensor"
            raise TypeError(self._check.message("hx", hx, expected))
        shape = (*leading, self.hidden_size)
        for state in states:
            self._check.that("hx.shape", state.shape, state.shape == shape, str(shape))
        return states

    def _as_given(self, states: Sequence[Tensor]) -> Any:
        return tuple(states) if self.is_lstm else states[0]


def _mode_of(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"RNN: 'nonlinearity' is {nonlinearity!r}; expected 'tanh' or 'relu'.")
    return f"RNN_{nonlinearity.upper()}"


class _RNNBase(_Recurrent):
    """Takes `x` of shape (steps, batch, input_size), and returns the outputs and the last states.

    A state has shape (num_layers * directions, batch, hidden_size), and is zeros by default. Past
    its `seq_length`, a sequence keeps its state, and its outputs are zeros.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias)
        self.num_layers = self._check.count("num_layers", num_layers)
        self.batch_first = self._check.flag("batch_first", batch_first)
        self.bidirectional = self._check.flag("bidirectional", bidirectional)
        self.dropout = self._check.proportion("dropout", dropout)
        self.dropout_op = Dropout(1 - self.dropout)

        directions = ("", "_reverse") if bidirectional else ("",)
        sizes = [input_size] + [hidden_size * len(directions)] * (num_layers - 1)
        parts = {f"l{i}{suffix}": size for i, size in enumerate(sizes) for suffix in directions}
        biased = parts if has_bias else ()
        self.w_ih_list = ParameterTuple(self._new(f"weight_ih_{x}", parts[x]) for x in parts)
        self.w_hh_list = ParameterTuple(self._new(f"weight_hh_{x}", hidden_size) for x in parts)
        self.b_ih_list = ParameterTuple(self._new(f"bias_ih_{x}") for x in biased)
        self.b_hh_list = ParameterTuple(self._new(f"bias_hh_{x}") for x in biased)

    def construct(self, x: Tensor, hx: Any = None, seq_length: Tensor | None = None) -> Any:
        self._check.rank("x", self._check.instance("x", x, Tensor), 3)
        x = x.swapaxes(0, 1) if self.batch_first else x
        directions = 1 + self.bidirectional
        leading = self.num_layers * directions, x.shape[1]
        if hx is None:
            hx = self._as_given([F.zeros((*leading, self.hidden_size), x.dtype)] * 2)
        firsts = list(zip(*map(F.unstack, self._states(hx, *leading)), strict=True))

        lasts = []
        for layer in range(self.num_layers):
            x = self.dropout_op(x) if layer else x
            outputs = []
            for i in range(layer * directions, (layer + 1) * directions):
                biases = (self.b_ih_list[i], self.b_hh_list[i]) if self.has_bias else (None, None)
                inputs = x, firsts[i], self.w_ih_list[i], self.w_hh_list[i], *biases, seq_length
                y, *last = apply("nn.RNN", *inputs, mode=self.mode, reverse=i % directions == 1)
                outputs.append(y)
                lasts.append(last)
            x = F.concat(outputs, 2) if self.bidirectional else outputs[0]
        states = [F.stack(each) for each in zip(*lasts, strict=True)]
        return x.swapaxes(0, 1) if self.batch_first else x, self._as_given(states)


class RNN(_RNNBase):
    """h = nonlinearity(w_ih @ x + b_ih + w_hh @ h + b_hh), at each step of a sequence."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        nonlinearity: str = "tanh",
    ) -> None:
        super().__init__(
            input_size, hidden_size, num_layers, has_bias, batch_first, dropout, bidirectional
        )
        self.mode = _mode_of(nonlinearity)


class GRU(_RNNBase):
    """Gated recurrent units over a sequence."""

    mode = "GRU"


class LSTM(_RNNBase):
    """Long short-term memory over a sequence. Its state is the pair (h, c)."""

    mode = "LSTM"


class _Step(_Recurrent):
    """Takes `x` of shape (batch, input_size) and a state, and returns the next state."""

    def __init__(self, input_size: int, hidden_size: int, has_bias: bool = True) -> None:
        super().__init__(input_size, hidden_size, has_bias)
        self.weight_ih = self._new("weight_ih", input_size)
        self.weight_hh = self._new("weight_hh", hidden_size)
        self.bias_ih = self._new("bias_ih") if has_bias else None
        self.bias_hh = self._new("bias_hh") if has_bias else None

    def construct(self, x: Tensor, hx: Any) -> Any:
        self._check.rank("x", self._check.instance("x", x, Tensor), 2)
        states = self._states(hx, len(x))
        weights = self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        _, *last = apply("nn.RNN", x.expand_dims(0), states, *weights, None, mode=self.mode)
        return self._as_given(last)


class RNNCell(_Step):
    """One step of `RNN`."""

    def __init__(
        self, input_size: int, hidden_size: int, has_bias: bool = True, nonlinearity: str = "tanh"
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias)
        self.mode, self.nonlinearity = _mode_of(nonlinearity), nonlinearity


class GRUCell(_Step):
    """One step of `GRU`."""

    mode = "GRU"


class LSTMCell(_Step):
    """One step of `LSTM`."""

    mode = "LSTM"
