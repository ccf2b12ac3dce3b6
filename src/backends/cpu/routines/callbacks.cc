#include "backends/cpu/routines/routines.h"
#include "primitives/callback.h"

namespace porcini::cpu {

Runner callbacks_runner(const RoutineCall& call) {
  const auto* callback = call.as<Callback>();
  if (callback == nullptr) return {};
  return [function = callback->function](Addresses addresses) { function(addresses.all); };
}

}  // namespace porcini::cpu
