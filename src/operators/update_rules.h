#pragma once

// The arithmetic of the optimizers, apart from the operators that apply it. A rule gives the new
// value of each entry of `Step::state`.

#include "operators/nn.h"

namespace porcini::updates {

/// One call of an optimizer, in the dtype that it computes in.
struct Step {
  const Call& call;
  /// The weights, and then what the optimizer keeps for each of them.
  Values state;
  Value gradient;

  /// A hyperparameter, be it an input or an attribute.
  Value operator[](std::string_view name) const { return nn::single(call, name, gradient); }
  bool flag(std::string_view name) const { return call.get<bool>(name); }
};

/// `gradient / norm`, unless the norm is next to zero.
Value unscaled(Value gradient, Value norm);

Values descent(const Step& step);
Values proximal_descent(const Step& step);

Values momentum(const Step& step, bool nesterov);
Values keras_momentum(const Step& step);
Values sgd(const Step& step);
Values add_sign(const Step& step);
Values power_sign(const Step& step);

Values adagrad(const Step& step, const Term& epsilon);
Values proximal_adagrad(const Step& step);
Values adagrad_dual_averaging(const Step& step);
Values adadelta(const Step& step);
/// Centred, if the state has a mean gradient after the weights.
Values rmsprop(const Step& step, Value rate, Value decay);
Values ftrl(const Step& step, const Term& shrinkage);

Values adam(const Step& step);
/// The state has no weights, so their change comes first instead.
Values adam_change(const Step& step);
Values adam_weight_decay(const Step& step);
Values amsgrad(const Step& step);
Values adamax(const Step& step);

}  // namespace porcini::updates
