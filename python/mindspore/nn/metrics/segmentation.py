"""How well a predicted region matches the true one."""

from typing import Any

import numpy as np

from mindspore.nn.metrics.metric import Array, Metric, rearrange_inputs


class Dice(Metric):
    """The sum of the batches' Dice coefficients, divided by the number of samples."""

    def __init__(self, smooth: float = 1e-5) -> None:
        self.smooth = self._check.positive("smooth", smooth)
        self.clear()

    def clear(self) -> None:
        self._total, self._samples_num = 0.0, 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        x, y = (each.astype(float) for each in self._arrays(inputs, "predictions", "labels"))
        self._check.choice("labels.shape", y.shape, x.shape)
        self._total += 2 * np.vdot(x, y) / (np.vdot(x, x) + np.vdot(y, y) + self.smooth)
        self._samples_num += len(y)

    def eval(self) -> float:
        return self._mean(self._total, self._samples_num)


class _SurfaceDistance(Metric):
    """A figure of the distances from each point on one region's edge to the other's edge.

    `update` takes two maps of classes and the class of the regions; only the last pair counts.
    It needs SciPy.
    """

    def __init__(self, symmetric: bool = False, distance_metric: str = "euclidean") -> None:
        check = self._check
        self.symmetric = check.flag("symmetric", symmetric)
        check.instance("distance_metric", distance_metric, str)
        self.distance_metric = check.choice(
            "distance_metric", distance_metric, "euclidean", "chessboard", "taxicab"
        )
        self.clear()

    def clear(self) -> None:
        self._regions: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        self._check.choice("len(inputs)", len(inputs), 3)
        maps, label = self._arrays(inputs[:2], "predictions", "labels"), inputs[2]
        self._check.choice("labels.shape", maps[1].shape, maps[0].shape)
        regions = [each == self._check.number("label_idx", label) for each in maps]
        self._check.that("label_idx", label, bool(np.any(regions)), "a class in either map")
        self._regions = regions

    def _distances(self) -> list[Array]:
        """From the prediction's edge, and if `symmetric` from the label's too."""
        from scipy import ndimage  # type: ignore[import-untyped]  # noqa: PLC0415

        self._require_samples(len(self._regions))
        edges = [region ^ ndimage.binary_erosion(region) for region in self._regions]
        if not all(edge.any() for edge in edges):
            return [np.array([np.inf])]
        return [
            ndimage.distance_transform_edt(~goal)[start]
            if self.distance_metric == "euclidean"
            else ndimage.distance_transform_cdt(~goal, self.distance_metric)[start]
            for start, goal in [edges, edges[::-1]][: 1 + self.symmetric]
        ]


class MeanSurfaceDistance(_SurfaceDistance):
    """The mean distance between the edges."""

    def eval(self) -> float:
        return float(np.mean([each.mean() for each in self._distances()]))


class RootMeanSquareDistance(_SurfaceDistance):
    """The mean square distance between the edges. As in MindSpore, only `symmetric` roots it."""

    def eval(self) -> float:
        mean_square = float(np.mean([np.square(each).mean() for each in self._distances()]))
        return float(mean_square**0.5) if self.symmetric else mean_square


class HausdorffDistance(_SurfaceDistance):
    """The greatest distance between the edges, or that at `percentile`. `crop` has no effect."""

    def __init__(
        self,
        distance_metric: str = "euclidean",
        percentile: float | None = None,
        directed: bool = False,
        crop: bool = True,
    ) -> None:
        super().__init__(not self._check.flag("directed", directed), distance_metric)
        self.percentile = percentile and self._check.positive("percentile", percentile)
        self.directed, self.crop = directed, self._check.flag("crop", crop)

    def eval(self) -> float:
        return max(
            float(
                np.percentile(each, self.percentile)
                if self.percentile and each.size > 1
                else each.max()
            )
            for each in self._distances()
        )
