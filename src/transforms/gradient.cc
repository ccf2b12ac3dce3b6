#include "transforms/gradient.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "primitives/movement.h"

namespace porcini {
namespace {

/// The values that depend on `inputs`, and could have a gradient.
std::unordered_set<int> find_active(const Graph& graph, size_t first_node, const Values& inputs) {
  std::unordered_set<int> active;
  const auto activate = [&](Value value) {
    if (dtypes::complexes.has(value.dtype())) {
      fail(ErrorKind::not_implemented, "the gradient of a ", value.dtype(),
           " value is not implemented.");
    }
    if (has_gradient(value.dtype())) active.insert(value.id());
  };
  std::ranges::for_each(inputs, activate);
  for (size_t i = first_node; i < graph.nodes().size(); ++i) {
    const Node& node = graph.nodes()[i];
    if (std::ranges::any_of(node.inputs, [&](Value x) { return active.contains(x.id()); })) {
      std::ranges::for_each(node.results(), activate);
    }
  }
  return active;
}

/// The nodes from `first_node` on, as their gradient rules are to see them: computed from the known
/// outputs, wherever they read those.
class Replay {
 public:
  Replay(Graph& graph, size_t first_node, const std::vector<Seed>& seeds) {
    const size_t end = graph.nodes().size();
    const int first_id =
        first_node < end ? graph.nodes()[first_node].first_id : graph.value_count();
    for (const Seed& seed : seeds) {
      Value output = seed.output;
      while (output.id() >= first_id && output.node->as<Reshape>() != nullptr) {
        output = output.node->inputs[0];
      }
      if (seed.known && output.id() >= first_id) {
        twins_.emplace(output.id(), reshape(*seed.known, output.shape()));
      }
    }
    for (size_t i = first_node; i < end; ++i) {
      const Node& node = graph.nodes()[i];
      const Values inputs = twins_of(node.inputs);
      nodes_.push_back(inputs == node.inputs ? &node : &graph.add(node.primitive, inputs));
      for (const Value result : node.results()) {
        twins_.try_emplace(result.id(), nodes_.back()->result(result.index));
      }
    }
  }

  const Node& node(size_t index) const { return *nodes_[index]; }

  Values twins_of(Values values) const {
    for (Value& value : values) {
      if (const auto found = twins_.find(value.id()); found != twins_.end()) value = found->second;
    }
    return values;
  }

 private:
  std::vector<const Node*> nodes_;
  std::unordered_map<int, Value> twins_;
};

/// The sum of the gradients that reach one value.
class Sum {
 public:
  /// `slice` is the node that gave `term`, if that is one. The parts of a split lie apart, so they
  /// are written into one tensor: adding a whole one for each would take quadratic time.
  void add(Value term, const Slice* slice) {
    const bool is_part = slice != nullptr && term.node->as<UpdateSlice>() != nullptr &&
                         (!total || only_parts_) && extend_hull(slice->window);
    only_parts_ = is_part;
    if (!total) {
      total = term;
    } else {
      total = is_part ? update_slice(*total, slice->window, term.node->inputs[1]) : *total + term;
    }
  }

  Gradient total;

 private:
  /// Returns whether `window` lay outside it.
  bool extend_hull(const Window& window) {
    if (element_count(window.shape) == 0) return true;
    bool is_outside = hull_.empty();
    hull_.resize(window.shape.size(), {INT64_MAX, -1});
    for (size_t axis = 0; axis < hull_.size(); ++axis) {
      const int64_t last = window.start[axis] + (window.shape[axis] - 1) * window.step[axis];
      const auto [low, high] = std::minmax(window.start[axis], last);
      auto& [least, greatest] = hull_[axis];
      is_outside |= high < least || low > greatest;
      least = std::min(least, low);
      greatest = std::max(greatest, high);
    }
    return is_outside;
  }

  bool only_parts_ = false;
  /// The least and the greatest index of the parts, along each axis.
  std::vector<std::pair<int64_t, int64_t>> hull_;
};

}  // namespace

Values differentiate(size_t first_node, const Values& inputs, const std::vector<Seed>& seeds) {
  Graph& graph = inputs[0].graph();
  const std::unordered_set<int> active = find_active(graph, first_node, inputs);
  size_t next = graph.nodes().size();
  const Replay replay(graph, first_node, seeds);

  std::unordered_map<int, Sum> gradients;
  const auto has_any = [&](Value value) { return gradients.contains(value.id()); };
  const auto gradient_of = [&](Value value) {
    return has_any(value) ? *gradients[value.id()].total : zeros_like(value);
  };
  for (const Seed& seed : seeds) {
    if (seed.gradient) gradients[seed.output.id()].add(*seed.gradient, nullptr);
  }

  while (next > first_node) {
    const Node& node = graph.nodes()[--next];
    if (std::ranges::none_of(node.results(), has_any)) continue;
    Flow flow{replay.twins_of(node.results()), {}};
    for (const Value result : node.results()) flow.dy.push_back(gradient_of(result));
    std::vector<bool> wanted;
    for (const Value input : node.inputs) wanted.push_back(active.contains(input.id()));
    const auto terms = node.primitive->gradients(replay.node(next - first_node), wanted, flow);
    for (size_t i = 0; i < terms.size(); ++i) {
      if (wanted[i] && terms[i]) gradients[node.inputs[i].id()].add(*terms[i], node.as<Slice>());
    }
  }

  Values results(inputs.size());
  std::ranges::transform(inputs, results.begin(), gradient_of);
  return results;
}

}  // namespace porcini
