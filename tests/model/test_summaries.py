"""Event files, as TensorBoard reads them."""

import io

import numpy as np
import pytest
from line_fitting import BATCHES, Line, new_model, points, slope_after
from PIL import Image

from mindspore import SummaryCollector, SummaryRecord, Tensor, nn, ops

IMAGES = np.arange(2 * 3 * 4 * 5, dtype=np.uint8).reshape(2, 3, 4, 5)


def read(folder):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    return reader.EventAccumulator(str(folder), reader.STORE_EVERYTHING_SIZE_GUIDANCE).Reload()


def scalars(log, tag):
    return {event.step: event.value for event in log.Scalars(tag)}


def tensors(log, tag):
    decode = pytest.importorskip("tensorboard.util.tensor_util").make_ndarray
    return {event.step: decode(event.tensor_proto) for event in log.Tensors(tag)}


def logged(folder, kind, value):
    with SummaryRecord(folder) as record:
        record.add_value(kind, "it", Tensor(value))
        assert record.record(7)
    return read(folder)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float64", "complex64"])
def test_a_tensor_keeps_its_dtype(tmp_path, dtype):
    given = IMAGES[0].T.astype(dtype)
    np.testing.assert_array_equal(
        tensors(logged(tmp_path, "tensor", given), "it")[7], given, strict=True
    )


@pytest.mark.parametrize(
    "values", [[1, 2, 2, 9.5], [3, 3], [1, np.nan, np.inf, -4], [np.nan], [-1e200, 1e200]], ids=str
)
def test_a_histogram_counts_the_finite_elements(tmp_path, values):
    (event,) = logged(tmp_path, "histogram", np.float64(values)).Histograms("it")
    found, finite = event.histogram_value, [x for x in values if np.isfinite(x)]
    assert (found.min, found.max) == (min(finite, default=0), max(finite, default=0))
    assert (found.num, sum(found.bucket), found.sum) == (len(finite), len(finite), sum(finite))


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (IMAGES, np.hstack(IMAGES.transpose(0, 2, 3, 1))),
        (IMAGES / 255, np.hstack(IMAGES.transpose(0, 2, 3, 1))),
        (np.float32([[[[-3, 2]]]]), [[[0] * 3, [255] * 3]]),
    ],
    ids=["bytes", "fractions", "stretched"],
)
def test_a_batch_of_images_is_a_grid(tmp_path, given, shown):
    (event,) = logged(tmp_path, "image", given).Images("it")
    np.testing.assert_array_equal(Image.open(io.BytesIO(event.encoded_image_string)), shown)


class Telling(Line):
    def construct(self, x):
        ops.ScalarSummary()("slope", self.slope)
        ops.TensorSummary()("x", x)
        ops.HistogramSummary()("spread", x)
        ops.ImageSummary()("picture", x.reshape(1, 1, 1, -1))
        return super().construct(x)


@pytest.mark.usefixtures("mode")
def test_the_collector_records_training_and_evaluation(tmp_path):
    collector = SummaryCollector(tmp_path, 2, None, True, {"<b>": 3}, collect_tensor_freq=5)
    model = new_model(Telling(), metrics={"error": nn.MAE()})
    model.train(2, points(), collector, dataset_sink_mode=False)
    error = model.eval(points(), collector)["error"]

    log, steps = read(tmp_path), [1, 2, 4, 6]
    slopes = {step: slope_after(step - 1) for step in steps}
    losses = {n: np.sum(((x - 2) * BATCHES[(n - 1) % 3]) ** 2) for n, x in slopes.items()}
    assert scalars(log, "slope") == pytest.approx(slopes, rel=1e-4)
    assert scalars(log, "loss/auto") == pytest.approx(losses, rel=1e-3)
    assert scalars(log, "eval/error") == pytest.approx({6: error})
    np.testing.assert_equal(tensors(log, "x"), {1: BATCHES[0], 5: BATCHES[1]})
    for events in log.Histograms("spread"), log.Histograms("slope/auto"), log.Images("picture"):
        assert [event.step for event in events] == steps
    assert b"Telling" in tensors(log, "network")[1].item()
    assert tensors(log, "custom_lineage_data")[1].item() == b"    <b>: 3"


def test_the_collector_records_only_what_it_is_asked_for(tmp_path):
    collector = SummaryCollector(tmp_path, 1, {"collect_metric": True}, keep_default_action=False)
    new_model().train(1, points(), collector, dataset_sink_mode=False)
    tags = read(tmp_path).Tags()
    assert (tags["scalars"], tags["histograms"], tags["tensors"]) == (["loss/auto"], [], [])


def test_a_full_file_stays_readable_and_training_goes_on(tmp_path):
    with SummaryRecord(tmp_path, max_file_size=200) as record:
        written = [
            step
            for step in range(9)
            if record.add_value("scalar", "it", Tensor(step)) or record.record(step)
        ]
    assert 0 < len(written) < 9
    assert list(scalars(read(tmp_path), "it")) == written
    with pytest.raises(RuntimeError, match="would exceed 1 bytes"):
        SummaryRecord(tmp_path, max_file_size=1, raise_exception=True).record(0)


def test_a_tag_cannot_lead_an_export_out_of_its_folder(tmp_path):
    with SummaryRecord(tmp_path, export_options={"tensor_format": "npy"}) as record:
        record.add_value("tensor", "../../x", Tensor(IMAGES))
        record.record(1)
    (path,) = tmp_path.glob("export_*/tensor/*x_1.npy")
    np.testing.assert_array_equal(np.load(path), IMAGES)


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda _: SummaryRecord(""), ValueError, "'log_dir' is ''"),
        (lambda x: SummaryRecord(x, "a/b"), ValueError, "expected a name with no '/'"),
        (lambda x: SummaryRecord(x).add_value("plot", "a", Tensor(1)), ValueError, "'plugin'"),
        (lambda x: SummaryRecord(x).add_value("scalar", "a", 1), TypeError, "expected Tensor"),
        (lambda x: SummaryRecord(x).record(1.0), TypeError, "'step' is 1.0"),
        (lambda x: SummaryCollector(x, 0), ValueError, "'collect_freq' is 0"),
        (lambda x: SummaryCollector(x, 1, {"histogram_regular": "("}), ValueError, "pattern"),
        (lambda _: ops.ScalarSummary()("a", Tensor([1, 2])), ValueError, "expected one element"),
        (lambda _: ops.ImageSummary()("a", Tensor([1])), ValueError, r"\(N, C, H, W\)"),
    ],
)
def test_bad_input(tmp_path, action, error, message):
    with pytest.raises(error, match=message):
        action(tmp_path)
