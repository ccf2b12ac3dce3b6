// The `*Grad` operators of the plain functions. Only programs that name them use them.

#include <array>

#include "operators/families.h"

namespace porcini {
namespace {

/// From the function's input or result, and the result's gradient.
using Rule = std::function<Value(Value at, Value dy)>;

/// One of `inputs` is "dy". The other is "x", the function's input, or "y", its result.
Operator gradient_of(std::string_view function, std::string_view name,
                     const std::array<std::string_view, 2>& inputs, Rule rule = {}) {
  const std::string_view point = inputs[inputs[0] == "dy" ? 1 : 0];
  if (!rule) {
    rule = [function](Value x, Value dy) {
      const auto forward = [&](const Values& at) { return compose(function, {}, at); };
      return gradient_through(forward, {x}, {dy})[0];
    };
  }
  return {
      .name = name,
      .doc = text("The gradient of ", function, " at the ", point == "x" ? "input" : "result", " `",
                  point, "`, where the result has the gradient `dy`."),
      .inputs = {{inputs[0]}, {inputs[1]}},
      .body = [point, rule = std::move(rule)](const Call& call) -> Values {
        const Value at = call.tensor(point, dtypes::reals);
        const Value dy = call.tensor("dy", {at.dtype()});
        call.require("dy", dy.shape() == at.shape(), text(at.shape()));
        return {cast(rule(widen(at), widen(dy)), at.dtype())};
      },
  };
}

Operator gradients_of(std::string_view extremum, std::string_view name) {
  return {
      .name = name,
      .doc = text("The gradients of both inputs of ", extremum, ". Of equal ones, x has it all."),
      .attributes = {{"grad_x", Takes::boolean, true}, {"grad_y", Takes::boolean, true}},
      .inputs = {{"x"}, {"y"}, {"dy"}},
      .returns_tuple = true,
      .body =
          [extremum](const Call& call) {
            return gradient_through([&](const Values& x) { return compose(extremum, {}, x); },
                                    {call.tensor("x"), call.tensor("y")},
                                    {call.tensor("dy", dtypes::reals)});
          },
  };
}

Value over(std::string_view function, Value y, Value dy) {
  return dy / compose(function, {}, {y})[0];
}

Value reciprocal_rule(Value y, Value dy) { return -dy * y * y; }

}  // namespace

void define_pointwise_gradients(Registry& registry) {
  registry.insert(
      registry.end(),
      {
          gradient_of("Abs", "AbsGrad", {"x", "dy"}),
          gradient_of("ACos", "ACosGrad", {"x", "dy"}),
          gradient_of("Asin", "AsinGrad", {"x", "dy"}),
          gradient_of("Atan", "AtanGrad", {"x", "dy"}),
          gradient_of("ReLU", "ReluGrad", {"dy", "x"}),
          gradient_of("ReLU6", "ReLU6Grad", {"dy", "x"}),
          gradients_of("Maximum", "MaximumGrad"),
          gradients_of("Minimum", "MinimumGrad"),
          // These get only the result, so there is no input to differentiate the function at.
          gradient_of("Acosh", "AcoshGrad", {"y", "dy"}, std::bind_front(over, "Sinh")),
          gradient_of("Asinh", "AsinhGrad", {"y", "dy"}, std::bind_front(over, "Cosh")),
          gradient_of("Elu", "EluGrad", {"dy", "y"},
                      [](Value y, Value dy) { return dy * (minimum(y, 0) + 1); }),
          gradient_of("Inv", "InvGrad", {"y", "dy"}, reciprocal_rule),
          gradient_of("Reciprocal", "ReciprocalGrad", {"y", "dy"}, reciprocal_rule),
          gradient_of("Rsqrt", "RsqrtGrad", {"y", "dy"},
                      [](Value y, Value dy) { return y * y * y * dy / -2; }),
          gradient_of("Sigmoid", "SigmoidGrad", {"y", "dy"},
                      [](Value y, Value dy) { return dy * y * (1 - y); }),
          gradient_of("Sqrt", "SqrtGrad", {"y", "dy"},
                      [](Value y, Value dy) { return dy / (y + y); }),
          gradient_of("Tanh", "TanhGrad", {"y", "dy"},
                      [](Value y, Value dy) { return dy * (1 - y * y); }),
      });
}

}  // namespace porcini
