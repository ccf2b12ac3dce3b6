#pragma once

#include "runtime/backend.h"

namespace porcini {

/// The call of a `Loop`, on any back end: its body is compiled once, and run for each turn.
std::unique_ptr<CompiledKernel> compile_loop(Backend& backend, const RoutineCall& call);

}  // namespace porcini
