#include "transforms/routine_call.h"

#include "core/text.h"

namespace porcini {

int64_t RoutineCall::Operand::matrix_count() const {
  return element_count(Shape(type.shape.begin(), type.shape.end() - 2));
}

int64_t RoutineCall::Operand::matrix_offset(int64_t index) const {
  int64_t elements = 0;
  for (size_t axis = strides.size() - 2; axis-- > 0; index /= type.shape[axis])
    elements += index % type.shape[axis] * strides[axis];
  return elements;
}

int64_t RoutineCall::bytes() const {
  int64_t total = 0;
  for (const auto* operands : {&inputs, &results}) {
    for (const Operand& each : *operands) total += each.is_skipped ? 0 : each.type.bytes();
  }
  return total;
}

int64_t RoutineCall::operations() const {
  Types types;
  for (const Operand& input : inputs) types.push_back(input.type);
  return routine->operations(types);
}

std::ostream& operator<<(std::ostream& out, const RoutineCall& call) {
  out << "routine " << call.routine->describe() << '\n';
  for (const auto* operands : {&call.inputs, &call.results}) {
    for (const auto& [slot, offset, type, strides, is_skipped] : *operands) {
      if (is_skipped) continue;
      out << (operands == &call.inputs ? "  reads " : "  writes ") << type << " slot" << slot << '+'
          << offset << strides << '\n';
    }
  }
  return out;
}

}  // namespace porcini
