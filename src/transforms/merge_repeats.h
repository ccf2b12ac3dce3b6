#pragma once

#include "ir/graph.h"

namespace porcini {

/// Equal for two nodes only if they compute the same, where equal inputs have equal numbers.
std::string signature(const Node& node, const std::vector<int>& inputs);

}  // namespace porcini
