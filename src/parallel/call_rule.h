#pragma once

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
    bool windowed = false;
    /// Why it cannot be cut. Empty if it can.
    std::string_view obstacle = {};
  };

  /// A node for which ranks must communicate, if one of these factors is cut.
  struct Meeting {
    const Node* node;
    std::vector<int> factors;
  };

  explicit CallRule(CallNodes nodes);

  const CallNodes& nodes() const { return nodes_; }
  const Origin& origin() const { return *nodes_[0]->origin; }
  /// The results of the `Enter` nodes.
  const Values& operands() const { return operands_; }
  const Values& results() const { return results_; }

  /// In the order of the axes of the call's device matrix. The operands' come first: by their
  /// dimensions counted from the back, as in broadcasting, and then by operand.
  const std::vector<Factor>& factors() const { return factors_; }
  /// A position in `factors()`, or -1 for a dimension that no operand or result shares.
  int factor_of(Value value, int64_t axis) const { return factor_of_[position(value, axis)]; }

  /// Over reduced factors.
  const std::vector<Meeting>& reductions() const { return reductions_; }
  /// Over windowed ones.
  const std::vector<Meeting>& halos() const { return halos_; }

 private:
  class Ties;

  int position(Value value, int64_t axis) const {
    return first_dimension_[value.id() - nodes_[0]->first_id] + static_cast<int>(axis);
  }
  void tie_node(const Node& node, Ties& ties);
  void tie_twins(Ties& ties) const;
  void number_factors(const Values& values, Ties& ties);

  CallNodes nodes_;
  Values operands_;
  Values results_;
  std::vector<Factor> factors_;
  /// The call's dimensions are numbered value by value. This has each value's first number.
  std::vector<int> first_dimension_;
  std::vector<int> factor_of_;
  std::vector<Meeting> reductions_;
  std::vector<Meeting> halos_;
};

/// The cut of each factor, for that many pieces of each. The factors are the axes of a row-major
/// matrix of the ranks, and spare ranks repeat the work along an extra last one.
std::vector<Cut> cuts_for(const Dims& pieces, int64_t ranks);

}  // namespace porcini::parallel
