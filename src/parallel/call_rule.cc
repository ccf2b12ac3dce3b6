#include "parallel/call_rule.h"

#include <algorithm>
#include <numeric>

#include "primitives/views.h"

namespace porcini::parallel {
namespace {

Value value_of(const Node& node, FactorRule::Dimension dimension) {
  const int inputs = static_cast<int>(node.inputs.size());
  return dimension.value < inputs ? node.inputs[dimension.value]
                                  : node.result(dimension.value - inputs);
}

void absorb(CallRule::Factor& factor, const CallRule::Factor& other) {
  factor.extent = std::gcd(factor.extent, other.extent);
  factor.windowed |= other.windowed;
  if (factor.obstacle.empty()) factor.obstacle = other.obstacle;
}

}  // namespace

/// Disjoint sets of dimensions, with what is known of each.
class CallRule::Ties {
 public:
  struct Set {
    int parent;
    Factor factor;
    int number = -1;
  };

  int size() const { return static_cast<int>(sets_.size()); }
  void add(int64_t extent) { sets_.push_back({size(), {extent}}); }

  Set& operator[](int item) {
    while (sets_[item].parent != item) item = sets_[item].parent = sets_[sets_[item].parent].parent;
    return sets_[item];
  }

  void join(int a, int b) {
    Set& root = (*this)[a];
    Set& other = (*this)[b];
    absorb(root.factor, other.factor);
    other.parent = root.parent;
  }

 private:
  std::vector<Set> sets_;
};

std::vector<CallNodes> calls_of(const Graph& graph) {
  std::vector<CallNodes> calls;
  for (const Node& node : graph.nodes()) {
    if (!node.origin) continue;
    if (calls.empty() || calls.back()[0]->origin != node.origin) calls.emplace_back();
    calls.back().push_back(&node);
  }
  return calls;
}

CallRule::CallRule(CallNodes nodes) : nodes_(std::move(nodes)) {
  Values values;
  Ties ties;
  for (const Node* node : nodes_) {
    if (node->as<Enter>() != nullptr) operands_.push_back(node->result());
    for (int index = 0; index < std::ssize(node->types); ++index) {
      first_dimension_.push_back(ties.size());
      for (const int64_t extent : values.emplace_back(node->result(index)).shape())
        ties.add(extent);
    }
  }
  for (const int id : origin().results) results_.push_back(values[id - nodes_[0]->first_id]);

  for (const Node* node : nodes_) tie_node(*node, ties);
  tie_twins(ties);
  number_factors(operands_, ties);
  number_factors(results_, ties);

  for (const Value value : values) {
    for (int64_t axis = 0; axis < value.rank(); ++axis) {
      const int factor = ties[position(value, axis)].number;
      if (factor >= 0 && std::count(factor_of_.end() - axis, factor_of_.end(), factor) > 0) {
        factors_[factor].obstacle = "each of its entries meets all the others";
      }
      factor_of_.push_back(factor);
    }
  }
  for (auto* meetings : {&reductions_, &halos_}) {
    for (Meeting& meeting : *meetings) {
      for (int& each : meeting.factors) each = factor_of_[each];
      std::erase(meeting.factors, -1);
    }
  }
}

// Until the factors have numbers, a meeting has a dimension of each.
void CallRule::tie_node(const Node& node, Ties& ties) {
  const auto at = [&](auto member) { return position(value_of(node, member), member.axis); };
  const auto note = [&](std::vector<Meeting>& meetings, int dimension) {
    if (meetings.empty() || meetings.back().node != &node) meetings.push_back({&node, {}});
    meetings.back().factors.push_back(dimension);
  };
  for (const FactorRule::Factor& factor : node.primitive->factors(node).factors) {
    const int first = at(factor.dimensions[0]);
    for (const auto member : factor.dimensions) ties.join(first, at(member));
    absorb(ties[first].factor, {factor.multiple, factor.windowed, factor.obstacle});
    if (factor.reduced) note(reductions_, first);
    if (factor.windowed) note(halos_, first);
  }
}

void CallRule::tie_twins(Ties& ties) const {
  const auto at = [&](size_t i) {
    return i < operands_.size() ? operands_[i] : results_[i - operands_.size()];
  };
  for (const auto& [gradient, value] : origin().twins) {
    for (int64_t axis = 0; axis < at(value).rank(); ++axis) {
      ties.join(position(at(value), axis), position(at(gradient), axis));
    }
  }
}

void CallRule::number_factors(const Values& values, Ties& ties) {
  int64_t highest_rank = 0;
  for (const Value value : values) highest_rank = std::max(highest_rank, value.rank());
  for (int64_t from_back = highest_rank; from_back > 0; --from_back) {
    for (const Value value : values) {
      if (value.rank() < from_back) continue;
      Ties::Set& set = ties[position(value, value.rank() - from_back)];
      if (set.number >= 0) continue;
      set.number = static_cast<int>(factors_.size());
      factors_.push_back(set.factor);
    }
  }
}

std::vector<Cut> cuts_for(const Dims& pieces, int64_t ranks) {
  std::vector<Cut> cuts;
  for (const int64_t count : pieces) cuts.emplace_back(count, ranks /= count);
  return cuts;
}

}  // namespace porcini::parallel
