"""The same layers, weights and training steps, as each framework's users would best write them."""

import functools
import io
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from timing import Run

Layer = Any
RATE, MOMENTUM, DECAY = 1e-4, 0.9, 0.01


class Kit:
    """Makes layers, and then `training` or `inference` of the network that they form.

    A subclass gives the methods that networks.py calls. Its libraries load when it is made.
    """

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def weights(self, *shape: int) -> NDArray[np.float32]:
        return self._random.standard_normal(shape, np.float32) / math.sqrt(math.prod(shape[1:]))


class Porcini(Kit):
    """Or MindSpore itself, in a Python that has it."""

    def __init__(self, eager: bool = False, half: bool = False) -> None:
        super().__init__()
        import mindspore as ms

        self.ms, self.nn, self.ops, self.half = ms, ms.nn, ms.ops, half
        self.mode = ms.PYNATIVE_MODE if eager else ms.GRAPH_MODE
        self.sequence, self.batch_norm = ms.nn.SequentialCell, ms.nn.BatchNorm2d
        self.relu, self.relu6, self.gelu = ms.nn.ReLU, ms.nn.ReLU6, ms.nn.GELU
        self._scores, self._mix = ms.ops.BatchMatMul(transpose_b=True), ms.ops.BatchMatMul()
        self._softmax = ms.ops.Softmax()

    def block(self, function: Callable[..., Any], *children: Layer) -> Layer:
        class Block(self.nn.Cell):
            def construct(self, x: Any) -> Any:
                return function(x, *self.children)

        block = Block()
        block.children = self.nn.CellList(list(children))
        return block

    def _filled(self, layer: Layer) -> Layer:
        weight = layer.trainable_params()[0]
        weight.set_data(self.ms.Tensor(self.weights(*weight.shape)))
        return layer

    def conv(
        self,
        inputs: int,
        outputs: int,
        size: int,
        stride: int = 1,
        groups: int = 1,
        padding: int | None = None,
    ) -> Layer:
        padding = size // 2 if padding is None else padding
        return self._filled(
            self.nn.Conv2d(inputs, outputs, size, stride, "pad", padding, group=groups)
        )

    def dense(self, inputs: int, outputs: int) -> Layer:
        return self._filled(self.nn.Dense(inputs, outputs, bias_init="zeros"))

    def embedding(self, words: int, width: int, places: int) -> Layer:
        table = self._filled(self.nn.Embedding(words, width))
        block = self.block(lambda tokens, table: table(tokens) + block.places, table)
        block.places = self.ms.Parameter(self.weights(places, width))
        return block

    def layer_norm(self, width: int) -> Layer:
        return self.nn.LayerNorm((width,), epsilon=1e-5)

    def max_pool(self, size: int, stride: int) -> Layer:
        return self.nn.MaxPool2d(size, stride, "same")

    def concat(self, parts: list[Any], axis: int) -> Any:
        return self.ops.Concat(axis)(parts)

    def attention(self, q: Any, k: Any, v: Any) -> Any:
        return self._mix(self._softmax(self._scores(q, k) * q.shape[-1] ** -0.5), v)

    def _run(self, cell: Layer, *arrays: NDArray[Any]) -> Run:
        tensors = [self.ms.Tensor(x) for x in arrays]

        def run() -> Any:
            self.ms.set_context(mode=self.mode)
            return cell(*tensors).asnumpy()

        return run

    def inference(self, net: Layer, x: NDArray[Any]) -> Run:
        return self._run(net.to_float(self.ms.float16) if self.half else net, x)

    def training(self, net: Layer, x: NDArray[Any], labels: NDArray[Any], adam: bool) -> Run:
        weights = net.trainable_params()
        optimizer = (
            self.nn.AdamWeightDecay(weights, RATE, weight_decay=DECAY)
            if adam
            else self.nn.Momentum(weights, RATE, MOMENTUM)
        )
        loss = self.nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
        step = self.ms.amp.build_train_network(net, optimizer, loss, "O3" if self.half else "O0")
        return self._run(step, x, labels)


