#include "transforms/program.h"

#include <ostream>

namespace porcini {

Program compile_program(const Graph& graph, const Arguments& arguments, Capabilities capabilities) {
  Program program = lower(*merge_repeats(*legalize(graph, capabilities)), arguments);
  fuse(program, capabilities);
  for (Program::Step& step : program.steps) {
    if (Kernel* kernel = std::get_if<Kernel>(&step.work)) coalesce(*kernel);
  }
  plan_memory(program);
  return program;
}

std::vector<Program::Use> Program::Step::uses() const {
  std::vector<Use> found;
  if (const auto* call = std::get_if<RoutineCall>(&work)) {
    for (const auto& input : call->inputs) found.push_back({input.slot, false});
    for (const auto& result : call->results) {
      if (!result.is_skipped) found.push_back({result.slot, true});
    }
    return found;
  }
  for (const Instruction& instruction : kernel().instructions) {
    if (instruction.opcode == Opcode::position) continue;
    for (const Access& access : instruction.accesses) {
      found.push_back({access.slot, instruction.writes()});
    }
  }
  return found;
}

std::ostream& operator<<(std::ostream& out, const Program& program) {
  for (const Program::Step& step : program.steps) {
    std::visit([&](const auto& work) { out << work; }, step.work);
  }
  return out;
}

}  // namespace porcini
