#pragma once

#include "primitives/routine.h"

namespace porcini {

/// (uint64 keys, float64 parameters) of one shape: a float64 sample for each pair, from a law that
/// rejects an unbounded number of candidates. It is NaN for a parameter that is NaN or negative.
struct Variate final : Routine {
  /// The parameter is gamma's shape, at scale 1, or Poisson's mean.
  enum class Law { gamma, poisson };
  Law law;

  explicit Variate(Law law) : law(law) {}
  std::string describe() const override { return law == Law::gamma ? "gamma" : "poisson"; }
  Types infer(const Values& inputs) const override { return {inputs[1].type()}; }
  FactorRule factors(const Node& node) const override {
    return batch_factors(node, node.result().rank());
  }
  Gradient gradient(const Node& /*node*/, size_t /*input*/, const Flow& /*flow*/) const override {
    return std::nullopt;
  }
};

}  // namespace porcini
