#include "backends/cuda/routines/routines.h"

namespace porcini::cuda {

std::unique_ptr<CompiledKernel> Routines::compile(const RoutineCall& /*call*/) { return nullptr; }

std::optional<Values> adopt_routine(const Node& /*node*/, const Values& /*inputs*/) {
  return std::nullopt;
}

}  // namespace porcini::cuda
