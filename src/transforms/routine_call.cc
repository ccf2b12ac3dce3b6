#include "transforms/routine_call.h"

#include "core/text.h"
#include "primitives/products.h"

namespace porcini {

int64_t RoutineCall::bytes() const {
  int64_t total = 0;
  for (const auto* operands : {&inputs, &results}) {
    for (const Operand& each : *operands) total += each.is_skipped ? 0 : each.type.bytes();
  }
  return total;
}

// Only products do enough arithmetic to be bound by it.
int64_t RoutineCall::operations() const {
  const Shape& result = results[0].type.shape;
  if (as<MatMul>() != nullptr) return 2 * element_count(result) * inputs[0].type.shape.back();
  const auto* convolution = as<Convolution>();
  if (convolution == nullptr) return 0;
  const auto shape_of = [&](Convolution::Role role) {
    return role == convolution->finds ? result : inputs[convolution->place_of(role)].type.shape;
  };
  const Shape filter = shape_of(Convolution::filter);
  return 2 * element_count(shape_of(Convolution::output)) * (element_count(filter) / filter[0]);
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
