// Optimizer steps whose size depends on a norm of the whole weight tensor.

#include <array>

#include "operators/update_rules.h"
#include "primitives/special.h"

namespace porcini {
namespace {

Value root_mean_square(Value x) { return sqrt(nn::total(x * x) / x.size()); }

/// The parameters `names`, all of one kind, and then the `rest`.
std::vector<Parameter> taking(Takes takes, std::initializer_list<std::string_view> names,
                              const std::vector<Parameter>& rest = {}) {
  std::vector<Parameter> all;
  for (const std::string_view name : names) all.push_back({name, takes});
  all.insert(all.end(), rest.begin(), rest.end());
  return all;
}

Values lars(const Call& call) {
  const Value weight = call.tensor("weight", dtypes::floats);
  const updates::Step step{call, {widen(weight)}, nn::like(call, "gradient", weight)};
  const Value size = sqrt(step["norm_weight"]);
  const Value decay = step["weight_decay"];
  Value trust =
      step["hyperpara"] * size / (sqrt(step["norm_gradient"]) + decay * size + step["epsilon"]);
  if (step.flag("use_clip")) trust = minimum(trust / step["learning_rate"], 1);
  return {cast((step.gradient + decay * step.state[0]) * trust, weight.dtype())};
}

Values lamb_direction(const Call& call) {
  const Value model = call.tensor("m", dtypes::floats);
  const updates::Step step{call, {}, nn::like(call, "grad", model)};
  const Value first = widen(model) * step["beta1"] + step.gradient * step["sub1"];
  const Value second =
      nn::like(call, "v", model) * step["beta2"] + step.gradient * step.gradient * step["sub2"];
  const auto unbiased = [&](Value moment, std::string_view decay) {
    return moment / (1 - binary(Op::power, step[decay], step["steps"]));
  };
  const Value direction =
      unbiased(first, "beta1") / (sqrt(unbiased(second, "beta2")) + step["epsilon"]) +
      step["decay_flag"] * step["weight_decay"] * nn::like(call, "var", model);
  const Value v = cast(second, call.tensor("v").dtype());
  const Value m = cast(first, model.dtype());
  return {cast(direction, model.dtype()), v, m, v, m};
}

Values lamb_step(const Call& call) {
  const Value weights = call.tensor("var", dtypes::floats);
  const updates::Step step{call, {}, nn::like(call, "update", weights)};
  const Value trust =
      select(less(0, minimum(step["w_norm"], step["g_norm"])), step["w_norm"] / step["g_norm"], 1);
  const Value next = cast(widen(weights) - trust * step["lr"] * step.gradient, weights.dtype());
  return {next, next};
}

constexpr std::array<std::string_view, 5> adafactor_state{"param", "exp_avg", "exp_avg_sq_row",
                                                          "exp_avg_sq_col", "exp_avg_sq"};

/// The state that a step has no use for may have any shape, and stays as it is.
Values adafactor(const Call& call, bool with_global_norm) {
  const std::vector<double> epsilon = call.reals("epsilon");
  call.require("epsilon", epsilon.size() == 2, "two floats");
  Values next;
  for (const std::string_view name : adafactor_state) {
    next.push_back(call.tensor(name, dtypes::floats));
  }
  const Value weights = widen(next[0]);
  updates::Step step{call, {}, nn::like(call, "gradient", weights)};
  if (with_global_norm) step.gradient = updates::unscaled(step.gradient, step["global_norm"]);
  const auto average = [&](size_t entry, Value latest, std::string_view decay) {
    const Value old = nn::like(call, adafactor_state.at(entry), latest);
    const Value moved = nn::moving_average(old, latest, step[decay]);
    next[entry] = cast(moved, next[entry].dtype());
    return moved;
  };

  const Value squares = step.gradient * step.gradient + epsilon[0];
  const auto average_along = [&](size_t entry, int64_t axis) {
    return expand_dims(average(entry, squeeze(nn::mean(squares, {axis}), {axis}), "beta2"), axis);
  };
  Value direction;
  if (const int64_t last = weights.rank() - 1; last < 1) {
    direction = step.gradient / sqrt(average(4, squares, "beta2"));
  } else {
    const Value rows = average_along(2, last);
    const Value columns = average_along(3, last - 1);
    direction = step.gradient / (sqrt(rows / nn::mean(rows, {last - 1})) * sqrt(columns));
  }
  direction = direction / maximum(root_mean_square(direction) / step["clip_threshold"], 1);
  if (step.flag("enable_first_moment")) direction = average(1, direction, "beta1");
  if (step.flag("enable_weight_decay")) direction = direction + weights * step["weight_decay"];

  Value rate = step["learning_rate"];
  if (step.flag("enable_scale_parameter")) {
    rate = rate * maximum(root_mean_square(weights), epsilon[1]);
  }
  next[0] = cast(weights - rate * direction, next[0].dtype());
  next.insert(next.begin(), Value(next[0]));
  return next;
}

Operator adafactor_operator(std::string_view name, const char* doc, bool with_global_norm) {
  std::vector<Parameter> inputs =
      taking(tensor_or_number,
             {"clip_threshold", "beta1", "beta2", "weight_decay", "learning_rate"}, {{"gradient"}});
  inputs.insert(inputs.begin(), {"epsilon", Takes::reals});
  for (const std::string_view entry : adafactor_state) inputs.push_back({entry});
  if (with_global_norm) inputs.push_back({"global_norm", tensor_or_number});
  return {
      .name = name,
      .doc = doc,
      .attributes = {{"enable_scale_parameter", Takes::boolean, false},
                     {"enable_first_moment", Takes::boolean, false},
                     {"enable_weight_decay", Takes::boolean, false}},
      .inputs = inputs,
      .assigns = {adafactor_state.begin(), adafactor_state.end()},
      .body = [=](const Call& call) { return adafactor(call, with_global_norm); },
  };
}

Values clip_gradient_norm(const Call& call) {
  const Value input = widen(call.tensor("x", dtypes::floats));
  const Value x = input * (1 / nn::single(call, "scaling_factor", input));
  const Dims axes = call.is_none("axis") || call.integers("axis").empty()
                        ? first_axes(x.rank())
                        : call.axes("axis", x.rank());
  const Value limit = nn::single(call, "clip_norm", x);
  return {x * limit / maximum(sqrt(reduce(Op::add, x * x, axes)), limit)};
}

}  // namespace

void define_layerwise_updates(Registry& registry) {
  registry.push_back({
      .name = "LARSUpdate",
      .doc = "`gradient` with weight decay, scaled by LARS's trust ratio (You and others, 2017). "
             "`norm_weight` and `norm_gradient` are sums of squares.",
      .attributes = {{"epsilon", Takes::real, 1e-5},
                     {"hyperpara", Takes::real, 0.001},
                     {"use_clip", Takes::boolean, false}},
      .inputs = taking(Takes::tensor, {"weight", "gradient"},
                       taking(tensor_or_number,
                              {"norm_weight", "norm_gradient", "weight_decay", "learning_rate"})),
      .body = lars,
  });
  registry.push_back({
      .name = "LambApplyOptimizerAssign",
      .doc = "The direction of a step of LAMB, and the updated `v` and `m`. `sub1` and `sub2` are "
             "1 - beta1 and 1 - beta2.",
      .inputs = taking(Takes::tensor, {"grad", "v", "m", "var"},
                       taking(tensor_or_number, {"beta1", "sub1", "beta2", "sub2", "epsilon",
                                                 "steps", "decay_flag", "weight_decay"})),
      .returns_tuple = true,
      .assigns = {"v", "m"},
      .body = lamb_direction,
  });
  registry.push_back({
      .name = "LambApplyWeightAssign",
      .doc = "var -= lr * update * w_norm / g_norm. The ratio is 1 unless both norms are positive.",
      .inputs = taking(tensor_or_number, {"w_norm", "g_norm", "lr"}, {{"update"}, {"var"}}),
      .assigns = {"var"},
      .body = lamb_step,
  });
  registry.push_back(adafactor_operator(
      "FusedAdaFactor",
      "One step of Adafactor (Shazeer and Stern, 2018). From rank 2 on, it keeps the means of the "
      "squared gradient along the last two axes in place of `exp_avg_sq`.",
      false));
  registry.push_back(adafactor_operator("FusedAdaFactorWithGlobalNorm",
                                        "FusedAdaFactor on gradient / global_norm.", true));
  registry.push_back({
      .name = "ClipGradNorm",
      .doc = "x / scaling_factor, scaled down so that its L2 norm over `axis` is at most "
             "`clip_norm`. Half precision gives float32.",
      .attributes = {{"axis", Takes::none | Takes::integer | Takes::integers, Argument{}}},
      .inputs = {{"x"}, {"clip_norm"}, {"scaling_factor"}},
      .body = clip_gradient_norm,
  });
}

}  // namespace porcini
