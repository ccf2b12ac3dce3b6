// Batch normalisation in pieces: to fold it into a convolution that is quantised, or to sum its
// statistics over devices.

#include "operators/images.h"
#include "operators/nn.h"
#include "primitives/special.h"
#include "primitives/statistics.h"

namespace porcini {
namespace {

/// An input, and the vectors with an entry for each of its channels.
class Channels {
 public:
  Channels(const Call& call, int64_t axis) : call_(call), axis_(axis) {
    const Value given = call.tensor("x", dtypes::floats);
    call.require("x", axis >= 0 && axis < given.rank(), "one with an axis of channels");
    x_ = widen(given);
  }

  Value x() const { return x_; }
  Dims other_axes() const { return nn::axes_besides(x_, axis_); }
  int64_t samples() const { return element_count(pick(x_.shape(), other_axes())); }

  Value operator[](std::string_view name) const {
    call_.expect_shape(name, {x_.shape()[axis_]});
    return nn::per_channel(call_, name, x_, axis_);
  }
  Value fixed(std::string_view name) const { return stop_gradient((*this)[name]); }

  /// In the dtype of the input `model`.
  Value as_vector(Value statistic, std::string_view model) const {
    return cast(reshape(statistic, {x_.shape()[axis_]}), call_.tensor(model).dtype());
  }
  Values as_result(Value y) const { return {cast(y, call_.tensor("x").dtype())}; }

