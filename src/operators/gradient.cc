// An operator's gradient is derived from its body.

#include "transforms/gradient.h"

#include <algorithm>

#include "operators/operator.h"

namespace porcini {
namespace {

Values where(const std::vector<bool>& is_active, const Values& values) {
  Values active;
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_active[i]) active.push_back(values[i]);
  }
  return active;
}

}  // namespace

OperatorInstance OperatorInstance::gradient(const Sequence& inputs,
                                            const Activity& activity) const {
  static const Operator definition{.name = "Gradient",
                                   .doc = "",
                                   .inputs = {{"operands", Takes::tensors}},
                                   .returns_tuple = true,
                                   .body = {}};
  OperatorInstance derived(definition, {});
  derived.name_ = name_ + "Grad";
  derived.key_ += key_;
  Argument(inputs).append_to(derived.key_);
  for (const auto* flags : {&activity.operands, &activity.results}) {
    append_bytes(derived.key_, flags->size());
    derived.key_.append(flags->begin(), flags->end());
  }

  // The body is built again. What the gradient does not need of it is never run.
  derived.derived_body_ = [forward = *this, inputs, activity](const Values& all) {
    const auto count = std::ranges::count(activity.results, true);
    const Values operands(all.begin() + count, all.end() - count);
    Graph& graph = all[0].graph();
    const size_t first_node = graph.nodes().size();
    const Values results = where(activity.results, forward.apply(graph, inputs, operands));
    return differentiate(first_node, where(activity.operands, operands), results,
                         {{all.end() - count, all.end()}, {all.begin(), all.begin() + count}});
  };
  return derived;
}

}  // namespace porcini
