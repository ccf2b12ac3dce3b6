// Losses of predictions against labels, element by element. As in MindSpore, weights have no
// gradient, nor have the labels of the two plain cross-entropies.

#include "operators/nn.h"
#include "primitives/special.h"

namespace porcini {
namespace {

std::string_view reduction_of(const Call& call) {
  return call.choice("reduction", {"none", "mean", "sum"});
}

/// The loss of each element, from float32 or float64 tensors of one shape.
using Formula = Value (*)(Value logits, Value labels, const Call& call);

/// An optional tensor that broadcasts to `x`.
Value weight_of(const Call& call, std::string_view name, Value x) {
  if (call.is_none(name)) return number(call.graph(), 1, x.dtype());
  const Value weight = call.tensor(name, dtypes::floats);
  call.require(name, broadcast_shapes(weight.shape(), x.shape()) == x.shape(),
               text("one that broadcasts to ", x.shape()));
  return stop_gradient(cast(weight, x.dtype()));
}

Value log(Value x) { return pointwise(Op::log, {x}); }

Value binary_cross_entropy(Value chance, Value labels, const Call& call) {
  constexpr double least = 1e-12;
  const Value truth = stop_gradient(labels);
  return -weight_of(call, "weight", chance) *
         (truth * log(chance + least) + (1 - truth) * log(1 - chance + least));
}

Value sigmoid_cross_entropy(Value logits, Value labels, const Call& /*call*/) {
  const Value truth = stop_gradient(labels);
  // In this order, the large terms of a confident, right answer cancel exactly.
  return maximum(logits, 0) - logits * truth + nn::softplus_excess(logits);
}

Value weighted_sigmoid_cross_entropy(Value logits, Value labels, const Call& call) {
  const Value tail = nn::softplus_excess(logits);
  const Value if_false = maximum(logits, 0) + tail;
  const Value if_true = maximum(0, -logits) + tail;
  return weight_of(call, "weight", logits) *
         (weight_of(call, "pos_weight", logits) * labels * if_true + (1 - labels) * if_false);
}

Value smooth_l1(Value logits, Value labels, const Call& call) {
  const double beta = call.real("beta");
  const auto slope = [beta](Value error, Value /*loss*/) {
    return nn::clamp(error * (1 / beta), -1, 1);
  };
  const Value error = logits - labels;
  const Value tilt = slope(error, {});
  return with_slope(tilt * (error - tilt * (beta / 2)), error, slope);
}

Value soft_margin(Value logits, Value labels, const Call& /*call*/) {
  return nn::softplus(-labels * logits);
}

Value divergence(Value logits, Value labels, const Call& /*call*/) {
  return labels * (log(select(less(0, labels), labels, 1)) - logits);
}

enum class Reduction { never, optional };

Operator loss(std::string_view name, const char* doc, std::vector<Parameter> inputs,
              Formula formula, Reduction reduction = Reduction::optional) {
  Operator op{.name = name, .doc = doc, .inputs = std::move(inputs), .body = {}};
  if (reduction == Reduction::optional) {
    op.attributes = {{"reduction", Takes::string, "mean"}};
    op.validate = reduction_of;
  }
  op.body = [=, labels = op.inputs[1].name](const Call& call) -> Values {
    const Value logits = call.tensor("logits", dtypes::floats);
    Value result = formula(widen(logits), nn::like(call, labels, logits), call);
    const std::string_view mode = reduction == Reduction::never ? "none" : reduction_of(call);
    if (mode != "none") result = nn::total(result);
    return {cast(mode == "mean" ? result / logits.size() : result, logits.dtype())};
  };
  return op;
}

Values negative_log_likelihood(const Call& call) {
  const Value given = call.tensor("logits", dtypes::floats);
  const Value logits = given.rank() == 1 ? expand_dims(given, 0) : given;
  call.require("logits", logits.rank() == 2, "(N, C) or (C,)");
  call.expect_shape("labels", {logits.shape()[0]});
  call.expect_shape("weight", {logits.shape()[1]});
  const Value labels = call.tensor("labels", dtypes::integers);
  const Value weight = call.tensor("weight", dtypes::floats);

  const Value picked = widen(squeeze(take_along(logits, 1, expand_dims(labels, 1)), {1}));
  const Value weights = stop_gradient(cast(gather(weight, 0, labels), picked.dtype()));
  const Value total_weight = nn::total(weights);
  Value result = -picked * weights;
  if (reduction_of(call) != "none") result = nn::total(result);
  if (reduction_of(call) == "mean") result = result / total_weight;
  return {cast(result, given.dtype()), cast(total_weight, weight.dtype())};
}

Values l2_loss(const Call& call) {
  const Value x = call.tensor("input_x", dtypes::floats);
  return {cast(nn::total(widen(x) * widen(x)) / 2, x.dtype())};
}

}  // namespace

void define_losses(Registry& registry) {
  const auto add = [&](const Operator& forward, std::string_view gradient,
                       const std::vector<std::string_view>& inputs,
                       const std::vector<std::string_view>& wanted = {"logits"}) {
    registry.insert(registry.end(),
                    {forward, nn::gradient_operator(forward, gradient, inputs, wanted)});
  };
  const auto optional = [](std::string_view name) {
    return Parameter{name, Takes::tensor | Takes::none, Argument{}};
  };
  add(loss("BinaryCrossEntropy",
           "-weight * (labels * log(p) + (1 - labels) * log(1 - p)), where `logits` holds the "
           "probabilities p.",
           {{"logits"}, {"labels"}, optional("weight")}, binary_cross_entropy),
      "BinaryCrossEntropyGrad", {"logits", "labels", "dy", "weight"});
  add(loss("SigmoidCrossEntropyWithLogits",
           "The binary cross-entropy of sigmoid(logits), element by element.",
           {{"logits"}, {"label"}}, sigmoid_cross_entropy, Reduction::never),
      "SigmoidCrossEntropyWithLogitsGrad", {"logits", "label", "dy"});
  registry.push_back(loss("BCEWithLogitsLoss",
                          "The binary cross-entropy of sigmoid(logits), times `weight`. "
                          "`pos_weight` scales the term of the positive labels.",
                          {{"logits"}, {"label"}, optional("weight"), optional("pos_weight")},
                          weighted_sigmoid_cross_entropy));
  add(loss("SoftMarginLoss", "log(1 + exp(-labels * logits)).", {{"logits"}, {"labels"}},
           soft_margin),
      "SoftMarginLossGrad", {"logits", "labels", "dy"});
  add(loss("KLDivLoss", "labels * (log(labels) - logits), where `logits` holds log-probabilities.",
           {{"logits"}, {"labels"}}, divergence),
      "KLDivLossGrad", {"logits", "labels", "dy"}, {"logits", "labels"});

  Operator smooth = loss("SmoothL1Loss",
                         "For d = |logits - labels|: d^2 / (2 * beta) below `beta`, and d - beta / "
                         "2 from there on.",
                         {{"logits"}, {"labels"}}, smooth_l1, Reduction::never);
  smooth.attributes = {{"beta", Takes::real, 1.0}};
  smooth.validate = [](const Call& call) { nn::require_positive(call, "beta"); };
  add(smooth, "SmoothL1LossGrad", {"logits", "labels", "dy"});

  add({.name = "NLLLoss",
       .doc = "-weight[label] * logits[label] for each row, and the sum of those weights, which is "
              "what 'mean' divides by. A label out of range has the weight 0.",
       .attributes = {{"reduction", Takes::string, "mean"}},
       .inputs = {{"logits"}, {"labels"}, {"weight"}},
       .returns_tuple = true,
       .validate = reduction_of,
       .body = negative_log_likelihood},
      "NLLLossGrad", {"logits", "dy", "labels", "weight", "total_weight"});
  registry.push_back({
      .name = "L2Loss",
      .doc = "Half the sum of the squares.",
      .inputs = {{"input_x"}},
      .body = l2_loss,
  });
}

}  // namespace porcini
