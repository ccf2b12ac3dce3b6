#include "transforms/program.h"

#include <ostream>

#include "transforms/steady.h"
#include "transforms/tiles.h"

namespace porcini {

namespace {

Program schedule(const Graph& graph, const Arguments& arguments, Capabilities capabilities) {
  Program program = lower(graph, arguments);
  fuse(program, capabilities);
  for (Program::Step& step : program.steps) {
    if (Kernel* kernel = std::get_if<Kernel>(&step.work)) coalesce(*kernel);
  }
  if (capabilities.tiles) tile(program, arguments.expiring, capabilities);
  plan_memory(program, arguments.expiring, capabilities);
  return program;
}

}  // namespace

Program compile_program(const Graph& graph, Arguments arguments, Capabilities capabilities) {
  auto legal = legalize(graph, capabilities);
  if (capabilities.narrows) legal = narrow(skip_zeros(std::move(legal)));
  const auto special = specialize(std::move(legal), arguments.steady, capabilities);
  auto merged = absorb_pointwise(merge_repeats(*special), capabilities);
  if (capabilities.recomputes) merged = recompute_cheap(std::move(merged));
  const auto [first, rest] = hoist_steady(std::move(merged), arguments.steady);
  if (!first) return schedule(*rest, arguments, capabilities);
  const auto prologue =
      std::make_shared<const Program>(schedule(*first, {arguments.strides}, capabilities));
  for (const Program::Output& output : prologue->outputs)
    arguments.strides.push_back(output.layout->strides);
  Program program = schedule(*rest, arguments, capabilities);
  program.prologue = prologue;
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
  if (program.prologue) out << *program.prologue << "and then, in every run:\n";
  for (const Program::Step& step : program.steps) {
    std::visit([&](const auto& work) { out << work; }, step.work);
  }
  return out;
}

}  // namespace porcini
