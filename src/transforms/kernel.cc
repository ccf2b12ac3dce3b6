#include "transforms/kernel.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace porcini {

int Kernel::add(Instruction instruction) {
  const auto position = std::ranges::find(instructions, instruction) - instructions.begin();
  if (position == std::ssize(instructions)) instructions.push_back(std::move(instruction));
  return static_cast<int>(position);
}

int64_t Kernel::bytes() const {
  int64_t total = 0;
  for (const Instruction& instruction : instructions) {
    if (instruction.accesses.empty() || instruction.opcode == Opcode::position) continue;
    int64_t bytes = size_of(instruction.dtype);
    for (size_t axis = 0; axis < domain.size(); ++axis) {
      if (instruction.accesses[0].strides[axis] != 0 || instruction.indexed.extent > 0)
        bytes *= domain[axis];
    }
    total += bytes;
  }
  return total;
}

int64_t Kernel::operations() const {
  return element_count(domain) * std::ranges::count_if(instructions, [](const Instruction& each) {
           return each.opcode == Opcode::apply || each.reduces();
         });
}

std::ostream& operator<<(std::ostream& out, const Kernel& kernel) {
  static constexpr std::array names{"load",  "position", "number", "apply",     "gather",
                                    "store", "scatter",  "reduce", "arg_reduce"};
  out << "kernel over " << kernel.domain << '\n';
  for (size_t i = 0; i < kernel.instructions.size(); ++i) {
    const Instruction& step = kernel.instructions[i];
    out << "  " << (step.writes() ? "" : text('r', i, " = "));
    out << names[static_cast<size_t>(step.opcode)] << ' ' << step.dtype;
    if (step.opcode == Opcode::apply || step.reduces()) out << ' ' << info(step.op).name;
    if (step.opcode == Opcode::number) out << " #" << step.number;
    for (const int arg : step.args) out << " r" << arg;
    for (const Access& access : step.accesses) {
      out << " slot" << access.slot << '+' << access.offset << access.strides;
    }
    out << '\n';
  }
  return out;
}

}  // namespace porcini
