#pragma once

#include "primitives/pointwise.h"
#include "primitives/views.h"

// A window that slides over the last axes of a tensor: what convolution and pooling share.

namespace porcini {

/// One entry for each axis that it slides along. Padding is never negative, and all else is
/// positive.
struct Sliding {
  Shape size;
  Dims stride;
  Dims dilation;
  Dims before;
  Dims after;

  /// With no dilation and no padding.
  static Sliding plain(const Shape& size, const Dims& stride);

  int64_t rank() const { return rank_of(size); }
  /// How many entries lie from its first to its last, both included.
  int64_t span(size_t axis) const { return (size[axis] - 1) * dilation[axis] + 1; }
  /// `shape`, with the number of the window's places along each of its last axes. Raises if it has
  /// no place.
  Shape places(const Shape& shape) const;

  /// The block that its windows cover at the block of `places`. That may reach into the padding.
  Tile covered(Tile places) const;
  /// The block of places, which may be out of range, whose windows start in or reach into `block`.
  Tile covering(Tile block) const;
};

/// A rank's part of an input that windows slide over, and how they slide over that.
struct Halo {
  Value entries;
  Tile block;
  Sliding sliding;
};
/// Fetches what the windows cover of an image (N, C, ...), the first input of `node`, at the tile
/// of its value `places`. Where they cover only padding, some of the halo's padding is negative.
Halo with_halo(const Node& node, const Share& share, const Sliding& sliding, int places);

/// What `block` has of the last `axes` axes of `shape`, or else the nearest entry.
Tile clipped(Tile block, const Shape& shape, int64_t axes);

std::ostream& operator<<(std::ostream& out, const Sliding& sliding);

/// The last axes of the input become the window's places, and its own axes follow. It has no
/// padding.
struct Windows final : View {
  Sliding sliding;

  explicit Windows(Sliding sliding) : sliding(std::move(sliding)) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  std::optional<Addressing> locate(const Shape& shape, const Addressing& input) const override;
};

/// As `Windows`, of `x` padded with `fill`.
Value windows(Value x, const Sliding& sliding, const Term& fill = Scalar(0));

/// The way back: each element of a tensor of `shape` is the sum of the `entries` that show it.
Value add_overlaps(Value entries, const Sliding& sliding, const Shape& shape);

/// The entries of (N, C, ...) after the first two.
Dims area_of(const Dims& image);

/// The axes of (N, C, ...) in the order that keeps each point's channels together.
Dims channels_last(int64_t rank);

}  // namespace porcini