 private:
  const Call& call_;
  int64_t axis_;
  Value x_;
};

/// Whether the batch's own statistics are still in use.
Value is_learning(const Call& call) {
  const Value step = call.tensor("global_step", dtypes::integers);
  call.require("global_step", step.size() == 1, "one element");
  return less(cast(reshape(step, {}), DType::i64), call.get<int64_t>("freeze_bn"));
}

Value is_training(const Call& call) { return is_learning(call) & call.get<bool>("is_training"); }

void check_epsilon(const Call& call) { nn::require_positive(call, "epsilon"); }

Values fold(const Call& call) {
  const Channels in(call, 1);
  const Value mean = nn::mean(in.x(), in.other_axes());
  const Value variance = nn::mean((in.x() - mean) * (in.x() - mean), in.other_axes());
  const Value learns = is_training(call);
  const auto deviation = [&](Value of) { return sqrt(of + call.real("epsilon")); };
  const auto moved = [&](std::string_view name, Value latest) {
    const Value next = nn::moving_average(in[name], latest, nn::single(call, "momentum", latest));
    return in.as_vector(stop_gradient(select(learns, next, in[name])), name);
  };
  return {in.as_vector(select(learns, mean, 0), "mean"),
          in.as_vector(select(learns, deviation(variance), 1), "mean"),
          in.as_vector(in.fixed("mean"), "mean"),
          in.as_vector(deviation(in.fixed("variance")), "mean"),
          moved("mean", mean),
          moved("variance", unbiased(variance, in.samples()))};
}

/// It is given the statistics, which need not be those of x.
Values fold_gradient(const Call& call) {
  const Channels in(call, 1);
  const Value through_deviation =
      in["d_batch_std"] * (in.x() - in["batch_mean"]) / in["batch_std"] / in.samples();
  return in.as_result(
      select(is_training(call), in["d_batch_mean"] / in.samples() + through_deviation, 0));
}

Values correct_weights(const Call& call) {
  const Channels in(call, call.axis("channel_axis", call.tensor("x").rank()));
  return in.as_result(in.x() * (in["batch_std"] / in.fixed("running_std")));
}

Value corrected(const Call& call, const Channels& in, Value beta) {
  const Value learns = is_learning(call);
  const Value deviation = select(learns, in["batch_std"], in.fixed("running_std"));
  const Value mean = select(learns, in["batch_mean"], in.fixed("running_mean"));
  return in.x() * (in.fixed("running_std") / deviation) + (beta - in["gamma"] * mean / deviation);
}

Values correct_result(const Call& call) {
  const Channels in(call, 1);
  return in.as_result(corrected(call, in, in["beta"]));
}

/// It is not given beta, on which no gradient depends.
Values correction_gradients(const Call& call) {
  const Value beta = zeros_like(call.tensor("gamma"));
  const auto forward = [&](const Values& /*varied*/) {
    const Channels in(call, 1);
    const Value gamma = in["gamma"];
    return in.as_result(corrected(call, in, cast(reshape(beta, gamma.shape()), gamma.dtype())));
  };
  const Values varied{call.tensor("batch_std"), call.tensor("batch_mean"), beta,
                      call.tensor("gamma"), call.tensor("x")};
  return gradient_through(forward, varied, {call.tensor("dy", dtypes::floats)});
}

Channels in_format(const Call& call) {
  return {call, has_channels_last(call) ? call.tensor("x").rank() - 1 : 1};
}

Values sums(const Call& call) {
  const Channels in = in_format(call);
  const auto sum = [&](Value x) {
    return squeeze(reduce(Op::add, x, in.other_axes()), in.other_axes());
  };
  return {sum(in.x()), sum(in.x() * in.x())};
}

Values normalize_by_sums(const Call& call) {
  const Channels in = in_format(call);
  const Value mean = in["sum"] / in.samples();
  const Value variance = in["square_sum"] / in.samples() - mean * mean;
  const Value scale = in["scale"] / sqrt(variance + call.real("epsilon"));
  const auto moved = [&](std::string_view name, Value latest) {
    const Value next = nn::moving_average(latest, in[name], nn::single(call, "factor", latest));
    return in.as_vector(stop_gradient(next), name);
  };
  const Values running{moved("mean", mean), moved("variance", unbiased(variance, in.samples()))};
  Values results = in.as_result((in.x() - mean) * scale + in["b"]);
  results.insert(results.end(), {running[0], running[1], in.as_vector(mean, "sum"),
                                 in.as_vector(variance, "sum"), running[0], running[1]});
  return results;
}

}  // namespace

void define_batch_statistics(Registry& registry) {
  const Parameter epsilon{"epsilon", Takes::real, 1e-5};
  const Parameter training{"is_training", Takes::boolean, true};
  const Parameter freeze{"freeze_bn", Takes::integer, int64_t{0}};
  const Parameter format = data_format(2);
  registry.push_back({
      .name = "BatchNormFold",
      .doc = "The mean and deviation of each channel of x, and the running ones, which it then "
             "updates. From step `freeze_bn` on, it updates nothing and the first two are 0 and 1.",
      .attributes = {{"momentum", Takes::real, 0.9}, epsilon, training, freeze},
      .inputs = {{"x"}, {"mean"}, {"variance"}, {"global_step"}},
      .returns_tuple = true,
      .assigns = {"mean", "variance"},
      .validate =
          [](const Call& call) {
            nn::require_fraction(call, "momentum");
            check_epsilon(call);
          },
      .body = fold,
  });
  registry.push_back({
      .name = "BatchNormFoldGrad",
      .doc = "The gradient of the input `x` of BatchNormFold.",
      .attributes = {epsilon, training, freeze},
      .inputs = {{"d_batch_mean"},
                 {"d_batch_std"},
                 {"x"},
                 {"batch_mean"},
                 {"batch_std"},
                 {"global_step"}},
      .validate = check_epsilon,
      .body = fold_gradient,
  });
  registry.push_back({
      .name = "CorrectionMul",
      .doc = "x * batch_std / running_std, with both along `channel_axis`.",
      .attributes = {{"channel_axis", Takes::integer, int64_t{0}}},
      .inputs = {{"x"}, {"batch_std"}, {"running_std"}},
      .body = correct_weights,
  });
  registry.push_back(nn::gradient_operator(registry.back(), "CorrectionMulGrad",
                                           {"dy", "x", "batch_std", "running_std"},
                                           {"x", "batch_std"}));
  registry.push_back({
      .name = "BatchNormFold2",
      .doc = "Completes the normalisation of x, whose weights were scaled by gamma / running_std: "
             "with the batch's statistics before step `freeze_bn`, and then with the running ones.",
      .attributes = {freeze},
      .inputs = {{"x"},
                 {"beta"},
                 {"gamma"},
                 {"batch_std"},
                 {"batch_mean"},
                 {"running_std"},
                 {"running_mean"},
                 {"global_step"}},
      .body = correct_result,
  });
  registry.push_back({
      .name = "BatchNormFold2Grad",
      .doc = "The gradients of batch_std, batch_mean, beta, gamma and x in BatchNormFold2.",
      .attributes = {freeze},
      .inputs = {{"dy"},
                 {"x"},
                 {"gamma"},
                 {"batch_std"},
                 {"batch_mean"},
                 {"running_std"},
                 {"running_mean"},
                 {"global_step"}},
      .returns_tuple = true,
      .body = correction_gradients,
  });
  registry.push_back({
      .name = "BNTrainingReduce",
      .doc = "The sum of each channel of x, and that of its squares. Half precision gives float32.",
      .attributes = {format},
      .inputs = {{"x"}},
      .returns_tuple = true,
      .validate = has_channels_last,
      .body = sums,
  });
  registry.push_back({
      .name = "BNTrainingUpdate",
      .doc = "Batch normalisation from the sums of BNTrainingReduce. Gives the result, the running "
             "`mean` and `variance`, which move by the share `factor`, and those of the batch.",
      .attributes =
          {{"isRef", Takes::boolean, true}, epsilon, {"factor", Takes::real, 0.1}, format},
      .inputs = {{"x"}, {"sum"}, {"square_sum"}, {"scale"}, {"b"}, {"mean"}, {"variance"}},
      .returns_tuple = true,
      .assigns = {"mean", "variance"},
      .validate =
          [](const Call& call) {
            check_epsilon(call);
            nn::require_fraction(call, "factor");
            has_channels_last(call);
          },
      .body = normalize_by_sums,
  });
}

}  // namespace porcini
