#include "primitives/iterated.h"

#include <array>

#include "primitives/pointwise.h"
#include "primitives/views.h"

namespace porcini {

std::string Iterated::describe() const {
  constexpr std::array names{"gamma_sample", "poisson_sample", "lower_gamma", "upper_gamma",
                             "lower_gamma_slope"};
  return names[static_cast<size_t>(function)];
}

FactorRule Iterated::factors(const Node& node) const { return broadcast_factors(node); }

Gradient Iterated::gradient(const Node& node, size_t input, const Flow& flow) const {
  if (function == Function::gamma_sample || function == Function::poisson_sample) return {};
  if (function == Function::lower_gamma_slope) return Primitive::gradient(node, input, flow);
  const Value a = node.inputs[0];
  const Value x = node.inputs[1];
  const Value dy = function == Function::lower_gamma ? flow.dy[0] : -flow.dy[0];
  if (input == 0) return dy * iterated(Function::lower_gamma_slope, a, x);
  const Value logarithm = pointwise(Op::log, {select(equal(a, 1) & equal(x, 0), 1, x)});
  return dy * pointwise(Op::exp, {(a - 1) * logarithm - x - pointwise(Op::lgamma, {a})});
}

Value iterated(Iterated::Function function, Value first, Value second) {
  const Shape shape = Pointwise(Op::add, DType::f64).infer({first, second})[0].shape;
  const Values inputs{broadcast_to(first, shape), broadcast_to(second, shape)};
  return first.graph().add<Iterated>(inputs, function).result();
}

}  // namespace porcini
