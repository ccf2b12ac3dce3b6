#pragma once

#include "runtime/backend.h"

namespace porcini::cpu {

/// For a call of a `Tiled` routine. Each thread takes whole tiles, and meets the others only at the
/// end.
std::unique_ptr<CompiledKernel> compile_tiles(Backend& backend, const RoutineCall& call);

}  // namespace porcini::cpu
