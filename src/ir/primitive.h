#pragma once

#include <string>
#include <vector>

#include "ir/factor_rule.h"

namespace porcini {

struct Node;
struct Value;
using Values = std::vector<Value>;
using Types = std::vector<TensorType>;

/// One of the few operations that every operator is made of, with its attributes. It knows
/// nothing of devices.
class Primitive {
 public:
  virtual ~Primitive() = default;

  /// Its name and attributes, for the printer.
  virtual std::string describe() const = 0;

  /// The types of its results.
  virtual Types infer(const Values& inputs) const = 0;

  virtual FactorRule factors(const Node& node) const = 0;

  /// Computes one rank's tiles of the results of `node` from its `tiles` of the inputs, in their
  /// graph. By default that is the same primitive again.
  virtual Values on_tiles(const Node& node, const Values& tiles, const Share& share) const;
};

}  // namespace porcini
