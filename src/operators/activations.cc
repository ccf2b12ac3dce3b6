// Activation functions. ReLU, Sigmoid and Tanh are among the plain functions.

#include <numbers>

#include "operators/nn.h"
#include "primitives/special.h"

namespace porcini {
namespace {

using Formula = std::function<Value(Value x, const Call& call)>;

/// x * sigmoid(linear * x + cubic * x^3).
struct Gate {
  double linear;
  double cubic;
  /// Farther from zero the exponential overflows float32, and the sigmoid is 0 or 1 to 1e-35.
  double reach;

  /// a + b * x^2.
  static Term quadratic(Value x, double a, double b) {
    return b == 0 ? Term(Scalar(a)) : x * x * b + a;
  }

  Value divisor(Value x) const {
    return 1 + pointwise(Op::exp, {x * quadratic(x, -linear, -cubic)});
  }

  Value operator()(Value input) const {
    const Value bounded = maximum(input, -reach);
    return with_slope(bounded / divisor(bounded), input, [gate = *this](Value at, Value /*y*/) {
      const Value x = nn::clamp(at, -gate.reach, gate.reach);
      const Value share = 1 / gate.divisor(x);
      return share * (1 + (1 - share) * x * quadratic(x, gate.linear, 3 * gate.cubic));
    });
  }
};

/// (1 + tanh(u)) / 2 is the sigmoid of 2u, which is cheaper and does not cancel.
Value gelu(Value x, const Call& /*call*/) {
  constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return Gate{linear, 0.044715 * linear, 10}(x);
}

Value fast_gelu(Value x, const Call& /*call*/) { return Gate{1.702, 0, 51}(x); }

/// `x` where it is positive, and `height * (exp(rate * x) - 1)` elsewhere.
Value exponential_unit(Value input, double height, double rate = 1) {
  const auto times = [](Value x, double factor) { return factor == 1 ? x : x * factor; };
  const Value tail = times(pointwise(Op::expm1, {times(minimum(input, 0), rate)}), height);
  return with_slope(maximum(0, input) + tail, input, [=](Value x, Value y) {
    return select(less(0, x), 1, times(y + height, rate));
  });
}

Value elu(Value x, const Call& call) { return exponential_unit(x, call.real("alpha")); }

Value celu(Value x, const Call& call) {
  return exponential_unit(x, call.real("alpha"), 1 / call.real("alpha"));
}

Value selu(Value x, const Call& /*call*/) {
  return exponential_unit(x, 1.6732632423543772) * 1.0507009873554805;
}

Value ramp(Value x) { return nn::clamp(x + 3, 0, 6) / 6; }
Value is_on_ramp(Value x) { return less(pointwise(Op::absolute, {x}), 3); }

Value hard_sigmoid(Value input, const Call& /*call*/) {
  return with_slope(ramp(input), input, [](Value x, Value /*y*/) {
    return cast(is_on_ramp(x), x.dtype()) * (1.0 / 6);
  });
}

Value hard_swish(Value input, const Call& /*call*/) {
  return with_slope(maximum(-3, input) * ramp(input), input, [](Value x, Value /*y*/) {
    return select(is_on_ramp(x), x * (1.0 / 3) + 0.5, nn::clamp(x, 0, 1));
  });
}

Value hard_shrink(Value x, const Call& call) {
  return select(less_equal(pointwise(Op::absolute, {x}), call.real("lambd")), 0, x);
}

Value soft_shrink(Value x, const Call& call) { return nn::shrink(x, call.real("lambd")); }
Value softplus(Value x, const Call& /*call*/) { return nn::softplus(x); }
Value softsign(Value x, const Call& /*call*/) { return x / (1 + pointwise(Op::absolute, {x})); }

/// tanh(softplus(x)) is a ratio of polynomials in exp(x), and is 1 from 20 on.
Value mish(Value x, const Call& /*call*/) {
  const Value power = pointwise(Op::exp, {minimum(x, 20)});
  const Value excess = power * (power + 2);
  return x * (excess / (excess + 2));
}

/// Half precision and integers are computed in float32, and rounded once.
Operator activation(std::string_view name, const char* doc, std::string_view input, Formula formula,
                    DTypeSet allowed = dtypes::floats) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{input}},
      .body = [=, formula = std::move(formula)](const Call& call) -> Values {
        const Value x = call.tensor(input, allowed);
        const Value wide = x.dtype() == DType::f64 ? x : cast(x, DType::f32);
        return {cast(formula(wide, call), x.dtype())};
      },
  };
}

