#pragma once

#include "ir/graph.h"

namespace porcini {

/// As in MindSpore, integers have gradients too.
inline bool has_gradient(DType dtype) { return dtype != DType::boolean; }

/// An output of the nodes that are differentiated.
struct Seed {
  Value output;
  Gradient gradient;
  /// An equal value to read in its place, so that it need not be computed again.
  std::optional<Value> known = {};
};

/// Adds to their graph the gradients of `inputs`, for the nodes from `first_node` on, which compute
/// the outputs from them.
Values differentiate(size_t first_node, const Values& inputs, const std::vector<Seed>& seeds);

}  // namespace porcini
