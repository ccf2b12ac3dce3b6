#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/factor_rule.h"

namespace porcini {

class Graph;
struct Node;
struct Value;
using Values = std::vector<Value>;
using Types = std::vector<TensorType>;

/// What a node's gradient rule works from: its results, and the gradients that reach them.
struct Flow {
  Values y;
  Values dy;
};
/// Nothing stands for zeros.
using Gradient = std::optional<Value>;

/// One of the few operations that every operator is made of, with its attributes. It knows
/// nothing of devices.
class Primitive {
 public:
  virtual ~Primitive() = default;

  /// Its name, and every attribute that the types of its results do not tell. Nodes that agree in
  /// this, their inputs and their types are taken to compute the same.
  virtual std::string describe() const = 0;

  /// The types of its results.
  virtual Types infer(const Values& inputs) const = 0;

  virtual FactorRule factors(const Node& node) const = 0;

  /// The gradient of one input of `node`, made of primitives, so that it has a gradient in turn.
  /// By default it raises.
  virtual Gradient gradient(const Node& node, size_t input, const Flow& flow) const;

  /// The gradients of the `wanted` inputs together, for a rule that would repeat its work.
  virtual std::vector<Gradient> gradients(const Node& node, const std::vector<bool>& wanted,
                                          const Flow& flow) const;

  /// Computes one rank's tiles of the results of `node` from its `tiles` of the inputs, in
  /// `graph`. By default that is the same primitive again.
  virtual Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                          const Share& share) const;
};

/// The second base of a primitive that simpler ones can compute.
struct Definition {
  virtual ~Definition() = default;

  /// Its results, from primitives that have kernels. No input is of half precision.
  virtual Values define(const Values& inputs) const = 0;
};

}  // namespace porcini
