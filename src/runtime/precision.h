#pragma once

#include <functional>

#include "runtime/dispatch.h"

// Mixed precision: weights are stored in one dtype, and read in another.

namespace porcini {

/// Runs `work`, in which this thread's operators read a network's float state as `dtype`.
void with_precision(DType dtype, const std::function<void()>& work);

/// `inputs` with that state cast, unless the call is to take them as they are.
std::optional<Inputs> cast_to_precision(const OperatorInstance& op, const Inputs& inputs);

}  // namespace porcini
