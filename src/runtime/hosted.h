#pragma once

#include "runtime/backend.h"

namespace porcini {

/// A routine for a back end that lacks it: the operands travel to the host, and the results back.
std::unique_ptr<CompiledKernel> on_the_host(Backend& backend, const RoutineCall& call);

}  // namespace porcini
