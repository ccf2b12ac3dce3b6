#include "operators/update_rules.h"

#include "primitives/special.h"

namespace porcini::updates {
namespace {

using nn::moving_average;

/// A step of `rate` down the gradient, and then the proximal map of the L1 and L2 penalties.
Value proximal_step(const Step& step, Value rate) {
  return nn::shrink(step.state[0] - rate * step.gradient, rate * step["l1"]) /
         (1 + rate * step["l2"]);
}

/// Scales the gradient by `factor` of its decayed agreement in sign with its moving average.
Values signed_step(const Step& step, const std::function<Value(Value)>& factor) {
  const auto sign = [](Value x) { return compose("Sign", {}, {x})[0]; };
  const Value average = moving_average(step.state[1], step.gradient, step["beta"]);
  const Value agreement = step["sign_decay"] * sign(step.gradient) * sign(average);
  return {step.state[0] - step["lr"] * factor(agreement) * step.gradient, average};
}

struct Moments {
  Value first;
  Value second;
};

Moments next_moments(const Step& step, Value first, Value second) {
  return {moving_average(first, step.gradient, step["beta1"]),
          moving_average(second, step.gradient * step.gradient, step["beta2"])};
}

/// What Adam subtracts from the weights, with the moments' bias corrected.
Value adam_descent(const Step& step, Value first, Value second) {
  const Value rate = step["lr"] * sqrt(1 - step["beta2_power"]) / (1 - step["beta1_power"]);
  return rate * first / (sqrt(second) + step["epsilon"]);
}

/// The descent, and the new moments.
Values adam_from(const Step& step, Value old_first, Value old_second) {
  const auto [first, second] = next_moments(step, old_first, old_second);
  const Value direction =
      step.flag("use_nesterov") ? moving_average(first, step.gradient, step["beta1"]) : first;
  return {adam_descent(step, direction, second), first, second};
}

}  // namespace

Value unscaled(Value gradient, Value norm) {
  return gradient * select(less(norm, 1e-10), 1, 1 / norm);
}

Values descent(const Step& step) { return {step.state[0] - step["alpha"] * step.gradient}; }

Values proximal_descent(const Step& step) { return {proximal_step(step, step["alpha"])}; }

Values momentum(const Step& step, bool nesterov) {
  const Value velocity = step.state[1] * step["momentum"] + step.gradient;
  const Value direction = nesterov ? velocity * step["momentum"] + step.gradient : velocity;
  return {step.state[0] - direction * step["learning_rate"], velocity};
}

Values keras_momentum(const Step& step) {
  const auto pushed = [&](Value speed) {
    return speed * step["momentum"] - step.gradient * step["lr"];
  };
  const Value velocity = pushed(step.state[1]);
  return {step.state[0] + (step.flag("use_nesterov") ? pushed(velocity) : velocity), velocity};
}

Values sgd(const Step& step) {
  const Value weights = step.state[0];
  const Value is_fresh = step.state[2];
  const Value inertia = step["momentum"];
  const Value slope = step.gradient + weights * step["weight_decay"];
  const Value velocity =
      select(less(0, is_fresh), slope, step.state[1] * inertia + slope * (1 - step["dampening"]));
  const Value direction = step.flag("nesterov") ? slope + velocity * inertia : velocity;
  const Value coasts = less(0, inertia);
  return {weights - step["learning_rate"] * select(coasts, direction, slope),
          select(coasts, velocity, step.state[1]), select(coasts, 0, is_fresh)};
}

Values add_sign(const Step& step) {
  return signed_step(step, [&](Value agreement) { return step["alpha"] + agreement; });
}

Values power_sign(const Step& step) {
  return signed_step(
      step, [&](Value agreement) { return pointwise(Op::exp, {step["logbase"] * agreement}); });
}

Values adagrad(const Step& step, const Term& epsilon) {
  const Value squares =
      step.flag("update_slots") ? step.state[1] + step.gradient * step.gradient : step.state[1];
  const Value scale = sqrt(squares) + epsilon;
  return {step.state[0] - select(equal(scale, 0), 0, step["lr"] * step.gradient / scale), squares};
}

Values proximal_adagrad(const Step& step) {
  const Value squares = step.state[1] + step.gradient * step.gradient;
  return {proximal_step(step, step["lr"] / sqrt(squares)), squares};
}

Values adagrad_dual_averaging(const Step& step) {
  const Value sum = step.state[1] + step.gradient;
  const Value squares = step.state[2] + step.gradient * step.gradient;
  const Value count = step["global_step"];
  const Value divisor = step["l2"] * count * step["lr"] + sqrt(squares);
  return {-step["lr"] * nn::shrink(sum, step["l1"] * count) / divisor, sum, squares};
}

Values adadelta(const Step& step) {
  const Value squares = moving_average(step.state[1], step.gradient * step.gradient, step["rho"]);
  const Value change =
      sqrt((step.state[2] + step["epsilon"]) / (squares + step["epsilon"])) * step.gradient;
  return {step.state[0] - step["lr"] * change, squares,
          moving_average(step.state[2], change * change, step["rho"])};
}

Values rmsprop(const Step& step, Value rate, Value decay) {
  Values next = step.state;
  Value& squares = next.end()[-2];
  squares = moving_average(squares, step.gradient * step.gradient, decay);
  Value variance = squares;
  if (next.size() == 4) {
    next[1] = moving_average(next[1], step.gradient, decay);
    variance = maximum(0, squares - next[1] * next[1]);  // Rounding can take it below.
  }
  next.back() =
      next.back() * step["momentum"] + rate * step.gradient / sqrt(variance + step["epsilon"]);
  next[0] = next[0] - next.back();
  return next;
}

Values ftrl(const Step& step, const Term& shrinkage) {
  const Value weights = step.state[0];
  const auto raised = [&](Value x) { return binary(Op::power, x, -step["lr_power"]); };
  const Value squares = step.state[1] + step.gradient * step.gradient;
  const Value slope = step.gradient + weights * 2 * shrinkage;
  const Value linear =
      step.state[2] + (slope - (raised(squares) - raised(step.state[1])) / step["lr"] * weights);
  const Value pull = nn::shrink(-linear, step["l1"]);
  const Value curvature = raised(squares) / step["lr"] + 2 * step["l2"];
  return {select(equal(pull, 0), 0, pull / curvature), squares, linear};
}

Values adam(const Step& step) {
  Values next = adam_from(step, step.state[1], step.state[2]);
  next[0] = step.state[0] - next[0];
  return next;
}

Values adam_change(const Step& step) {
  Values next = adam_from(step, step.state[0], step.state[1]);
  next[0] = -next[0];
  return next;
}

Values adam_weight_decay(const Step& step) {
  const Value weights = step.state[0];
  const auto [first, second] = next_moments(step, step.state[1], step.state[2]);
  const Value direction = first / (sqrt(second) + step["epsilon"]) + step["decay"] * weights;
  return {weights - step["lr"] * direction, first, second};
}

Values amsgrad(const Step& step) {
  const auto [first, second] = next_moments(step, step.state[1], step.state[2]);
  const Value peak = maximum(step.state[3], second);
  return {step.state[0] - adam_descent(step, first, peak), first, second, peak};
}

Values adamax(const Step& step) {
  const Value first = moving_average(step.state[1], step.gradient, step["beta1"]);
  const Value peak =
      maximum(step.state[2] * step["beta2"], pointwise(Op::absolute, {step.gradient}));
  const Value rate = step["lr"] / (1 - step["beta1_power"]);
  return {step.state[0] - rate * first / (peak + step["epsilon"]), first, peak};
}

}  // namespace porcini::updates
