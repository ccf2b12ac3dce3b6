#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/shape.h"

namespace porcini {

struct Value;

/// How a primitive can be cut over ranks, as an einsum would say it. Dimensions that share a
/// factor are cut alike. A dimension with no factor ties nothing else down.
struct FactorRule {
  /// One dimension of one of a node's values: its inputs first, then its results.
  struct Dimension {
    int value;
    int64_t axis;
  };

  struct Factor {
    std::vector<Dimension> dimensions;
    /// Cutting it leaves partial results, which the ranks then combine.
    bool reduced = false;
    /// Those are terms of a sum. `on_tiles` gives just its rank's, and the partitioner adds them.
    bool summed = false;
    /// A window slides along it, so a rank needs a halo from its neighbours.
    bool windowed = false;
    /// Unless it is zero, the number of pieces must divide this too.
    int64_t multiple = 0;
    /// Why it cannot be cut, as a clause for the user. Empty if it can.
    std::string_view obstacle = {};
  };

  std::vector<Factor> factors;

  /// `values` values of one rank, with one factor for each axis.
  static FactorRule aligned(int values, int64_t rank);
};

using Ranks = std::vector<int64_t>;

/// The block of a tensor that one rank holds.
struct Tile {
  Dims start;
  Shape shape;

  bool operator==(const Tile&) const = default;
};

/// One rank's share of one node.
struct Share {
  std::vector<Tile> inputs;
  /// Of the node's first result.
  Tile result;
  /// The ranks, this one among them, that differ only along the reduced factors.
  Ranks peers;

  /// The block of an input that a rank needs, given its tiles of the inputs and then of the result.
  using Reach = std::function<Tile(const std::vector<Tile>& tiles)>;
  /// This rank's block, fetched from the ranks that hold it.
  std::function<Value(size_t input, const Reach& reach)> fetch = {};
};

}  // namespace porcini
