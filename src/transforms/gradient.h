#pragma once

#include "ir/graph.h"

namespace porcini {

/// As in MindSpore, integers have gradients too.
inline bool has_gradient(DType dtype) { return dtype != DType::boolean; }

/// Adds to their graph the gradients of `inputs`, for the nodes from `first_node` on, which compute
/// `outputs` from them. `flow` has the outputs' gradients, and values equal to the outputs that are
/// read in their place, so that they need not be computed again.
Values differentiate(size_t first_node, const Values& inputs, const Values& outputs,
                     const Flow& flow);

}  // namespace porcini
