#pragma once

#include "parallel/sharding.h"

namespace porcini::parallel {

/// Adds to one rank's program the steps that bring it parts of tensors. Every rank must ask for the
/// same things in the same order.
class Mover {
 public:
  /// A pipeline has `stages` stages of `ranks` ranks each.
  Mover(Graph& program, int64_t rank, int64_t ranks, int stages)
      : program_(program), rank_(rank), ranks_(ranks), stages_(stages) {}

  /// The rank's tile of a tensor under `to`, from its `tile` under `from`. Either is a null value
  /// in a stage that does not have it.
  Value move(Value tile, const TensorType& type, const Placement& from, const Placement& to);

  /// The block of a tensor of `shape` that this rank wants, where every rank wants one.
  Value fetch(Value tile, const Shape& shape, const Sharding& from,
              const std::function<Tile(int64_t rank)>& wanted);

  /// The values that the program must return, so that it sends what others wait for.
  const Values& tokens() const { return tokens_; }

 private:
  Value redistribute(Value tile, const Shape& shape, Sharding from, const Sharding& to);
  Value hand_over(Value tile, const TensorType& type, int from, const Placement& to);

  Graph& program_;
  int64_t rank_;
  int64_t ranks_;
  int stages_;
  Values tokens_;
};

/// The share of a whole tensor that the neediest rank receives when it is moved within a stage.
double share_received(const Sharding& from, const Sharding& to);

}  // namespace porcini::parallel
