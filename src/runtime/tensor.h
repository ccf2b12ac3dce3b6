#pragma once

#include "ir/graph.h"
#include "runtime/arrays.h"

namespace porcini {

/// A handle to a variable that holds an array, or to a value in a trace. Copies of the handle are
/// aliases: they see each other's writes.
///
/// Different variables may view one buffer, but never see each other's writes: a write first
/// copies a buffer that is shared. Memory that is exposed to another library has only one variable.
///
/// One thread at a time may use a tensor, apart from the long work that `wrap_long_work` hands out.
class Tensor {
 public:
  explicit Tensor(Array array) : state_(std::make_shared<State>(std::move(array))) {}

  /// A deferred tensor takes no memory until its elements are needed. Then it takes its recipe's.
  using Recipe = std::function<Tensor()>;
  Tensor(TensorType type, Recipe recipe);
  /// Empty, unless it is still deferred.
  Recipe recipe() const { return state_->array.buffer ? Recipe() : state_->recipe; }

  const TensorType& type() const { return state_->array.type(); }

  /// A graph reads a parameter anew at each call, and its writes to one last. It takes any other
  /// tensor that it captures as a constant.
  bool is_parameter() const { return state_->is_parameter; }
  void make_parameter() const { state_->is_parameter = true; }

  /// A constant that a network holds. Like a parameter, it is read in the network's precision.
  bool is_attribute() const { return state_->is_attribute; }
  void make_attribute() const { state_->is_attribute = true; }

  /// Whether the trace that is running stands a node in for it, so that its elements are unknown.
  bool is_traced() const;
  /// Raises if it is.
  void require_untraced() const;

  /// The elements. These raise for a traced tensor.
  const Array& array() const;
  /// On that device, where they stay for next time unless they are exposed.
  Array array_on(Backend& backend) const;
  /// Row-major, on the host and in a buffer of their own, fit to lend to another library.
  const Array& exposable_array() const;

  /// The same elements in other memory or another order.
  void rebind(Array array) const { state_->array = std::move(array); }
  /// Takes the elements and the version of `other`.
  void assign(const Tensor& other) const;

  /// Names what it holds now. A write gives it a new version.
  using Version = uint64_t;
  Version version() const;
  /// How often it has been fit to lend, after which it may change with no new version.
  uint64_t exposures() const { return state_->exposures; }
  /// What it holds now, with the same version, whatever is later written to it.
  Tensor frozen() const;
  /// The same for all handles to one variable.
  const void* identity() const { return state_.get(); }

 private:
  friend class Trace;

  static Version new_version();

  struct State {
    explicit State(Array array) : array(std::move(array)) {}

    /// Without a buffer, in a tensor that is deferred or that a trace made.
    Array array;
    Recipe recipe;
    bool is_parameter = false;
    bool is_attribute = false;
    Version version = new_version();
    uint64_t exposures = 0;
  };

  std::shared_ptr<State> state_;
};

using Tensors = std::vector<Tensor>;

}  // namespace porcini
