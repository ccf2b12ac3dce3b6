// An operator's gradient is derived from its body.

#include "transforms/gradient.h"

#include <algorithm>

#include "operators/families.h"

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
  // Its attributes are its lineage, by which an exported model makes it again: the name, attributes
  // and inputs of the first call, and the activity of each gradient since.
  derived.attributes_ = derived_body_ ? attributes_ : Sequence{name_, attributes_, inputs};
  for (const auto* flags : {&activity.operands, &activity.results}) {
    derived.attributes_.emplace_back(Sequence(flags->begin(), flags->end()));
    append_bytes(derived.key_, flags->size());
    derived.key_.append(flags->begin(), flags->end());
  }

  const auto seeds = static_cast<int>(std::ranges::count(activity.results, true));
  const auto operands = static_cast<int>(activity.operands.size());
  const auto results = static_cast<int>(activity.results.size());
  for (int i = 0, seed = 0; i < results; ++i) {
    if (activity.results[i]) derived.twins.emplace_back(seed++, seeds + operands + i);
  }
  for (int i = 0, found = seeds + operands + results; i < operands; ++i) {
    if (activity.operands[i]) derived.twins.emplace_back(found++, seeds + i);
  }

  // The body is built again. What the gradient does not need of it is never run.
  derived.derived_body_ = [forward = *this, inputs, activity](const Values& all) {
    const auto first = all.begin() + std::ranges::count(activity.results, true);
    const auto known = first + std::ssize(activity.operands);
    const Values operands(first, known);
    Graph& graph = all[0].graph();
    const size_t first_node = graph.nodes().size();
    const Values results = forward.apply(graph, inputs, operands);
    std::vector<Seed> seeds;
    seeds.reserve(results.size());
    auto dy = all.begin();
    for (int i = 0; i < std::ssize(results); ++i) {
      seeds.push_back({results[i], activity.results[i] ? Gradient(*dy++) : Gradient(), known[i]});
    }
    return differentiate(first_node, where(activity.operands, operands), seeds);
  };
  return derived;
}

Values gradient_through(const std::function<Values(const Values&)>& function, const Values& inputs,
                        const Values& dy) {
  const size_t first_node = inputs[0].graph().nodes().size();
  const Values results = function(inputs);
  std::vector<Seed> seeds;
  for (size_t i = 0; i < dy.size(); ++i) {
    if (dy[i].shape() != results[i].shape()) {
      fail(ErrorKind::value, "the gradient has shape ", dy[i].shape(), "; expected ",
           results[i].shape(), ", as the result has.");
    }
    seeds.push_back({results[i], cast(dy[i], results[i].dtype())});
  }
  return differentiate(first_node, inputs, seeds);
}

}  // namespace porcini
