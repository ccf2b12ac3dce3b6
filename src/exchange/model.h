#pragma once

#include "exchange/safetensors.h"
#include "runtime/call_line.h"
#include "runtime/dispatch.h"

namespace porcini {

/// A traced function as its calls of operators, which keep their names and arguments from release
/// to release while primitives change.
///
/// Its values are numbered in a row: the inputs, the tensors that it holds, and each step's
/// results.
struct Model {
  struct Held {
    enum class Role { constant, state, trainable };

    std::string name;
    Role role;
    Tensor tensor;
  };

  struct Step {
    OperatorInstance op;
    Sequence arguments;
    /// With any, what is called is the gradient of that call, the gradient of that, and so on.
    std::vector<OperatorInstance::Activity> gradients;
    /// Values, and numbers.
    std::vector<std::variant<int, Scalar>> operands;
    /// The new values of the inputs that it writes count too.
    int result_count;
    /// The user's `file:line`. It is not saved.
    std::string location = {};
  };

  Types inputs;
  std::vector<Held> held;
  std::vector<Step> steps;
  std::vector<int> outputs;
  /// A position in `held`, and the value that a run leaves in that tensor.
  std::vector<std::pair<int, int>> updates;
  /// How the host language nests the outputs. It is kept, and not read.
  std::string outline = {};

  /// From the inputs and the held tensors to the outputs and the updates. Raises unless each step
  /// fits its operands.
  std::shared_ptr<Graph> graph() const;

  /// Dispatches the steps, so that a trace or a tape sees them. `tensors` stand in for those held.
  Tensors call(const Tensors& arguments, const Tensors& tensors) const;
};

/// Traces `function`, and keeps the calls that its results and its writes depend on. Of what it
/// captures, the `known` tensors keep their names and roles. Raises if it reads a traced value.
Model record_model(const Types& inputs, const std::function<Tensors(const Tensors&)>& function,
                   const std::vector<Model::Held>& known, const Locator& locate);

}  // namespace porcini
