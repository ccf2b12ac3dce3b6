#pragma once

#include "core/bounded_cache.h"
#include "runtime/tensor.h"

namespace porcini {

/// A traced graph that can be called. It is compiled once for each device and layout.
class Function {
 public:
  struct Closure {
    /// The graph's inputs after the arguments: parameters and constants.
    Tensors captured;
    /// The parameters that take the graph's last outputs.
    Tensors written;
  };

  Function(std::shared_ptr<const Graph> graph, Closure closure);

  const Graph& graph() const { return *graph_; }
  const Closure& closure() const { return closure_; }
  int argument_count() const;
  int result_count() const;

  /// Whether each captured parameter still has the type that it was traced with.
  bool is_current() const;

  /// Parameters are written only once all else has succeeded.
  Tensors operator()(const Tensors& arguments) const;

  /// What that call would run.
  std::shared_ptr<const Executable> executable_for(const Tensors& arguments) const;

 private:
  Arrays inputs_for(const Tensors& arguments) const;
  Occasion occasion_for(const Arrays& inputs) const;
  std::shared_ptr<const Executable> compiled(const Arrays& inputs) const;

  std::shared_ptr<const Graph> graph_;
  Closure closure_;
  /// The parameters that it writes expire, and all else that it captured is steady.
  Arguments arguments_;
  mutable BoundedCache<std::shared_ptr<const Executable>> executables_{16};
};

}  // namespace porcini