class PyTorch(Kit):
    def __init__(self, channels_last: bool = False, compiled: bool = False) -> None:
        super().__init__()
        import torch

        self.torch, self.nn = torch, torch.nn
        self.channels_last = channels_last
        self.compile = functools.partial(torch.compile, dynamic=False, disable=not compiled)
        self.sequence, self.batch_norm = torch.nn.Sequential, torch.nn.BatchNorm2d
        self.layer_norm, self.concat = torch.nn.LayerNorm, torch.cat
        self.relu = functools.partial(torch.nn.ReLU, inplace=True)
        self.relu6 = functools.partial(torch.nn.ReLU6, inplace=True)
        self.gelu = functools.partial(torch.nn.GELU, "tanh")
        self.attention = torch.nn.functional.scaled_dot_product_attention

    def block(self, function: Callable[..., Any], *children: Layer) -> Layer:
        class Block(self.nn.ModuleList):
            def forward(self, x: Any) -> Any:
                return function(x, *self)

        return Block(children)

    def _filled(self, layer: Layer) -> Layer:
        layer.weight.data = self.torch.from_numpy(self.weights(*layer.weight.shape))
        if getattr(layer, "bias", None) is not None:
            layer.bias.data.zero_()
        return layer

    def conv(
        self,
        inputs: int,
        outputs: int,
        size: int,
        stride: int = 1,
        groups: int = 1,
        padding: int | None = None,
    ) -> Layer:
        padding = size // 2 if padding is None else padding
        return self._filled(
            self.nn.Conv2d(inputs, outputs, size, stride, padding, groups=groups, bias=False)
        )

    def dense(self, inputs: int, outputs: int) -> Layer:
        return self._filled(self.nn.Linear(inputs, outputs))

    def embedding(self, words: int, width: int, places: int) -> Layer:
        tables = [self._filled(self.nn.Embedding(count, width)) for count in (words, places)]
        return self.block(lambda tokens, table, places: table(tokens) + places.weight, *tables)

    def max_pool(self, size: int, stride: int) -> Layer:
        return self.nn.MaxPool2d(size, stride, ceil_mode=True)

    def _placed(self, net: Layer, x: NDArray[Any]) -> tuple[Layer, Any]:
        if not self.channels_last:
            return net, self.torch.from_numpy(x)
        layout = {"memory_format": self.torch.channels_last}
        return net.to(**layout), self.torch.from_numpy(x).to(**layout)

    def inference(self, net: Layer, x: NDArray[Any]) -> Run:
        net, tensor = self._placed(net.eval(), x)
        forward = self.compile(net, options={"freezing": True})
        return self.torch.no_grad()(lambda: forward(tensor).numpy())

    def training(self, net: Layer, x: NDArray[Any], labels: NDArray[Any], adam: bool) -> Run:
        net, tensor = self._placed(net, x)
        targets, weights, optim = (
            self.torch.from_numpy(labels).long().to(tensor.device),
            net.parameters(),
            self.torch.optim,
        )
        optimizer = (
            optim.AdamW(weights, RATE, weight_decay=DECAY, fused=True)
            if adam
            else optim.SGD(weights, RATE, MOMENTUM, fused=True)
        )
        loss_of = self.compile(lambda x, targets: self.nn.functional.cross_entropy(net(x), targets))

        def step() -> Any:
            optimizer.zero_grad()
            loss = loss_of(tensor, targets)
            loss.backward()
            optimizer.step()
            return loss.item()

        return step