/// `op` with one float attribute, which `holds` must be true of.
Operator tuned_by(std::string_view attribute, double fallback, Operator op,
                  bool (*holds)(double) = nullptr, const char* expected = "") {
  op.attributes = {{attribute, Takes::real, fallback}};
  op.validate = [=](const Call& call) {
    call.require(attribute, holds == nullptr || holds(call.real(attribute)), expected);
  };
  return op;
}

Operator formerly(std::string_view old_name, Operator op) {
  op.deprecated_names = {old_name};
  return op;
}

Values prelu(const Call& call) {
  const Value input = call.tensor("x", dtypes::floats);
  const Value x = widen(input);
  return {
      cast(maximum(0, x) + nn::per_channel(call, "weight", x, 1) * minimum(x, 0), input.dtype())};
}

Values relu_with_mask(const Call& call) {
  const Value x = call.tensor("input_x", dtypes::reals);
  return {maximum(0, x), cast(less(0, x), DType::u8)};
}

Values masked_gradient(const Call& call) {
  const Value dy = call.tensor("gradient", dtypes::reals);
  call.require("mask", call.tensor("mask").shape() == dy.shape(), "that of 'gradient'");
  return {select(cast(call.tensor("mask"), DType::boolean), dy, 0)};
}

}  // namespace

void define_activations(Registry& registry) {
  const auto with_gradient = [&](const Operator& forward, std::string_view name,
                                 std::vector<std::string_view> inputs = {"dy"}) {
    const std::string_view x = forward.inputs[0].name;
    inputs.insert(inputs.begin() + 1, x);
    registry.insert(registry.end(), {forward, nn::gradient_operator(forward, name, inputs, {x})});
  };
  with_gradient(formerly("Gelu", activation("GeLU",
                                            "x times the normal distribution function at x, in "
                                            "the approximation by tanh.",
                                            "x", gelu)),
                "GeLUGrad", {"dy", "y"});
  with_gradient(
      formerly("FastGelu", activation("FastGeLU", "x * sigmoid(1.702 * x).", "x", fast_gelu)),
      "FastGeLUGrad");
  with_gradient(activation("HSigmoid", "(x + 3) / 6, clamped to [0, 1].", "input_x", hard_sigmoid,
                           dtypes::reals),
                "HSigmoidGrad");
  with_gradient(activation("HSwish", "x * HSigmoid(x).", "input_x", hard_swish, dtypes::reals),
                "HSwishGrad");
  with_gradient(activation("Softplus", "log(1 + exp(x)).", "input_x", softplus), "SoftplusGrad");
  with_gradient(
      tuned_by("lambd", 0.5,
               activation("HShrink", "0 where |x| <= `lambd`, else x.", "input_x", hard_shrink)),
      "HShrinkGrad");
  with_gradient(tuned_by(
                    "lambd", 0.5,
                    activation("SoftShrink", "x, moved toward 0 by `lambd` but not past it.",
                               "input_x", soft_shrink),
                    [](double lambd) { return lambd >= 0; }, "0 or more"),
                "SoftShrinkGrad");
  registry.insert(
      registry.end(),
      {
          tuned_by("alpha", 1.0,
                   activation("Elu", "x if x > 0, else alpha * (exp(x) - 1).", "input_x", elu)),
          tuned_by(
              "alpha", 1.0,
              activation("CeLU", "x if x > 0, else alpha * (exp(x / alpha) - 1).", "input_x", celu),
              [](double alpha) { return alpha != 0; }, "a float other than 0"),
          activation("SeLU", "1.0507 times Elu with an alpha of 1.6733.", "input_x", selu,
                     dtypes::reals),
          activation("Softsign", "x / (1 + |x|).", "input_x", softsign),
          activation("Mish", "x * tanh(log(1 + exp(x))).", "x", mish),
      });
  registry.push_back({
      .name = "PReLU",
      .doc = "x if x > 0, else weight * x. `weight` has one entry, or one for each index along "
             "axis 1.",
      .inputs = {{"x"}, {"weight"}},
      .body = prelu,
  });
  registry.push_back(
      nn::gradient_operator(registry.back(), "PReLUGrad", {"dy", "x", "weight"}, {"x", "weight"}));
  registry.push_back({
      .name = "ReLUV2",
      .doc = "max(x, 0), and a uint8 mask of the same shape that is 1 where x > 0.",
      .inputs = {{"input_x"}},
      .returns_tuple = true,
      .body = relu_with_mask,
  });
  registry.push_back({
      .name = "ReluGradV2",
      .doc = "`gradient` where the `mask` that ReLUV2 gave is set, and 0 elsewhere.",
      .inputs = {{"gradient"}, {"mask"}},
      .body = masked_gradient,
  });
}

}  // namespace porcini
