#pragma once

#include "operators/operator.h"
#include "runtime/tensor.h"

namespace porcini {

using Operand = std::variant<Tensor, Scalar>;

/// The inputs of one operator call, with the data set apart from what shapes the graph.
struct Inputs {
  Sequence arguments;
  /// In the order in which the arguments refer to them.
  std::vector<Operand> operands;

  /// Returns the argument that stands for `operand`.
  OperandRef add_operand(Operand operand) {
    const bool is_number = std::holds_alternative<Scalar>(operand);
    operands.push_back(std::move(operand));
    return {static_cast<int>(operands.size()) - 1, is_number};
  }
};

/// The tensors that the call writes. What is no tensor, the operator will refuse.
Tensors targets_of(const OperatorInstance& op, const Inputs& inputs);

/// Calls an operator. If an operand is traced, the call joins that trace. Otherwise it runs now,
/// on the current back end, compiled once for each layout of the operands.
Tensors dispatch(const OperatorInstance& op, const Inputs& inputs);

}  // namespace porcini
