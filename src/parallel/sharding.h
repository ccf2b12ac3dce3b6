#pragma once

#include "ir/graph.h"

namespace porcini::parallel {

/// How one dimension is dealt out: rank r holds piece `r / stride % pieces`. The stride is that of
/// an axis in some row-major matrix of the ranks.
struct Cut {
  int64_t pieces = 1;
  int64_t stride = 1;

  int64_t piece_of(int64_t rank) const { return rank / stride % pieces; }

  /// Whether every rank's piece lies inside its piece under `other`.
  bool refines(const Cut& other) const;
};

/// A cut for each dimension of a tensor. Ranks that agree on every piece hold copies.
using Sharding = std::vector<Cut>;

Tile tile_of(const Shape& shape, const Sharding& sharding, int64_t rank);

/// The ranks that differ from `rank` only in their pieces under `cuts`, in the pieces' order.
Ranks peers_along(const std::vector<Cut>& cuts, int64_t rank);

/// Turns `rank`'s tile of a tensor of `shape` under `from` into its tile under `to`. It gathers the
/// dimensions where some rank lacks what it needs, and then slices.
Value redistribute(Value tile, const Shape& shape, const Sharding& from, const Sharding& to,
                   int64_t rank);

/// What each rank receives in that.
int64_t redistribution_bytes(const TensorType& type, const Sharding& from, const Sharding& to);

}  // namespace porcini::parallel
