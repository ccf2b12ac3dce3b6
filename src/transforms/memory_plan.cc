#include "transforms/program.h"

namespace porcini {

void plan_memory(Program& program) {
  std::vector<Program::Step*> last_use(program.slots.size());
  for (Program::Step& step : program.steps) {
    for (const Instruction& instruction : step.kernel.instructions) {
      for (const Access& access : instruction.accesses) {
        if (access.slot < program.input_count || program.slots[access.slot].is_iota) continue;
        if (last_use[access.slot] == nullptr) step.acquire.push_back(access.slot);
        last_use[access.slot] = &step;
      }
    }
  }
  for (int slot = 0; slot < std::ssize(last_use); ++slot) {
    if (last_use[slot] != nullptr && !program.slots[slot].is_output) {
      last_use[slot]->release.push_back(slot);
    }
  }
}

}  // namespace porcini
