#include "runtime/precision.h"

#include "core/scoped.h"

namespace porcini {
namespace {

thread_local std::optional<DType> precision;

bool needs_cast(const Operand& operand) {
  const auto* tensor = std::get_if<Tensor>(&operand);
  return tensor != nullptr && (tensor->is_parameter() || tensor->is_attribute()) &&
         dtypes::floats.has(tensor->type().dtype) && tensor->type().dtype != *precision;
}

}  // namespace

void with_precision(DType dtype, const std::function<void()>& work) {
  const Scoped scope(precision, dtype);
  work();
}

std::optional<Inputs> cast_to_precision(const OperatorInstance& op, const Inputs& inputs) {
  // An update of the state is computed in the state's own dtype, and so is a copy of it.
  if (!precision || !op.assigned().empty() || op.name() == "Cast" || op.name() == "Identity") {
    return std::nullopt;
  }
  static const OperatorInstance cast(find_operator("Cast"), {});
  std::optional<Inputs> changed;
  for (size_t i = 0; i < inputs.operands.size(); ++i) {
    if (!needs_cast(inputs.operands[i])) continue;
    if (!changed) changed = inputs;
    Inputs own;
    own.arguments = {own.add_operand(inputs.operands[i]), *precision};
    changed->operands[i] = dispatch(cast, own)[0];
  }
  return changed;
}

}  // namespace porcini