class OnnxRuntime(PyTorch):
    """Runs what PyTorch exports."""

    def inference(self, net: Layer, x: NDArray[Any]) -> Run:
        import onnxruntime

        model = io.BytesIO()
        self.torch.onnx.export(
            net.eval(), (self.torch.from_numpy(x),), model, input_names=["x"], dynamo=False
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.torch.get_num_threads()
        session = onnxruntime.InferenceSession(model.getvalue(), options)
        return lambda: session.run(None, {"x": x})[0]


class Jax(Kit):
    """A layer is a function that reads `self.parameters`. Images are channels-last inside."""

    def __init__(self) -> None:
        super().__init__()
        import jax

        self.jax, self.concat = jax, jax.numpy.concatenate
        self.parameters: list[Any] = []
        self.is_training = False
        self.relu, self.relu6, self.gelu = (
            lambda f=f: f for f in (jax.nn.relu, jax.nn.relu6, jax.nn.gelu)
        )

    def _layer(self, function: Callable[..., Any], *arrays: NDArray[Any]) -> Layer:
        own = slice(len(self.parameters), len(self.parameters) + len(arrays))
        self.parameters += [self.jax.numpy.array(x, np.float32) for x in arrays]
        return lambda x: function(x, *self.parameters[own])

    def sequence(self, *layers: Layer) -> Layer:
        return lambda x: functools.reduce(lambda y, layer: layer(y), layers, x)

    def block(self, function: Callable[..., Any], *children: Layer) -> Layer:
        return lambda x: function(x, *children)

    def conv(
        self,
        inputs: int,
        outputs: int,
        size: int,
        stride: int = 1,
        groups: int = 1,
        padding: int | None = None,
    ) -> Layer:
        pads = [(size // 2 if padding is None else padding,) * 2] * 2

        def convolve(x: Any, w: Any) -> Any:
            y = self.jax.lax.conv_general_dilated(
                x.transpose(0, 2, 3, 1),
                w,
                (stride, stride),
                pads,
                None,
                None,
                ("NHWC", "HWIO", "NHWC"),
                groups,
            )
            return y.transpose(0, 3, 1, 2)

        return self._layer(
            convolve, self.weights(outputs, inputs // groups, size, size).transpose(2, 3, 1, 0)
        )

    def dense(self, inputs: int, outputs: int) -> Layer:
        return self._layer(
            lambda x, w, b: x @ w + b, self.weights(outputs, inputs).T, np.zeros(outputs)
        )

    def embedding(self, words: int, width: int, places: int) -> Layer:
        return self._layer(
            lambda tokens, table, places: table[tokens] + places,
            self.weights(words, width),
            self.weights(places, width),
        )

    def batch_norm(self, channels: int) -> Layer:
        def normalize(x: Any, scale: Any, bias: Any) -> Any:
            x = x.transpose(0, 2, 3, 1)
            x = (
                self.jax.nn.standardize(x, (0, 1, 2))
                if self.is_training
                else x / math.sqrt(1 + 1e-5)
            )
            return (x * scale + bias).transpose(0, 3, 1, 2)

        return self._layer(normalize, np.ones(channels), np.zeros(channels))

    def layer_norm(self, width: int) -> Layer:
        return self._layer(
            lambda x, scale, bias: self.jax.nn.standardize(x) * scale + bias,
            np.ones(width),
            np.zeros(width),
        )

    def max_pool(self, size: int, stride: int) -> Layer:
        lax, window, strides = self.jax.lax, (1, size, size, 1), (1, stride, stride, 1)
        return lambda x: lax.reduce_window(
            x.transpose(0, 2, 3, 1), -np.inf, lax.max, window, strides, "SAME"
        ).transpose(0, 3, 1, 2)

    def attention(self, q: Any, k: Any, v: Any) -> Any:
        return self.jax.nn.softmax(q @ k.swapaxes(2, 3) * q.shape[-1] ** -0.5) @ v

    def _applied(self, net: Layer, parameters: list[Any], x: Any) -> Any:
        self.parameters = parameters
        return net(x)

    def inference(self, net: Layer, x: NDArray[Any]) -> Run:
        inputs = self.parameters, self.jax.numpy.array(x)
        forward = self.jax.jit(functools.partial(self._applied, net))
        return lambda: np.asarray(forward(*inputs))

    def training(self, net: Layer, x: NDArray[Any], labels: NDArray[Any], adam: bool) -> Run:
        jax, self.is_training = self.jax, True

        def loss_of(parameters: list[Any], x: Any) -> Any:
            return -jax.nn.log_softmax(self._applied(net, parameters, x))[
                np.arange(len(labels)), labels
            ].mean()

        def moved(gradient: Any, weight: Any, m: Any, v: Any = None) -> tuple[Any, ...]:
            if not adam:
                m = MOMENTUM * m + gradient
                return weight - RATE * m, m
            m, v = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
            return weight - RATE * (m / (jax.numpy.sqrt(v) + 1e-6) + DECAY * weight), m, v

        @functools.partial(jax.jit, donate_argnums=0)
        def update(state: list[tuple[Any, ...]], x: Any) -> tuple[Any, Any]:
            loss, gradients = jax.value_and_grad(loss_of)([each[0] for each in state], x)
            return loss, [moved(g, *each) for g, each in zip(gradients, state, strict=True)]

        state = [(w, *(w * 0 for _ in range(1 + adam))) for w in self.parameters]
        batch = jax.numpy.array(x)

        def step() -> Any:
            loss, state[:] = jax.block_until_ready(update(state, batch))
            return float(loss)

        return step
