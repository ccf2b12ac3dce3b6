#pragma once

#include "primitives/routine.h"

namespace porcini {

/// A float64 function of two elements at a time, whose number of steps depends on them. The inputs
/// have one shape.
struct Iterated final : Routine {
  enum class Function {
    /// (uint64 key, parameter): a sample by rejection, or NaN for a negative parameter. That is
    /// gamma's shape, at scale 1, or Poisson's mean.
    gamma_sample,
    poisson_sample,
    /// (a, x): the shares of the gamma function's integral below and above x.
    lower_gamma,
    upper_gamma,
    /// The derivative of the lower share by a.
    lower_gamma_slope,
  };
  Function function;

  explicit Iterated(Function function) : function(function) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[1].type()}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

/// The inputs broadcast, or this raises.
Value iterated(Iterated::Function function, Value first, Value second);

}  // namespace porcini
