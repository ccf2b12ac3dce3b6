#pragma once

#include <unordered_map>

#include "primitives/callback.h"
#include "runtime/branches.h"
#include "runtime/call_line.h"
#include "runtime/dispatch.h"

namespace porcini {

/// While it lives, this thread's operator calls on traced tensors build a graph instead of running.
///
/// It never changes a tensor. What a write would change is noted here, so a trace that fails
/// leaves nothing behind.
class Trace {
 public:
  /// `locate` gives the user's source line at each call. Only with a `walk` can values be read.
  explicit Trace(Locator locate = {}, Walk* walk = nullptr);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  static Trace* running();
  /// Runs `work` as if no trace were running.
  static void pause(const std::function<void()>& work);

  /// A tensor that stands for the function's next argument. Add all before the first call.
  Tensor add_argument(const TensorType& type);

  /// The call's last results become the values of `targets`.
  Tensors record(const OperatorInstance& op, const Inputs& inputs, const Tensors& targets);

  /// A call of the host's `function`, under the name of an operator.
  Tensors record(const std::string& name, Callback::Function function, const Tensors& operands,
                 Types results);

  /// What the traced `tensor` holds in this call. It leaves a guard, or raises if the value is not
  /// one that later calls are likely to repeat.
  Tensor read(const Tensor& tensor);

  /// Whether this trace made or wrote `tensor`.
  bool defines(const Tensor& tensor) const;

  /// What the methods of those names give for a traced tensor.
  Tensor::Version version_of(const Tensor& tensor) const;
  Tensor frozen(const Tensor& tensor);

  /// The function from the arguments to `results`. If there were guards it is null, and the walk
  /// has reached a new `ending` instead. The trace is of no use after that.
  std::shared_ptr<Function> finish(const Tensors& results, int ending = 0);

  /// The pipeline stage of the calls from now on.
  std::optional<int> stage;
  /// While it is set, this says what a tensor that is read holds, and no guard is left.
  std::function<Tensor(const Tensor&)> reader;
  /// If set, it is told of each call of an operator, once that has joined the graph.
  std::function<void(const OperatorInstance&, const Sequence& arguments, const Values& operands,
                     const Origin&)>
      observer;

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
  std::string location() const { return call_line(locate_); }
  Origin& enter_call(Origin origin, const std::vector<std::string>& names, Values& operands);
  Tensors leave_call(Origin& origin, const Values& results);

  Locator locate_;
  Walk* walk_;
  Trace* outer_;
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  std::unordered_map<const void*, Binding> bindings_;
  Function::Closure closure_;
  /// Of the guards so far, by value id.
  std::unordered_map<int, std::string> outcomes_;
};

}  // namespace porcini
