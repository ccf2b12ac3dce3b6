#pragma once

#include <unordered_map>

#include "runtime/dispatch.h"
#include "runtime/function.h"

namespace porcini {

/// While it lives, this thread's operator calls on traced tensors build a graph instead of running.
///
/// It never changes a tensor. What a write would change is noted here, so a trace that fails
/// leaves nothing behind.
class Trace {
 public:
  /// `locate` gives the user's source line at each call.
  explicit Trace(std::function<std::string()> locate = {});
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  static Trace* running();

  /// A tensor that stands for the function's next argument. Add all before the first call.
  Tensor add_argument(const TensorType& type);

  /// The call's last results become the values of `targets`.
  Tensors record(const OperatorInstance& op, const Inputs& inputs, const Tensors& targets);

  /// Whether this trace made or wrote `tensor`.
  bool defines(const Tensor& tensor) const;

  /// What the methods of those names give for a traced tensor.
  Tensor::Version version_of(const Tensor& tensor) const;
  Tensor frozen(const Tensor& tensor);

  /// The function from the arguments to `results`. The trace is of no use after that.
  std::shared_ptr<Function> finish(const Tensors& results);

 private:
  struct Binding {
    /// Held so that its address is not reused.
    Tensor tensor;
    Value value;
    Tensor::Version version;
    bool is_defined;
    /// Of a constant, the array that it had when it was captured.
    std::optional<Array> captured = {};
  };

  Binding& binding_of(const Tensor& tensor);
  Tensor stand_in(Value value);

  std::function<std::string()> locate_;
  Trace* outer_;
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  std::unordered_map<const void*, Binding> bindings_;
  Function::Closure closure_;
};

}  // namespace porcini
