// Operators that apply an optimizer's rule to weights, element by element.

#include <algorithm>

#include "operators/update_rules.h"

namespace porcini {
namespace {

using updates::Step;
using Names = std::vector<std::string_view>;

/// Which rows of the state a gradient is for.
enum class Rows {
  all,
  /// Those that the input "indices" names. The others do not change.
  named,
  /// The same, but the others take a step with a gradient of zero.
  named_or_zero,
};

struct Update {
  std::string_view name;
  std::string doc;
  std::vector<Parameter> attributes = {};
  /// All but the state, the gradient and the indices are hyperparameters.
  Names inputs;
  Names state;
  std::string_view gradient = "grad";
  std::function<Values(const Step&)> rule;
  Rows rows = Rows::all;
  /// The result is the first value that the rule gives, and not a tuple of them all.
  bool gives_first = false;
  std::function<void(const Call&)> validate = {};
};

/// `gradient`, with the rows of equal indices summed into the last of them.
Value sum_repeats(Value gradient, Value indices, int64_t row_count) {
  Graph& graph = gradient.graph();
  // Counted from 1, since an index out of range reads 0.
  const Value last = scatter(full(graph, {DType::i64, {row_count}}, 0), 0, indices,
                             iota(graph, indices.size()) + 1);
  return scatter(zeros_like(gradient), 0, gather(last, 0, indices) - 1, gradient, Op::add);
}

Values new_state(const Update& update, const Call& call) {
  const Value model = call.tensor(update.state[0], dtypes::floats);
  Values state;
  for (const std::string_view name : update.state) state.push_back(nn::like(call, name, model));
  if (update.rows == Rows::all) {
    return update.rule({call, state, nn::like(call, update.gradient, model)});
  }

  const Value indices = call.tensor("indices", dtypes::integers);
  call.expect_shape("indices", {"N"});
  call.require(update.state[0], model.rank() > 0, "rank 1 or more");
  const Value gradient = nn::like(call, update.gradient, gather(model, 0, indices));
  if (update.rows == Rows::named_or_zero) {
    return update.rule({call, state, scatter(zeros_like(state[0]), 0, indices, gradient, Op::add)});
  }
  for (size_t i = 0; i < state.size(); ++i) {
    state[i] = cast(gather(call.tensor(update.state[i]), 0, indices), gradient.dtype());
  }
  state = update.rule({call, state, sum_repeats(gradient, indices, model.shape()[0])});
  for (size_t i = 0; i < state.size(); ++i) {
    const Value table = call.tensor(update.state[i]);
    state[i] = scatter(table, 0, indices, cast(state[i], table.dtype()));
  }
  return state;
}

Operator as_operator(const Update& update) {
  Operator op{
      .name = update.name,
      .doc = update.doc,
      .attributes = update.attributes,
      .inputs = {},
      .returns_tuple = !update.gives_first,
      .assigns = update.state,
      .validate = update.validate,
      .body =
          [update](const Call& call) {
            Values next = new_state(update, call);
            const size_t first = next.size() - update.state.size();
            for (size_t i = 0; i < next.size(); ++i) {
              next[i] =
                  cast(next[i], call.tensor(update.state[std::max(i, first) - first]).dtype());
            }
            Values results(next.begin(), update.gives_first ? next.begin() + 1 : next.end());
            results.insert(results.end(), next.end() - std::ssize(update.state), next.end());
            return results;
          },
  };
  for (const std::string_view name : update.inputs) {
    const bool is_tensor =
        name == update.gradient || name == "indices" || std::ranges::count(update.state, name) > 0;
    op.inputs.push_back({name, is_tensor ? Takes::tensor : tensor_or_number});
  }
  return op;
}

/// The form of `dense` that takes a gradient for some rows. The hyperparameters that are among
/// `attributes` are no longer inputs.
Update sparse(Update dense, std::string_view name, std::vector<Parameter> attributes,
              Rows rows = Rows::named) {
  std::erase_if(dense.inputs, [&](std::string_view input) {
    return std::ranges::count(attributes, input, &Parameter::name) > 0;
  });
  dense.inputs.emplace_back("indices");
  dense.doc = text(dense.name, " with a gradient for the rows `indices`. Those of equal indices ",
                   "are summed, and one out of range is skipped. The other rows ",
                   rows == Rows::named ? "do not change." : "have a gradient of zero.");
  dense.name = name;
  dense.attributes = std::move(attributes);
  dense.rows = rows;
  dense.gives_first = false;
  return dense;
}

Parameter flag(std::string_view name, bool fallback = false) {
  return {name, Takes::boolean, fallback};
}
Parameter real(std::string_view name) { return {name, Takes::real}; }
Parameter locking() { return flag("use_locking"); }

void require_not_negative(const Call& call, const Names& names) {
  for (const std::string_view name : names) call.require(name, call.real(name) >= 0, "0 or more");
}

std::vector<Update> descents() {
  constexpr Takes either = Takes::real | Takes::integer;
  return {
      {.name = "ApplyGradientDescent",
       .doc = "var -= alpha * delta.",
       .inputs = {"var", "alpha", "delta"},
       .state = {"var"},
       .gradient = "delta",
       .rule = updates::descent,
       .gives_first = true},
      {.name = "ApplyProximalGradientDescent",
       .doc = "var = SoftShrink(var - alpha * delta, by alpha * l1) / (1 + alpha * l2).",
       .inputs = {"var", "alpha", "l1", "l2", "delta"},
       .state = {"var"},
       .gradient = "delta",
       .rule = updates::proximal_descent,
       .gives_first = true},
      {.name = "ApplyMomentum",
       .doc = "accumulation = momentum * accumulation + gradient_scale * gradient; variable -= "
              "learning_rate * accumulation. Nesterov's form looks one such step ahead.",
       .attributes = {flag("use_nesterov"), locking(), {"gradient_scale", Takes::real, 1.0}},
       .inputs = {"variable", "accumulation", "learning_rate", "gradient", "momentum"},
       .state = {"variable", "accumulation"},
       .gradient = "gradient",
       .rule =
           [](Step step) {
             step.gradient = step.gradient * step["gradient_scale"];
             return updates::momentum(step, step.flag("use_nesterov"));
           },
       .gives_first = true},
      {.name = "FusedWeightScaleApplyMomentum",
       .doc = "ApplyMomentum on (gradient + weight_decay * variable) * loss_scale.",
       .inputs = {"weight_decay", "loss_scale", "variable", "accumulation", "learning_rate",
                  "gradient", "momentum"},
       .state = {"variable", "accumulation"},
       .gradient = "gradient",
       .rule =
           [](Step step) {
             step.gradient =
                 (step.gradient + step["weight_decay"] * step.state[0]) * step["loss_scale"];
             return updates::momentum(step, false);
           },
       .gives_first = true},
      {.name = "ApplyKerasMomentum",
       .doc = "accum = momentum * accum - lr * grad; var += accum.",
       .attributes = {locking(), flag("use_nesterov")},
       .inputs = {"var", "accum", "lr", "grad", "momentum"},
       .state = {"var", "accum"},
       .rule = updates::keras_momentum},
      {.name = "SGD",
       .doc = "Momentum with dampening and weight decay. Where `stat` is positive, `accum` starts "
              "as the gradient, and `stat` is cleared.",
       .attributes = {{"dampening", either, 0.0}, {"weight_decay", either, 0.0}, flag("nesterov")},
       .inputs = {"parameters", "gradient", "learning_rate", "accum", "momentum", "stat"},
       .state = {"parameters", "accum", "stat"},
       .gradient = "gradient",
       .rule = updates::sgd,
       .gives_first = true,
       .validate =
           [](const Call& call) {
             call.require("dampening", !call.get<bool>("nesterov") || call.real("dampening") == 0,
                          "0, since 'nesterov' is True");
           }},
      {.name = "ApplyAddSign",
       .doc = "m = beta * m + (1 - beta) * grad; var -= lr * (alpha + sign_decay * sign(grad * m)) "
              "* grad.",
       .inputs = {"var", "m", "lr", "alpha", "sign_decay", "beta", "grad"},
       .state = {"var", "m"},
       .rule = updates::add_sign},
      {.name = "ApplyPowerSign",
       .doc = "m = beta * m + (1 - beta) * grad; var -= lr * exp(logbase * sign_decay * sign(grad "
              "* m)) * grad.",
       .inputs = {"var", "m", "lr", "logbase", "sign_decay", "beta", "grad"},
       .state = {"var", "m"},
       .rule = updates::power_sign},
  };
}

std::vector<Update> adagrads() {
  const Parameter slots = flag("update_slots", true);
  const Update plain{.name = "ApplyAdagrad",
                     .doc = "accum += grad^2; var -= lr * grad / sqrt(accum).",
                     .attributes = {slots},
                     .inputs = {"var", "accum", "lr", "grad"},
                     .state = {"var", "accum"},
                     .rule = [](const Step& step) { return updates::adagrad(step, 0); }};
  const Update padded{
      .name = "ApplyAdagradV2",
      .doc = "accum += grad^2; var -= lr * grad / (sqrt(accum) + epsilon).",
      .attributes = {real("epsilon"), slots},
      .inputs = plain.inputs,
      .state = plain.state,
      .rule = [](const Step& step) { return updates::adagrad(step, step["epsilon"]); }};
  const Update proximal{
      .name = "ApplyProximalAdagrad",
      .doc = "accum += grad^2; then ApplyProximalGradientDescent at the rate lr / sqrt(accum).",
      .attributes = {locking()},
      .inputs = {"var", "accum", "lr", "l1", "l2", "grad"},
      .state = plain.state,
      .rule = updates::proximal_adagrad};
  const Update delta{.name = "ApplyAdadelta",
                     .doc = "One step of Adadelta (Zeiler, 2012), scaled by `lr`.",
                     .inputs = {"var", "accum", "accum_update", "lr", "rho", "epsilon", "grad"},
                     .state = {"var", "accum", "accum_update"},
                     .rule = updates::adadelta};
  Update sparse_delta = sparse(delta, "SparseApplyAdadelta", {real("epsilon"), locking()});
  sparse_delta.validate = [](const Call& call) { require_not_negative(call, {"epsilon"}); };
  return {
      plain,
      padded,
      proximal,
      delta,
      sparse(plain, "SparseApplyAdagrad", {real("lr"), slots, locking()}),
      sparse(padded, "SparseApplyAdagradV2", {real("lr"), real("epsilon"), locking(), slots}),
      sparse(proximal, "SparseApplyProximalAdagrad", proximal.attributes),
      sparse(proximal, "FusedSparseProximalAdagrad", proximal.attributes),
      sparse_delta,
      {.name = "ApplyAdagradDA",
       .doc = "Adagrad by dual averaging: `var` follows from the sums of all the gradients so far.",
       .attributes = {locking()},
       .inputs = {"var", "gradient_accumulator", "gradient_squared_accumulator", "grad", "lr", "l1",
                  "l2", "global_step"},
       .state = {"var", "gradient_accumulator", "gradient_squared_accumulator"},
       .rule = updates::adagrad_dual_averaging},
  };
}

std::vector<Update> rmsprops() {
  const auto rule = [](const Step& step) {
    return updates::rmsprop(step, step["learning_rate"], step["decay"]);
  };
  const Update plain{
      .name = "ApplyRMSProp",
      .doc =
          "mean_square = decay * mean_square + (1 - decay) * grad^2; moment = momentum * moment "
          "+ learning_rate * grad / sqrt(mean_square + epsilon); var -= moment.",
      .attributes = {locking()},
      .inputs = {"var", "mean_square", "moment", "learning_rate", "grad", "decay", "momentum",
                 "epsilon"},
      .state = {"var", "mean_square", "moment"},
      .rule = rule,
      .gives_first = true};
  const Update renamed{
      .name = plain.name,
      .doc = "",
      .inputs = {"var", "ms", "mom", "lr", "grad"},
      .state = {"var", "ms", "mom"},
      .rule = [](const Step& step) { return updates::rmsprop(step, step["lr"], step["rho"]); },
      .validate =
          [](const Call& call) {
            nn::require_fraction(call, "rho");
            require_not_negative(call, {"momentum"});
            nn::require_positive(call, "epsilon");
          }};
  return {
      plain,
      sparse(renamed, "SparseApplyRMSProp",
             {real("rho"), real("momentum"), real("epsilon"), locking()}),
      {.name = "ApplyCenteredRMSProp",
       .doc = "ApplyRMSProp, with the square of the gradient's moving average taken off "
              "`mean_square` under the root.",
       .attributes = {locking()},
       .inputs = {"var", "mean_gradient", "mean_square", "moment", "grad", "learning_rate", "decay",
                  "momentum", "epsilon"},
       .state = {"var", "mean_gradient", "mean_square", "moment"},
       .rule = rule,
       .gives_first = true},
  };
}

std::vector<Update> ftrls() {
  const Update dense{.name = "ApplyFtrl",
                     .doc = "One step of FTRL-Proximal (McMahan and others, 2013).",
                     .attributes = {locking()},
                     .inputs = {"var", "accum", "linear", "grad", "lr", "l1", "l2", "lr_power"},
                     .state = {"var", "accum", "linear"},
                     .rule = [](const Step& step) { return updates::ftrl(step, 0); },
                     .gives_first = true};
  Update checked = dense;
  checked.validate = [](const Call& call) {
    nn::require_positive(call, "lr");
    require_not_negative(call, {"l1", "l2"});
    call.require("lr_power", call.real("lr_power") <= 0, "0 or less");
  };
  std::vector settings{real("lr"), real("l1"), real("l2"), real("lr_power"), locking()};
  std::vector all{dense, sparse(checked, "SparseApplyFtrl", settings),
                  sparse(checked, "FusedSparseFtrl", settings)};
  settings.insert(settings.begin() + 3, real("l2_shrinkage"));
  Update& shrinking = all.emplace_back(sparse(checked, "SparseApplyFtrlV2", settings));
  shrinking.doc += " The linear term also takes 2 * l2_shrinkage * var.";
  shrinking.rule = [](const Step& step) { return updates::ftrl(step, step["l2_shrinkage"]); };
  return all;
}

std::vector<Update> adams() {
  const Update adam{.name = "Adam",
                    .doc =
                        "One step of Adam (Kingma and Ba, 2014). `epsilon` is added to sqrt(v) "
                        "before the bias is corrected.",
                    .attributes = {locking(), flag("use_nesterov")},
                    .inputs = {"var", "m", "v", "beta1_power", "beta2_power", "lr", "beta1",
                               "beta2", "epsilon", "gradient"},
                    .state = {"var", "m", "v"},
                    .gradient = "gradient",
                    .rule = updates::adam};
  const Update decaying{
      .name = "AdamWeightDecay",
      .doc =
          "Adam with no correction of bias: var -= lr * (m / (sqrt(v) + epsilon) + decay * var).",
      .attributes = {locking()},
      .inputs = {"var", "m", "v", "lr", "beta1", "beta2", "epsilon", "decay", "gradient"},
      .state = adam.state,
      .gradient = "gradient",
      .rule = updates::adam_weight_decay};
  Update scaled = decaying;
  scaled.name = "FusedCastAdamWeightDecay";
  scaled.doc = "AdamWeightDecay on gradient / global_norm.";
  scaled.inputs.emplace_back("global_norm");
  scaled.rule = [](Step step) {
    step.gradient = updates::unscaled(step.gradient, step["global_norm"]);
    return updates::adam_weight_decay(step);
  };
  return {
      adam,
      decaying,
      scaled,
      sparse(adam, "FusedSparseAdam", adam.attributes, Rows::named_or_zero),
      sparse(adam, "FusedSparseLazyAdam", adam.attributes),
      {.name = "AdamNoUpdateParam",
       .doc = "Updates `m` and `v` as Adam does, and gives what Adam would add to the weights.",
       .attributes = adam.attributes,
       .inputs = {adam.inputs.begin() + 1, adam.inputs.end()},
       .state = {"m", "v"},
       .gradient = "gradient",
       .rule = updates::adam_change,
       .gives_first = true},
      {.name = "ApplyAdamWithAmsgrad",
       .doc = "Adam that divides by the root of `vhat`, the largest `v` so far.",
       .attributes = {{"beta1", Takes::real, 0.9},
                      {"beta2", Takes::real, 0.999},
                      {"epsilon", Takes::real, 1e-8},
                      locking()},
       .inputs = {"var", "m", "v", "vhat", "beta1_power", "beta2_power", "lr", "grad"},
       .state = {"var", "m", "v", "vhat"},
       .rule = updates::amsgrad},
      {.name = "ApplyAdaMax",
       .doc = "Adam that divides by v = max(beta2 * v, |grad|).",
       .inputs = {"var", "m", "v", "beta1_power", "lr", "beta1", "beta2", "epsilon", "grad"},
       .state = adam.state,
       .rule = updates::adamax},
  };
}

}  // namespace

void define_updates(Registry& registry) {
  for (const auto kind : {descents, adagrads, rmsprops, ftrls, adams}) {
    for (const Update& update : kind()) registry.push_back(as_operator(update));
  }
}

}  // namespace porcini
