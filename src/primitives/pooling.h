#pragma once

#include "primitives/reductions.h"
#include "primitives/routine.h"
#include "primitives/windows.h"

// The maxima of the windows over an image (N, C, ...). A point of an image is named by its int32
// position, in row-major order, among those of its channel.

namespace porcini {

/// Each window's maximum, and the point of its first occurrence. A NaN wins. There is no dilation,
/// and every window meets the image.
struct MaxPool final : Routine, Definition {
  Sliding sliding;

  explicit MaxPool(Sliding sliding) : sliding(std::move(sliding)) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override;
  Dims result_order(int64_t rank) const override { return channels_last(rank); }
  bool runs_on_tiles() const override { return true; }
  Values define(const Values& inputs) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
};

/// (values, points): an image with the extents `area`, in which each value is added at its point.
/// One that is out of range is skipped.
struct Unpool final : Routine, Definition {
  Shape area;
  /// If set, each point lies in the window at its place, as those of a `MaxPool` do.
  std::optional<Sliding> windows;

  Unpool(Shape area, std::optional<Sliding> windows)
      : area(std::move(area)), windows(std::move(windows)) {}
  std::string describe() const override { return "unpool"; }
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override { return batch_factors(node, 2); }
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override;
  Dims result_order(int64_t rank) const override { return channels_last(rank); }
  bool runs_on_tiles() const override { return true; }
  Values define(const Values& inputs) const override;
};

/// Raises unless every window meets the image.
Best max_pool(Value x, const Sliding& sliding);
Value unpool(Value values, Value points, const Shape& area, std::optional<Sliding> windows = {});

}  // namespace porcini
