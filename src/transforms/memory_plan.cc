#include "transforms/program.h"

namespace porcini {

void plan_memory(Program& program) {
  std::vector<Program::Step*> last_use(program.slots.size());
  for (Program::Step& step : program.steps) {
    for (const Program::Use use : step.uses()) {
      if (use.slot < program.input_count) continue;
      if (last_use[use.slot] == nullptr) step.acquire.push_back(use.slot);
      last_use[use.slot] = &step;
    }
  }
  for (int slot = 0; slot < std::ssize(last_use); ++slot) {
    if (last_use[slot] != nullptr && !program.slots[slot].is_output) {
      last_use[slot]->release.push_back(slot);
    }
  }
}

}  // namespace porcini
