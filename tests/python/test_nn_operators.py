"""What the table's rows cannot say of the losses, quantisers and detection operators."""

import numpy as np
import pytest
from support import assert_same, compiled, eager, run

import porcini
from mindspore import Tensor, ops

LOGITS = np.zeros((2, 1, 3), np.float32)


def ctc(labels, frames=2, **options):
    places = np.int64([(0, i) for i in range(len(labels))])
    return ops.CTCLoss(**options), LOGITS, places, np.int32(labels), np.int32([frames])


@pytest.mark.parametrize("runner", [eager, compiled])
@pytest.mark.parametrize(
    ("labels", "frames", "message"),
    [
        ([3], 2, "a label is 3; expected one from 0 to 2"),
        ([0], 3, "a sequence's length is 3; expected one from 0 to 2"),
        ([0, 1, 0], 2, "a sequence's count of labels is 3; expected one from 0 to 2"),
    ],
)
def test_ctc_names_what_is_out_of_range(runner, labels, frames, message):
    place = r"\S+\.py:\d+: " if runner is compiled else ""
    with pytest.raises(ValueError, match=f"^{place}CTCLoss: {message}"):
        runner(*ctc(labels, frames))


@pytest.mark.parametrize(("labels", "loss"), [([0, 1, 0], 0), ([1, 1], np.inf)])
def test_labels_that_do_not_fit_have_no_gradient(labels, loss):
    got = run(*ctc(labels, ignore_longer_outputs_than_inputs=True))
    assert_same((got[0], abs(got[1])), (np.float32([loss]), LOGITS))


def test_ctc_follows_a_path_far_less_likely_than_the_others():
    logits = np.tile(np.float32([-50, -50, 0]), (40, 1, 1))
    operator, _, *rest = ctc([0, 1] * 20, frames=40)
    loss, slope = run(operator, logits, *rest)
    np.testing.assert_allclose(loss, [2000], rtol=1e-6)
    np.testing.assert_allclose(slope[:2, 0], [[-1, 0, 1], [0, -1, 1]], atol=1e-6)


@pytest.mark.parametrize("runner", [eager, compiled])
@pytest.mark.parametrize(
    "call",
    [
        ctc([0]),
        (ops.CTCLossV2(0), LOGITS, np.int32([[1]]), (2,), (1,)),
        (ops.RNNTLoss(), LOGITS.reshape(1, 1, 2, 3), *map(np.int32, ([[1]], [1], [1]))),
    ],
    ids=lambda call: call[0].name,
)
def test_a_sequence_loss_refuses_a_second_derivative(runner, call):
    operator, *inputs = call
    slope = ops.grad(lambda *x: operator(*x)[0])
    with pytest.raises(NotImplementedError, match=f"^{operator.name}.*the second derivative"):
        runner(ops.grad(slope), *inputs)


def test_a_quantiser_passes_the_gradient_of_what_it_does_not_clamp():
    slope = ops.GradOperation()(ops.FakeQuantPerLayer(num_bits=2))
    got = run(slope, np.float32([-1.5, -0.7, 1.2, 2.5]), np.float32([-1]), np.float32([2]))
    assert_same(got, np.float32([0, 1, 1, 0]))


def test_a_delay_of_quantisation_is_refused():
    with pytest.raises(NotImplementedError, match="FakeQuantPerLayer: a 'quant_delay' of 9"):
        ops.FakeQuantPerLayer(quant_delay=9)


@pytest.mark.parametrize("samples", [2, 0])
def test_a_vast_region_costs_no_more_than_the_image(samples):
    rois = np.float32([[0, -1e30, -1e30, 1e30, 1e30], [0, 1, 1, np.inf, np.nan]])
    got = run(ops.ROIAlign(2, 2, 1.0, samples), np.ones((1, 1, 3, 3), np.float32), rois)
    np.testing.assert_allclose(got, 0, atol=1e-20)


@pytest.mark.parametrize("kind", [ops.GeLU, ops.Elu, ops.HSwish, ops.Softplus, ops.Mish])
def test_an_activation_and_its_gradient_are_one_kernel(kind):
    slope = ops.GradOperation()(kind())
    assert str(porcini.kernels(slope, Tensor(LOGITS))).count("kernel over") == 1
