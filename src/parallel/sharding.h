#pragma once

#include "ir/graph.h"

namespace porcini::parallel {

/// An axis of some row-major matrix of the ranks.
struct Axis {
  int64_t size;
  int64_t stride;

  int64_t position_of(int64_t rank) const { return rank / stride % size; }
  auto operator<=>(const Axis&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// How one dimension is dealt out. A rank's piece is its row-major position along some axes.
class Cut {
 public:
  Cut() = default;
  Cut(int64_t pieces, int64_t stride) { append({pieces, stride}); }
  explicit Cut(const std::vector<Axis>& axes);

  const std::vector<Axis>& axes() const { return axes_; }
  int64_t pieces() const { return pieces_; }
  int64_t piece_of(int64_t rank) const;
  /// The ranks that differ from `rank` only in their pieces, in the pieces' order.
  Ranks peers_of(int64_t rank) const;

  /// Each piece, cut again.
  Cut then(const Cut& inner) const;
  /// Whether every rank's piece lies inside its piece under `outer`.
  bool refines(const Cut& outer) const;
  /// For a cut that it refines: what `outer` must then be cut by to give this.
  Cut beyond(const Cut& outer) const;

  /// Its outermost axes, or parts of them, that make the most pieces that divide `count`.
  Cut outermost(int64_t count) const;
  /// What is left once `part` is taken out. Nothing, unless that lies within its axes.
  std::optional<Cut> without(const Cut& part) const;

  auto operator<=>(const Cut&) const = default;  // NOLINT(modernize-use-nullptr)

 private:
  void append(Axis axis);

  /// No two neighbours would make one, and none has size 1. So equal cuts compare equal.
  std::vector<Axis> axes_;
  int64_t pieces_ = 1;
};

/// A cut for each dimension of a tensor. Ranks that agree on every piece hold copies.
using Sharding = std::vector<Cut>;

/// Where a tensor lies. Each stage of a pipeline is a run of ranks, and all are cut alike.
struct Placement {
  Sharding sharding;
  /// Without one, every stage has it.
  std::optional<int> stage = {};

  bool is_in(int64_t some_stage) const { return !stage || *stage == some_stage; }
  auto operator<=>(const Placement&) const = default;  // NOLINT(modernize-use-nullptr)
};

Tile tile_of(const Shape& shape, const Sharding& sharding, int64_t rank);
Dims pieces_of(const Sharding& sharding);

/// All the axes of `cuts`, from the longest stride to the shortest.
Cut joined(const std::vector<Cut>& cuts);
/// The axes along which `ranks` ranks hold copies.
Cut copies_of(const Sharding& sharding, int64_t ranks);

}  // namespace porcini::parallel
