#pragma once

#include "ir/graph.h"

namespace porcini::cpu {

/// As `Capabilities::specialize`: the quickest way to each product of float32s.
std::optional<Value> specialize_product(const Node& node, const Values& inputs,
                                        bool is_last_steady);

}  // namespace porcini::cpu
