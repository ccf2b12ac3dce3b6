#pragma once

#include "ir/graph.h"

namespace porcini {

/// Equal for two nodes only if they compute the same, where equal inputs have equal numbers.
std::string signature(const Node& node, const std::vector<int>& inputs);

/// For each value, the first that is known to be equal to it.
ValueMap<Value> find_firsts(const Graph& graph);

}  // namespace porcini
