#include <algorithm>

#include "operators/families.h"

// The file NAME.cc has the function `define_NAME`.
// clang-format off
#define PORCINI_FAMILIES(X) \
  X(activations) \
  X(alignments) \
  X(arithmetic) \
  X(batch_statistics) \
  X(blocks) \
  X(boxes) \
  X(classification) \
  X(collectives) \
  X(comparisons) \
  X(convolutions) \
  X(creation) \
  X(diagonals) \
  X(distributions) \
  X(dropout) \
  X(einsum) \
  X(functions) \
  X(gathering) \
  X(indexing) \
  X(joining) \
  X(layerwise_updates) \
  X(linalg) \
  X(losses) \
  X(normalization) \
  X(norms) \
  X(ordering) \
  X(padding) \
  X(pointwise_gradients) \
  X(pooling) \
  X(products) \
  X(quantization) \
  X(recurrent) \
  X(reductions) \
  X(regions) \
  X(resize) \
  X(rows) \
  X(sampling) \
  X(scans) \
  X(scattering) \
  X(selecting) \
  X(sequences) \
  X(shapes) \
  X(sparse) \
  X(special) \
  X(updates) \
  X(vectors) \
  X(warping) \
  /* In alphabetical order. */
// clang-format on

namespace porcini {

#define PORCINI_DECLARE(name) void define_##name(Registry& registry);
PORCINI_FAMILIES(PORCINI_DECLARE)
#undef PORCINI_DECLARE

const std::vector<Operator>& all_operators() {
  static const Registry registry = [] {
    Registry all;
    const auto add = [&](std::string_view family, void (*define)(Registry&)) {
      const size_t first = all.size();
      define(all);
      for (size_t i = first; i < all.size(); ++i) all[i].family = family;
    };
#define PORCINI_ADD(name) add(#name, define_##name);
    PORCINI_FAMILIES(PORCINI_ADD)
#undef PORCINI_ADD
    return all;
  }();
  return registry;
}

const Operator& find_operator(std::string_view name) {
  const auto found = std::ranges::find(all_operators(), name, &Operator::name);
  if (found == all_operators().end()) fail(ErrorKind::key, "there is no operator '", name, "'.");
  return *found;
}

Values compose(std::string_view name, Sequence attributes, const Values& inputs) {
  const Operator& definition = find_operator(name);
  for (size_t i = attributes.size(); i < definition.attributes.size(); ++i) {
    attributes.push_back(definition.attributes[i].fallback.value());
  }
  Sequence arguments;
  for (int i = 0; i < std::ssize(inputs); ++i) arguments.emplace_back(OperandRef{i, false});
  return OperatorInstance(definition, std::move(attributes))
      .apply(inputs[0].graph(), arguments, inputs);
}

}  // namespace porcini
