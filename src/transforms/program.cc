#include "transforms/program.h"

#include <ostream>

namespace porcini {

Program compile_program(const Graph& graph, const Arguments& arguments, Capabilities capabilities) {
  Program program = lower(*legalize(graph, capabilities), arguments);
  fuse(program, capabilities);
  for (Program::Step& step : program.steps) coalesce(step.kernel);
  plan_memory(program);
  return program;
}

std::ostream& operator<<(std::ostream& out, const Program& program) {
  for (const Program::Step& step : program.steps) out << step.kernel;
  return out;
}

}  // namespace porcini
