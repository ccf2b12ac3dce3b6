// Operators that scale their input by its own statistics. Half precision is computed in float32.

#include "operators/families.h"
#include "operators/images.h"
#include "primitives/special.h"
#include "primitives/statistics.h"

namespace porcini {
namespace {

/// What MindSpore's LayerNormGrad assumes, having no such attribute.
constexpr double layer_gradient_epsilon = 1e-12;

Dims axes_from(int64_t first, int64_t rank) {
  Dims axes = first_axes(rank);
  axes.erase(axes.begin(), axes.begin() + first);
  return axes;
}

void check_fractions(const Call& call) {
  for (const char* name : {"epsilon", "momentum"}) {
    if (call.has_attribute(name))
      call.require(name, call.real(name) >= 0 && call.real(name) <= 1, "a number from 0 to 1");
  }
  has_channels_last(call);
}

/// An input with channels, and the vectors that go with them.
struct Channels {
  const Call& call;
  Value x;
  int64_t axis;

  Channels(const Call& call, std::string_view name)
      : call(call),
        x(call.tensor(name, dtypes::floats)),
        axis(has_channels_last(call) ? x.rank() - 1 : 1) {
    call.require(name, x.rank() >= 2, "rank 2 or more");
  }

  Dims other_axes() const { return splice(first_axes(x.rank()), axis, {}); }

  /// Ready for arithmetic with `x`.
  Value vector(std::string_view name) const {
    call.expect_shape(name, {x.shape()[axis]});
    return reshape(cast(call.tensor(name, dtypes::floats), widened(x.dtype())),
                   splice(Shape(x.rank(), 1), axis, {x.shape()[axis]}));
  }

  /// The way back, to the type of the input `name`.
  Value like(std::string_view name, Value vector) const {
    return cast(reshape(vector, {x.shape()[axis]}), call.tensor(name).dtype());
  }

  Value normalized(Value input, const Spread& spread, Value scale, Value bias) const {
    const Value factor = rsqrt(spread.variance + call.real("epsilon")) * scale;
    return cast((widen(input) - spread.mean) * factor + bias, x.dtype());
  }

