#pragma once

#include "primitives/routine.h"

namespace porcini {

/// (a, b), both float64: the int64 Levenshtein distance between each two sequences along the last
/// axis. NaNs count as absent.
struct EditDistance final : Routine {
  std::string describe() const override { return "edit_distance"; }
  Types infer(const Values& inputs) const override {
    return {{DType::i64, splice(inputs[0].shape(), inputs[0].rank() - 1, {})}};
  }
  FactorRule factors(const Node& node) const override {
    return batch_factors(node, node.result().rank());
  }
};

inline Value edit_distance(Value a, Value b) {
  return a.graph().add<EditDistance>({a, b}).result();
}

}  // namespace porcini
