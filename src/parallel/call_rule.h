#pragma once

#include <string>

#include "parallel/sharding.h"

namespace porcini::parallel {

/// The nodes of one operator call, in order. Its `Enter` nodes come first.
using CallNodes = std::vector<const Node*>;

std::vector<CallNodes> calls_of(const Graph& graph);

/// How an operator call can be cut. Nobody writes this down: it is what the factor rules of the
/// call's primitives give together.
class CallRule {
 public:
  struct Factor {
    /// The number of pieces must divide this.
    int64_t extent = 0;
    /// Why it cannot be cut. Empty if it can.
    std::string_view obstacle = {};
  };

  explicit CallRule(CallNodes nodes);

  const CallNodes& nodes() const { return nodes_; }
  const Origin& origin() const { return *nodes_[0]->origin; }
  /// The results of the `Enter` nodes.
  const Values& operands() const { return operands_; }

  /// Those that the operands have, in the order of the axes of the call's device matrix: by their
  /// dimensions counted from the back, as in broadcasting, and then by operand.
  const std::vector<Factor>& factors() const { return factors_; }
  /// A position in `factors()`, or -1 for a dimension that no operand shares.
  int factor_of(Value value, int64_t axis) const;

  // Below, `pieces` has an entry for each factor, and `ranks` is how many there are.

  /// Raises, and says why, if `strategy` is illegal.
  Dims pieces_for(const Strategy& strategy, int64_t ranks) const;
  Strategy strategy_for(const Dims& pieces) const;
  /// Spare ranks repeat the work along an extra last axis of the device matrix.
  Sharding sharding_of(Value value, const Dims& pieces, int64_t ranks) const;

 private:
  int position(Value value, int64_t axis) const;
  void check_piece_count(Value operand, int64_t axis, int64_t count, int64_t ranks) const;

  CallNodes nodes_;
  Values operands_;
  std::vector<Factor> factors_;
  /// The call's dimensions are numbered value by value. This has each value's first number.
  std::vector<int> first_dimension_;
  std::vector<int> factor_of_;
};

/// The cuts of `node`'s reduced factors, if its inputs lie as `inputs` say.
std::vector<Cut> reduced_cuts(const Node& node, const std::vector<Sharding>& inputs);

}  // namespace porcini::parallel