  Value moved(std::string_view name, Value towards) const {
    const double momentum = call.real("momentum");
    return like(name, vector(name) * (1 - momentum) + stop_gradient(towards) * momentum);
  }
};

Values batch_norm(const Call& call) {
  const Channels channels(call, "input_x");
  const bool is_training = call.get<bool>("is_training");
  const Spread spread = is_training ? moments(channels.x, channels.other_axes())
                                    : Spread{channels.vector("mean"), channels.vector("variance")};
  const Value y =
      channels.normalized(channels.x, spread, channels.vector("scale"), channels.vector("bias"));
  const Value mean = channels.like("scale", spread.mean);
  const Value variance = channels.like("scale", spread.variance);
  if (!is_training) return {y, mean, variance, mean, variance};
  const int64_t samples = element_count(pick(channels.x.shape(), channels.other_axes()));
  return {y,
          mean,
          variance,
          mean,
          variance,
          channels.moved("mean", spread.mean),
          channels.moved("variance", unbiased(spread.variance, samples))};
}

Values batch_norm_gradient(const Call& call) {
  const Channels channels(call, "x");
  const Spread saved{channels.vector("save_mean"), channels.vector("save_variance")};
  const Value scale = channels.vector("scale");
  const auto forward = [&](const Values& x) -> Values {
    const Spread spread =
        call.get<bool>("is_training") ? moments(x[0], channels.other_axes()) : saved;
    return {channels.normalized(x[0], spread, x[1], x[2])};
  };
  const Values dx = gradient_through(forward, {channels.x, scale, zeros_like(scale)},
                                     {call.tensor("dy", dtypes::floats)});
  return {dx[0], channels.like("scale", dx[1]), channels.like("scale", dx[2])};
}

Values instance_norm(const Call& call) {
  const Channels channels(call, "input_x");
  const Value x = channels.x;
  const Dims area = axes_from(2, x.rank());
  const Spread spread = moments(x, area);
  const int64_t samples = element_count(pick(x.shape(), area));
  const auto batch_mean = [&](Value each) { return reduce(Op::add, each, {0}) / x.shape()[0]; };
  const auto flat = [](Value each) { return reshape(each, {each.size()}); };
  return {channels.normalized(x, spread, channels.vector("gamma"), channels.vector("beta")),
          flat(spread.mean), flat(spread.variance), channels.moved("mean", batch_mean(spread.mean)),
          channels.moved("variance", unbiased(batch_mean(spread.variance), samples))};
}

/// (x, gamma, beta) to (y, mean, variance).
Values layer_norm(const Call& call, const Values& inputs, double epsilon) {
  const Value x = inputs[0];
  const Shape shape =
      pick(x.shape(), axes_from(call.axis("begin_params_axis", x.rank()), x.rank()));
  for (const Value given : {inputs[1], inputs[2]}) {
    if (given.shape() == shape) continue;
    fail(ErrorKind::value, "'gamma' or 'beta' has shape ", given.shape(), "; expected ", shape,
         '.');
  }
  const auto [mean, variance] =
      moments(x, axes_from(call.axis("begin_norm_axis", x.rank()), x.rank()));
  const Value unit = (widen(x) - mean) * rsqrt(variance + epsilon);
  const Value y = unit * cast(inputs[1], unit.dtype()) + cast(inputs[2], unit.dtype());
  return {cast(y, x.dtype()), cast(mean, x.dtype()), cast(variance, x.dtype())};
}

Values floats(const Call& call, std::initializer_list<std::string_view> names) {
  Values values;
  for (const std::string_view name : names) values.push_back(call.tensor(name, dtypes::floats));
  return values;
}

/// (x, dy, gamma) to the gradients of x, gamma and beta.
Values layer_norm_gradient(const Call& call, const Values& inputs) {
  const auto forward = [&](const Values& x) { return layer_norm(call, x, layer_gradient_epsilon); };
  return gradient_through(forward, {inputs[0], inputs[2], zeros_like(inputs[2])}, {inputs[1]});
}

Values layer_norm_second_gradient(const Call& call) {
  return gradient_through([&](const Values& x) { return layer_norm_gradient(call, x); },
                          floats(call, {"x", "dy", "gamma"}),
                          floats(call, {"grad_dx", "grad_dg", "grad_db"}));
}

Value unit_length(const Call& call, Value x) {
  const Value wide = widen(x);
  const Value squares = reduce(Op::add, wide * wide, call.axes("axis", x.rank()));
  return cast(wide / sqrt(maximum(squares, call.real("epsilon"))), x.dtype());
}

Value local_response(const Call& call, Value x) {
  call.choice("norm_region", {"ACROSS_CHANNELS"});
  call.require("depth_radius", call.get<int64_t>("depth_radius") >= 0, "0 or more");
  const int64_t channels = x.shape()[1];
  if (channels == 0) return x;
  const int64_t radius = std::min(call.get<int64_t>("depth_radius"), channels);
  const Value wide = widen(x);
  const Value near = windows(transpose(wide * wide, channels_last(4)),
                             {{2 * radius + 1}, {1}, {1}, {radius}, {radius}});
  const Value sums = transpose(squeeze(reduce(Op::add, near, {4}), {4}), inverse(channels_last(4)));
  return cast(
      wide * binary(Op::power, sums * call.real("alpha") + call.real("bias"), -call.real("beta")),
      x.dtype());
}

}  // namespace

void define_normalization(Registry& registry) {
  const Parameter is_training{"is_training", Takes::boolean, false};
  const Parameter epsilon{"epsilon", Takes::real, 1e-5};
  const Parameter momentum{"momentum", Takes::real | Takes::integer, 0.1};
  registry.push_back({
      .name = "BatchNorm",
      .doc =
          "Gives each channel mean 0 and variance 1, and then `scale` and `bias`. In training it "
          "uses the batch's mean and biased variance, and moves `mean` and `variance` towards "
          "its mean and unbiased variance by `momentum`. Returns the result, and the two "
          "statistics that it used, twice.",
      .attributes = {is_training, epsilon, momentum, data_format(2)},
      .inputs = {{"input_x"}, {"scale"}, {"bias"}, {"mean"}, {"variance"}},
      .returns_tuple = true,
      .assigns = {"mean", "variance"},
      .assigns_if = "is_training",
      .validate = check_fractions,
      .body = batch_norm,
  });
  registry.push_back({
      .name = "BatchNormGrad",
      .doc = "The gradients of BatchNorm's input, scale and bias.",
      .attributes = {is_training, epsilon, data_format(2)},
      .inputs = {{"dy"},
                 {"x"},
                 {"scale"},
                 {"save_mean"},
                 {"save_variance"},
                 {"reserve", Takes::tensor | Takes::none, std::monostate{}}},
      .returns_tuple = true,
      .validate = check_fractions,
      .body = batch_norm_gradient,
  });
  registry.push_back({
      .name = "InstanceNorm",
      .doc = "As BatchNorm in training, for each image by itself. Returns the result, and the N * "
             "C means and variances.",
      .attributes = {epsilon, momentum},
      .inputs = {{"input_x"}, {"gamma"}, {"beta"}, {"mean"}, {"variance"}},
      .returns_tuple = true,
      .assigns = {"mean", "variance"},
      .validate = check_fractions,
      .body = instance_norm,
  });

  const Parameter norm_axis{"begin_norm_axis", Takes::integer, 1};
  const Parameter params_axis{"begin_params_axis", Takes::integer, 1};
  registry.push_back({
      .name = "LayerNorm",
      .doc = "Gives the axes from `begin_norm_axis` on mean 0 and variance 1, times `gamma`, plus "
             "`beta`. Returns the result, the mean and the variance.",
      .attributes = {norm_axis, params_axis, {"epsilon", Takes::real, 1e-7}},
      .inputs = {{"input_x"}, {"gamma"}, {"beta"}},
      .returns_tuple = true,
      .body =
          [](const Call& call) {
            return layer_norm(call, floats(call, {"input_x", "gamma", "beta"}),
                              call.real("epsilon"));
          },
  });
  registry.push_back({
      .name = "LayerNormGrad",
      .doc = "The gradients of LayerNorm's input, gamma and beta.",
      .attributes = {norm_axis, params_axis},
      .inputs = {{"x"}, {"dy"}, {"variance"}, {"mean"}, {"gamma"}},
      .returns_tuple = true,
      .body =
          [](const Call& call) {
            return layer_norm_gradient(call, floats(call, {"x", "dy", "gamma"}));
          },
  });
  registry.push_back({
      .name = "LayerNormGradGrad",
      .doc = "The gradients of LayerNormGrad's `x`, `dy` and `gamma`.",
      .attributes = {norm_axis, params_axis},
      .inputs =
          {{"x"}, {"dy"}, {"variance"}, {"mean"}, {"gamma"}, {"grad_dx"}, {"grad_dg"}, {"grad_db"}},
      .returns_tuple = true,
      .body = layer_norm_second_gradient,
  });

  const std::vector<Parameter> along{{"axis", Takes::integer | Takes::integers, 0},
                                     {"epsilon", Takes::real | Takes::integer, 1e-4}};
  registry.push_back({
      .name = "L2Normalize",
      .doc = "x / sqrt(max(the sum of its squares along `axis`, epsilon)).",
      .attributes = along,
      .inputs = {{"x"}},
      .body = [](const Call& call) -> Values {
        return {unit_length(call, call.tensor("x", dtypes::floats))};
      },
  });
  registry.push_back({
      .name = "L2NormalizeGrad",
      .doc = "The gradient of L2Normalize.",
      .attributes = along,
      .inputs = {{"input_x"}, {"out"}, {"dout"}},
      .body =
          [](const Call& call) {
            return gradient_through(
                [&](const Values& x) -> Values { return {unit_length(call, x[0])}; },
                floats(call, {"input_x"}), floats(call, {"dout"}));
          },
  });
  registry.push_back({
      .name = "LRN",
      .doc = "x / (bias + alpha * s) ** beta, where s sums the squares of the channels within "
             "`depth_radius`.",
      .attributes = {{"depth_radius", Takes::integer, 5},
                     {"bias", Takes::real, 1.0},
                     {"alpha", Takes::real, 1.0},
                     {"beta", Takes::real, 0.5},
                     {"norm_region", Takes::string, std::string("ACROSS_CHANNELS")}},
      .inputs = {{"x"}},
      .body = [](const Call& call) -> Values {
        return {local_response(call, image(call, "x", 2))};
      },
  });
}

}  // namespace porcini
