// Operators that simulate quantisation in floats, for training.

#include <array>
#include <cmath>

#include "operators/nn.h"

namespace porcini {
namespace {

struct Range {
  Value low;
  Value high;
};

/// The axis of `x` that has a range for each index, if there is one.
using ChannelAxis = std::optional<int64_t> (*)(const Call& call, Value x);

std::optional<int64_t> no_axis(const Call& /*call*/, Value /*x*/) { return std::nullopt; }

/// MindSpore's GPU always takes the first axis, so ranges that fit only that one are for it.
std::optional<int64_t> given_axis(const Call& call, Value x) {
  const int64_t axis = x.rank() == 1 ? 0 : call.axis("channel_axis", x.rank());
  const int64_t count = call.tensor("min").size();
  return x.shape()[axis] != count && x.shape()[0] == count ? 0 : axis;
}

std::optional<int64_t> last_axis(const Call& call, Value x) {
  call.require("x", x.rank() > 0, "rank 1 or more");
  return x.rank() - 1;
}

Range range_of(const Call& call, Value x, std::optional<int64_t> axis) {
  if (!axis) return {nn::single(call, "min", x), nn::single(call, "max", x)};
  return {nn::per_channel(call, "min", x, *axis), nn::per_channel(call, "max", x, *axis)};
}

Value round_up_ties(Value x) { return pointwise(Op::floor, {x + 0.5}); }

/// The nearest of evenly spaced levels, which span `range` as well as they can with one at zero.
/// The gradient passes straight through to `x`, or to the bound that clamps it.
Value quantize(Value x, Range range, const Call& call) {
  const double steps = std::ldexp(1, static_cast<int>(call.get<int64_t>("num_bits"))) -
                       (call.get<bool>("narrow_range") ? 2 : 1);
  const Value step = (range.high - range.low) / steps;
  const Value divisor = select(equal(step, 0), 1, step);
  const Value zero = round_up_ties(nn::clamp(-range.low / divisor, 0, steps));
  const Value low = -zero * step;
  const Value high = (steps - zero) * step;
  const Value level = round_up_ties((nn::clamp(x, low, high) - low) / divisor) * step + low;
  const Value source = select(less(x, low), range.low, select(less(high, x), range.high, x));
  return stop_gradient(level) + (source - stop_gradient(source));
}

void check_bits(const Call& call) {
  const auto bits = call.get<int64_t>("num_bits");
  call.require("num_bits", bits >= 2 && bits <= 16, "from 2 to 16");
}

void check_decay(const Call& call) { nn::require_fraction(call, "ema_decay"); }

void check_no_delay(const Call& call) {
  const auto delay = call.get<int64_t>("quant_delay");
  call.require("quant_delay", delay >= 0, "0 or more");
  if (delay > 0) {
    fail(ErrorKind::not_implemented, "a 'quant_delay' of ", delay,
         " is not implemented; count the steps in the cell instead.");
  }
}

Operator learning_range(std::string_view name, const char* doc, ChannelAxis axis) {
  return {
      .name = name,
      .doc = text("x, rounded to 2^num_bits levels from `min` to `max`", doc,
                  ". The levels are shifted so that one is 0. A bound gets the gradient of what it "
                  "clamps."),
      .attributes = {{"num_bits", Takes::integer, int64_t{8}},
                     {"narrow_range", Takes::boolean, false}},
      .inputs = {{"x"}, {"min"}, {"max"}},
      .validate = check_bits,
      .body = [axis](const Call& call) -> Values {
        const Value x = call.tensor("x", dtypes::floats);
        return {cast(quantize(widen(x), range_of(call, x, axis(call, x)), call), x.dtype())};
      },
  };
}

Value quantize_to_fixed_range(const Call& call, ChannelAxis axis) {
  const Value x = call.tensor("x", dtypes::floats);
  auto [low, high] = range_of(call, x, axis(call, x));
  if (call.get<bool>("symmetric")) {
    high = maximum(pointwise(Op::absolute, {low}), high);
    low = -high;
  }
  return cast(quantize(widen(x), {stop_gradient(low), stop_gradient(high)}, call), x.dtype());
}

Values observe_range(const Call& call, ChannelAxis find_axis) {
  const Value x = widen(call.tensor("x", dtypes::floats));
  call.require("x", x.size() > 0, "an element or more");
  const std::optional<int64_t> axis = find_axis(call, x);
  const Range old = range_of(call, x, axis);
  const auto observe = [&](Op extremum, Value bound, std::string_view name) {
    Value seen = reduce(extremum, x, axis ? nn::axes_besides(x, *axis) : first_axes(x.rank()));
    const Value given = call.tensor(name);
    call.require(name, given.size() == seen.size(), text('(', seen.size(), ",)"));
    if (call.get<bool>("ema")) {
      seen = nn::moving_average(bound, seen, nn::single(call, "ema_decay", x));
    }
    return stop_gradient(cast(reshape(binary(extremum, seen, 0), given.shape()), given.dtype()));
  };
  return {observe(Op::minimum, old.low, "min"), observe(Op::maximum, old.high, "max")};
}

/// The three operators of one `kind` of range, which the observer's results set.
void define_fixed_range(Registry& registry, const std::array<std::string_view, 3>& names,
                        const char* kind, ChannelAxis axis) {
  const auto with_axis = [&](std::vector<Parameter> attributes) {
    if (axis != no_axis) attributes.push_back({"channel_axis", Takes::integer, int64_t{1}});
    return attributes;
  };
  const Parameter bits{"num_bits", Takes::integer, int64_t{8}};
  const Parameter ema{"ema", Takes::boolean, false};
  const Parameter decay{"ema_decay", Takes::real, 0.999};
  const Parameter delay{"quant_delay", Takes::integer, int64_t{0}};
  const Parameter symmetric{"symmetric", Takes::boolean, false};
  const Parameter narrow{"narrow_range", Takes::boolean, false};
  const Operator quantizer{
      .name = names[0],
      .doc = text("FakeQuantWithMinMaxVars with a range ", kind,
                  ", which has no gradient. `symmetric` widens it to centre on 0."),
      .attributes = with_axis(
          {bits, ema, decay, delay, symmetric, narrow, {"training", Takes::boolean, true}}),
      .inputs = {{"x"}, {"min"}, {"max"}},
      .validate =
          [](const Call& call) {
            check_bits(call);
            check_decay(call);
            if (call.get<bool>("training")) check_no_delay(call);
          },
      .body = [axis](const Call& call) -> Values { return {quantize_to_fixed_range(call, axis)}; },
  };
  Operator gradient = nn::gradient_operator(quantizer, names[1], {"dy", "x", "min", "max"}, {"x"});
  gradient.attributes = with_axis({bits, delay, symmetric, narrow});
  gradient.validate = [](const Call& call) {
    check_bits(call);
    check_no_delay(call);
  };
  const Operator observer{
      .name = names[2],
      .doc = text("The least and greatest of x ", kind,
                  ", or with `ema` their moving averages from `min` and `max`, widened to hold 0."),
      .attributes = with_axis({ema, decay}),
      .inputs = quantizer.inputs,
      .returns_tuple = true,
      .validate = check_decay,
      .body = [axis](const Call& call) { return observe_range(call, axis); },
  };
  registry.insert(registry.end(), {quantizer, gradient, observer});
}

}  // namespace

void define_quantization(Registry& registry) {
  const auto add = [&](const Operator& forward, std::string_view gradient) {
    registry.push_back(forward);
    registry.push_back(
        nn::gradient_operator(forward, gradient, {"dy", "x", "min", "max"}, {"x", "min", "max"}));
  };
  add(learning_range("FakeQuantWithMinMaxVars", "", no_axis), "FakeQuantWithMinMaxVarsGradient");
  add(learning_range("FakeQuantWithMinMaxVarsPerChannel", ", which run along the last axis",
                     last_axis),
      "FakeQuantWithMinMaxVarsPerChannelGradient");
  define_fixed_range(registry,
                     {"FakeQuantPerLayer", "FakeQuantPerLayerGrad", "MinMaxUpdatePerLayer"},
                     "for the whole tensor", no_axis);
  define_fixed_range(registry,
                     {"FakeQuantPerChannel", "FakeQuantPerChannelGrad", "MinMaxUpdatePerChannel"},
                     "for each index along `channel_axis`", given_axis);
}

}  // namespace porcini
