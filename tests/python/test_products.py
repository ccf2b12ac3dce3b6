"""The ways in which the CPU computes large products, and what it keeps between runs."""

import numpy as np
import pytest
from support import Apply, assert_same, compiled, eager, output_of, sample

import mindspore as ms
import porcini
from mindspore import Parameter, Tensor, nn, ops

torch = pytest.importorskip("torch")


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def assert_near(got, want):
    np.testing.assert_allclose(got, want, atol=2e-5 * abs(want).max())


@pytest.mark.parametrize(
    ("image", "outputs", "size", "stride", "pads"),
    [
        ((3, 40, 13, 10), 35, 3, 1, (1, 1, 1, 1)),
        ((1, 32, 19, 22), 48, 3, 1, (0, 3, 2, 0)),
        ((2, 19, 7, 6), 21, 1, 1, (0, 0, 0, 0)),
        ((2, 19, 7, 6), 21, 1, 2, (0, 0, 0, 0)),
        ((2, 32, 9, 9), 32, 3, 2, (1, 1, 1, 1)),
        ((2, 70, 9, 11), 75, 3, 2, (0, 2, 1, 3)),
        ((1, 300, 5, 4), 19, 3, 1, (1, 1, 1, 1)),
        ((5, 1, 13, 17), 6, 5, 1, (0, 0, 0, 0)),
        ((3, 7, 12, 9), 13, 3, 2, (0, 2, 1, 3)),
        ((2, 3, 15, 14), 40, 7, 2, (3, 3, 3, 3)),
        ((1, 3, 150, 150), 4, 3, 1, (1, 1, 1, 1)),
    ],
    ids=str,
)
def test_a_convolution_and_its_gradients(image, outputs, size, stride, pads):
    convolve = ops.Conv2D(outputs, size, pad_mode="pad", pad=pads, stride=stride)
    x, w = noise(*image), noise(outputs, image[1], size, size)
    leaves = [torch.tensor(each, dtype=float, requires_grad=True) for each in (x, w)]
    padded = torch.nn.functional.pad(leaves[0], pads[2:] + pads[:2])
    y = torch.nn.functional.conv2d(padded, leaves[1], stride=stride)
    dy = noise(*y.shape)
    want = [
        each.detach().numpy() for each in (y, *torch.autograd.grad(y, leaves, torch.tensor(dy)))
    ]

    for runner in eager, compiled:
        got, gradients = runner(lambda x, w, dy: ops.vjp(convolve, (x, w), dy), x, w, dy)
        for pair in zip((got, *gradients), want, strict=True):
            assert_near(*pair)
    weight = Parameter(w)
    assert_near(compiled(lambda x: convolve(x, weight), x), want[0])


@pytest.mark.parametrize("batch", [(), (3,), (8,)])
@pytest.mark.parametrize("turns", [(False, False), (True, False), (False, True), (True, True)])
def test_a_product_whose_terms_are_a_power_of_two_apart(batch, turns):
    multiply = (ops.BatchMatMul if batch else ops.MatMul)(*turns)
    a, b = noise(*batch, 256, 256), noise(2, *batch, 256, 256)[1]
    left, right = (x.swapaxes(-1, -2) if turn else x for x, turn in zip((a, b), turns, strict=True))
    assert_near(eager(multiply, a, b), left @ right)


@pytest.mark.parametrize("batch", [(), (3,)])
@pytest.mark.parametrize("depth", [0, 1, 7, 600])
@pytest.mark.parametrize(("rows", "columns"), [(2, 16), (13, 80), (100, 24), (301, 320)])
def test_a_product_whose_first_input_is_transposed(batch, depth, rows, columns):
    multiply = (ops.BatchMatMul if batch else ops.MatMul)(transpose_a=True)
    a, b = sample((*batch, depth, rows + 3)), sample((*batch, depth, columns + 5), seed=1)
    got = compiled(lambda a, b: multiply(a[..., 3:], b[..., 5:]), a, b)
    assert_same(got, a[..., 3:].swapaxes(-1, -2) @ b[..., 5:])


def test_packed_filters_with_gaps_and_in_three_dimensions():
    x, weight = noise(2, 64, 5, 6, 7), Parameter(noise(9, 64, 2, 3, 3))
    convolve = ops.Conv3D(9, (2, 3, 3), pad_mode="pad", pad=2, stride=(1, 2, 1), dilation=(1, 1, 2))
    leaves = torch.tensor(x), torch.tensor(weight.asnumpy())
    want = torch.nn.functional.conv3d(*leaves, None, (1, 2, 1), 2, (1, 1, 2))
    assert_near(compiled(lambda x: convolve(x, weight), x), want.numpy())


@pytest.mark.parametrize(
    "view",
    [lambda x: x[:, :200], lambda x: x[:200].T, lambda x: x[::-3, ::2], lambda x: x[:1, 200:]],
)
def test_packed_weights_take_any_view(view):
    x, w = noise(400, 400), noise(200, 101)
    weight = Parameter(w)
    assert_near(compiled(lambda x: ops.matmul(view(x), weight), x), view(x) @ w)


def test_packed_weights_follow_every_change():
    net, x = nn.Dense(160, 130, Tensor(sample((130, 160)))), sample((5, 160))

    def check():
        got = net(Tensor(x)).asnumpy()
        assert_same(got, x @ net.weight.value().asnumpy().T)

    check()
    net.weight.set_data(net.weight * 2)
    check()
    net.weight[3] = 1
    check()
    net.weight.asnumpy()[4] = 2
    check()
    shared = net.weight.asnumpy()
    for value in 3, 4:
        shared[5] = value
        check()


def test_work_on_weights_alone_is_done_once():
    weight = Parameter(sample((40, 3)))
    before, _, after = porcini.kernels(
        Apply(lambda x: x + ops.exp(weight)), Tensor(weight)
    ).partition("every run")
    assert "exp" in before
    assert "add" in after
    assert "exp" not in after


def test_large_updates_run_apart_and_come_to_follow_their_gradients_order():
    rate = Parameter(Tensor(0.5, ms.float32))
    update = Apply(lambda a, b, da, db: (a - rate * da, b - rate * db))
    state = Tensor(noise(256, 512)), Tensor(noise(256, 512))
    gradients = Tensor(noise(256, 512)), Tensor(noise(512, 256)).T
    state = update(*state, *gradients)
    assert porcini.kernels(update, *state, *gradients).count(f"kernel over ({256 * 512},)") == 2


def test_a_parameter_that_is_updated_in_place_leaves_its_copies_alone():
    weight = Parameter(np.zeros(5000, np.float32))
    step = ms.ms_function(lambda x: ops.assign_add(weight, x).sum())
    kept = []
    for count in range(1, 7):
        assert step(Tensor(np.ones(5000, np.float32))) == 5000 * count
        if count % 2:
            kept.append(weight.value() if count < 5 else weight.asnumpy())
    assert [float(each[7]) for each in kept] == [1, 3, 5]


def test_a_forked_child_multiplies_on_its_one_thread():
    program = """
        import os, numpy as np, mindspore as ms
        ms.set_context(device_target="CPU")
        net, x = ms.nn.Conv2d(8, 8, 5, weight_init="ones"), ms.ops.ones((4, 8, 40, 40), ms.float32)
        total = lambda: float(ms.ops.grad(net)(x).max() + (x @ x).max())
        before = total()
        if os.fork() == 0:
            os._exit(total() != before)
        print(before, os.wait()[1])
    """
    assert output_of(program, OMP_NUM_THREADS="2") == "240.0 0\n"
