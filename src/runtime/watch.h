#pragma once

#include "runtime/dispatch.h"

// Showing operator calls to a debugging aid.

namespace porcini {

/// Gets the inputs as they were before the call, and its results with the new values of what it
/// wrote. Neither it nor a tape sees the calls that it makes itself.
using Watcher =
    std::function<void(const OperatorInstance& op, const Inputs& inputs, const Tensors& results)>;

/// Has `watcher` see each call that any thread runs at once. An empty one ends that.
void watch_calls(Watcher watcher);
bool is_watching();

/// Has `run` make the call, and shows it to the watcher.
Tensors watch_call(const OperatorInstance& op, Inputs inputs, const std::function<Tensors()>& run);

}  // namespace porcini
