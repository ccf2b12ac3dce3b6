#pragma once

#include "primitives/routine.h"
#include "primitives/windows.h"

// What a detector does with its boxes that is no formula.

namespace porcini {

/// (float32 boxes (4, N), float32 threshold): whether each box is kept. They are taken in order,
/// and one is dropped if its overlap over union with a kept one is above the threshold. A box is
/// (x0, y0, x1, y1), and a side is as long as the distance of its ends.
struct Suppress final : Routine {
  std::string describe() const override { return "suppress"; }
  Types infer(const Values& inputs) const override {
    return {{DType::boolean, {inputs[0].shape()[1]}}};
  }
};

/// How a region is cut into bins, and a bin sampled.
struct Bins {
  int64_t rows;
  int64_t columns;
  /// From a region's coordinates to pixels.
  double scale;
  /// Along each axis of a bin. If not positive, one for each whole pixel.
  int64_t samples;
  /// A region's end is its last pixel, not the one after. If not, it is at least a pixel long.
  bool includes_end;
};

/// (images (N, C, H, W), regions (R, 5)): each bin's mean of bilinear samples, as (R, C, rows,
/// columns). A region is (image, x0, y0, x1, y1). Both inputs are float32, or both float64.
struct PoolRegions final : Routine {
  Bins bins;
  /// If set, it is the transpose of that linear map: from bins to images of this (N, H, W).
  std::optional<Shape> spreads_over;

  explicit PoolRegions(Bins bins, std::optional<Shape> spreads_over = {})
      : bins(bins), spreads_over(std::move(spreads_over)) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  /// Both sides are channels-last, so that a sample's weights serve a whole vector.
  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override;
  Dims result_order(int64_t rank) const override { return channels_last(rank); }
};

}  // namespace porcini
