#pragma once

#include "parallel/sharding.h"

namespace porcini::parallel {

/// Rank r has piece `r % n`, so that the copies come first in the device matrix. A dimension that
/// cannot be cut as asked stays whole.
inline Sharding arriving_in(const Dims& pieces, const Shape& shape) {
  Sharding sharding(shape.size());
  for (size_t axis = 0; axis < std::min(pieces.size(), shape.size()); ++axis) {
    if (shape[axis] % pieces[axis] == 0) sharding[axis] = Cut(pieces[axis], 1);
  }
  return sharding;
}

/// All that a plan depends on, besides the graph.
struct Settings {
  /// One of the graph's inputs.
  struct Input {
    enum class Kind { argument, constant, parameter } kind;
    std::string name = {};
    /// A parameter with none takes its first reader's.
    std::optional<Placement> placement = {};
    /// Such a parameter is then dealt out again, among at most this many of its copies.
    int64_t optimizer_shards = 1;
    /// Its gradient is divided by the number of copies that its reader has of it.
    bool averages_gradient = false;
  };

  /// In each stage.
  int64_t ranks = 1;
  int stages = 1;
  /// Choose the strategies that the user left open by the cost model, not by the batch dimension.
  bool searches = false;
  /// In a search, each strategy uses every rank or one.
  bool fully_uses_ranks = true;
  /// The bytes that one rank may need.
  std::optional<int64_t> memory_limit = {};
  /// Half precision is added across ranks in float32.
  bool sums_in_float32 = true;

  std::vector<Input> inputs = {};
  /// The last outputs are the new values of these inputs.
  std::vector<int> written = {};
  /// How the other outputs should lie. Every stage gets them.
  enum class Delivery { as_computed, by_batch, whole } delivery = Delivery::as_computed;
  /// But this many, at the front, are whole on every rank.
  size_t whole_results = 0;

  /// Nothing, for one that stays as it was computed.
  std::optional<Sharding> delivery_of(size_t index, const Shape& result) const {
    if (index < whole_results) return Sharding(result.size());
    if (delivery == Delivery::as_computed) return std::nullopt;
    return arriving_in({delivery == Delivery::by_batch ? ranks : 1}, result);
  }
};

}  // namespace porcini::parallel
