// The maxima and means of windows, and their gradients.

#include "primitives/pooling.h"

#include <algorithm>
#include <limits>

#include "operators/families.h"
#include "operators/images.h"
#include "primitives/products.h"

namespace porcini {
namespace {

constexpr Takes ints = Takes::integer | Takes::integers;

/// From images with their channels on axis 1.
using Pool = Value (*)(const Call& call, Value x);

bool is_set(const Call& call, std::string_view flag) {
  return call.has_attribute(flag) && !call.is_none(flag) && call.get<bool>(flag);
}

Sliding padded_over(const Call& call, const Shape& shape) {
  const int64_t rank = rank_of(shape) - 2;
  Sliding sliding =
      Sliding::plain(extents(call, "kernel_size", rank), extents(call, "strides", rank));
  const char* const amounts = call.has_attribute("pad") ? "pad" : "pad_list";
  set_padding(call, rank == 3 ? amounts : "", shape, sliding);
  return sliding;
}

/// `ceil_mode` adds a last window that hangs over the edge, unless it would start in the padding.
Sliding sliding_over(const Call& call, const Shape& shape) {
  Sliding sliding = padded_over(call, shape);
  if (!is_set(call, "ceil_mode")) return sliding;
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    const int64_t end = sliding.before[axis] + shape[2 + axis];
    const int64_t room = end + sliding.after[axis] - sliding.size[axis];
    const int64_t last_start = ceil_div(room, sliding.stride[axis]) * sliding.stride[axis];
    if (last_start < end) sliding.after[axis] += last_start - room;
  }
  return sliding;
}

Value maxima(const Call& call, Value x) { return max_pool(x, sliding_over(call, x.shape())).value; }

/// A convolution of each channel with ones, unless one window takes all.
Value window_sums(Value x, const Sliding& sliding) {
  const Shape places = sliding.places(x.shape());
  const int64_t channels = x.shape()[1];
  if (channels == 0) return full(x.graph(), {x.dtype(), places}, 0);
  const auto is_one = [](int64_t count) { return count == 1; };
  if (std::all_of(places.begin() + 2, places.end(), is_one) &&
      std::equal(sliding.size.begin(), sliding.size.end(), x.shape().begin() + 2) &&
      std::ranges::max(sliding.before) == 0) {
    return sum_to(x, places);
  }
  const Shape filter = splice(sliding.size, 0, {channels, 1, sliding.size[0]});
  return convolve(x, full(x.graph(), {x.dtype(), filter}, 1), sliding, channels);
}

/// How many entries of each window count towards its mean.
Value divisors(const Call& call, Value x, const Sliding& sliding) {
  const int64_t fixed =
      call.has_attribute("divisor_override") ? call.get<int64_t>("divisor_override") : 0;
  Value count = number(x.graph(), fixed > 0 ? fixed : 1, x.dtype());
  const Sliding counted = is_set(call, "count_include_pad") &&
                                  call.choice("pad_mode", {"valid", "same", "pad"}) == "pad"
                              ? padded_over(call, x.shape())
                              : Sliding::plain(sliding.size, sliding.stride);
  const Shape places = sliding.places(x.shape());
  for (size_t axis = 0; fixed <= 0 && axis < sliding.size.size(); ++axis) {
    const Shape along = splice(Shape(sliding.size.size() - axis, 1), 0, {places[2 + axis]});
    const Value start = positions(x.graph(), along) * sliding.stride[axis] - sliding.before[axis];
    const Value length =
        minimum(start + sliding.size[axis], x.shape()[2 + axis] + counted.after[axis]) -
        maximum(start, -counted.before[axis]);
    const bool are_whole =
        sliding.before[axis] == counted.before[axis] && sliding.after[axis] == counted.after[axis];
    count = are_whole ? count * sliding.size[axis] : count * cast(length, x.dtype());
  }
  return count;
}

Value means(const Call& call, Value x) {
  const Sliding sliding = sliding_over(call, x.shape());
  const Value sums = window_sums(widen(x), sliding);
  return cast(sums / divisors(call, widen(x), sliding), x.dtype());
}

/// Cuts one axis into `count` bins, which overlap where it does not divide evenly.
Value bin_means(Value x, int64_t axis, int64_t count) {
  const int64_t extent = x.shape()[axis];
  if (extent % count == 0) {
    const Value bins = reshape(x, splice(x.shape(), axis, {count, extent / count}));
    return squeeze(reduce(Op::add, bins, {axis + 1}), {axis + 1}) / (extent / count);
  }
  const Value bin = positions(x.graph(), {count, 1});
  const Value start = bin * extent / count;
  const Value end = ((bin + 1) * extent + (count - 1)) / count;
  const Value entries = start + iota(x.graph(), extent / count + 2);
  const Value sums =
      reduce(Op::add, gather(x, axis, select(less(entries, end), entries, -1)), {axis + 1});
  const Shape along = splice(Shape(x.rank() - axis, 1), 0, {count});
  return squeeze(sums, {axis + 1}) / cast(reshape(end - start, along), x.dtype());
}

Value adaptive_means(Value x, const Shape& area) {
  const auto fits = [](int64_t extent) { return extent > 0 && extent < int64_t{1} << 31; };
  const Shape given(x.shape().end() - 2, x.shape().end());
  if (!std::ranges::all_of(area, fits) || !std::ranges::all_of(given, fits)) {
    fail(ErrorKind::value, "it is to pool ", given, " into ", area,
         "; expected extents from 1 to 2^31.");
  }
  return cast(bin_means(bin_means(widen(x), x.rank() - 2, area[0]), x.rank() - 1, area[1]),
              x.dtype());
}

Value planes(const Call& call, std::string_view name) {
  const Value x = call.tensor(name, dtypes::floats);
  call.require(name, x.rank() >= 2, "rank 2 or more");
  return x;
}

Values adaptive(const Call& call) {
  const Value x = planes(call, "input_x");
  const auto* pair = call["output_size"].as<Sequence>();
  call.require("output_size", pair == nullptr || pair->size() == 2, "an int, or two ints or Nones");
  Shape area(x.shape().end() - 2, x.shape().end());
  for (size_t axis = 0; axis < 2; ++axis) {
    const Argument& size = pair != nullptr ? (*pair)[axis] : call["output_size"];
    if (size.as<std::monostate>() != nullptr) continue;
    call.require("output_size", size.as<int64_t>() != nullptr, "an int, or two ints or Nones");
    area[axis] = *size.as<int64_t>();
  }
  return {adaptive_means(x, area)};
}

Values adaptive_gradient(const Call& call) {
  const Value dy = planes(call, "grad");
  const Shape area(dy.shape().end() - 2, dy.shape().end());
  return gradient_through([&](const Values& x) -> Values { return {adaptive_means(x[0], area)}; },
                          {planes(call, "x")}, {dy});
}

/// The first point of each channel, among all those of `shape`.
Value channel_starts(Graph& graph, const Shape& shape) {
  check_size({DType::i64, shape});
  if (element_count(shape) > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::value, "the input has shape ", shape, "; expected under 2^31 elements.");
  }
  return cast(positions(graph, {shape[0], shape[1], 1, 1}) * (shape[2] * shape[3]), DType::i32);
}

Values maxima_with_positions(const Call& call) {
  const Value x = image(call, "x", 2, dtypes::reals);
  const Best best = max_pool(x, sliding_over(call, x.shape()));
  return {in_data_format(call, best.value),
          in_data_format(call, best.index + channel_starts(x.graph(), x.shape()))};
}

Values gradient_at_positions(const Call& call) {
  const Value x = image(call, "x", 2, dtypes::reals);
  const Value dy = image(call, "grad", 2, dtypes::reals);
  const Value at = cast(image(call, "argmax", 2, dtypes::integers), DType::i32);
  const Shape places = sliding_over(call, x.shape()).places(x.shape());
  call.require("grad", dy.shape() == places, text(places));
  call.require("argmax", at.shape() == places, text(places));
  return {in_data_format(
      call, unpool(dy, at - channel_starts(x.graph(), x.shape()), {x.shape()[2], x.shape()[3]}))};
}

Operator pooling(std::string_view name, std::string doc, int64_t rank,
                 std::vector<Parameter> more = {}) {
  more.insert(more.begin(), {{"kernel_size", ints, 1},
                             {"strides", ints, 1},
                             {"pad_mode", Takes::string, std::string("valid")}});
  more.push_back(data_format(rank));
  return {
      .name = name,
      .doc = std::move(doc),
      .attributes = std::move(more),
      .inputs = {{"x"}},
      .validate =
          [rank](const Call& call) {
            has_channels_last(call);
            padded_over(call, Shape(rank + 2, 1));
          },
      .body = {},
  };
}

/// Defines the operator, and its gradient if that has a name.
void define(Registry& registry, Operator op, int64_t rank, Pool pool, std::string_view gradient) {
  const DTypeSet allowed = pool == maxima ? dtypes::reals : dtypes::floats;
  op.body = [=](const Call& call) -> Values {
    const Value y = pool(call, image(call, "x", rank, allowed));
    if (y.node->as<MaxPool>() == nullptr) return {in_data_format(call, y)};
    return {in_data_format(call, y), y.node->result(1)};  // For the gradient.
  };
  registry.push_back(op);
  if (gradient.empty()) return;
  op.doc = text("The gradient of ", op.name, '.');
  op.name = gradient;
  op.inputs = {{"x_origin"}, {"out_origin"}, {"grad"}};
  op.body = [=](const Call& call) -> Values {
    const auto forward = [&](const Values& x) -> Values { return {pool(call, x[0])}; };
    return {in_data_format(call, gradient_through(forward, {image(call, "x_origin", rank, allowed)},
                                                  {image(call, "grad", rank, allowed)})[0])};
  };
  registry.push_back(std::move(op));
}

}  // namespace

void define_pooling(Registry& registry) {
  const char* const maximum = "The maximum of each window. A NaN wins.";
  const char* const mean = "The mean of each window. The padding of 'same' does not count.";
  define(registry, pooling("MaxPool", maximum, 2), 2, maxima, "MaxPoolGrad");
  define(registry, pooling("AvgPool", mean, 2), 2, means, "AvgPoolGrad");
  define(registry,
         pooling("MaxPool3D", maximum, 3,
                 {{"pad_list", ints, 0},
                  {"ceil_mode", Takes::boolean | Takes::none, std::monostate{}}}),
         3, maxima, "MaxPool3DGrad");
  define(registry,
         pooling("AvgPool3D", mean, 3,
                 {{"pad", ints, 0},
                  {"ceil_mode", Takes::boolean, false},
                  {"count_include_pad", Takes::boolean, true},
                  {"divisor_override", Takes::integer, 0}}),
         3, means, "");

  Operator& with_positions =
      registry.emplace_back(pooling("MaxPoolWithArgmax",
                                    "MaxPool, and the int32 position of each first maximum among "
                                    "all the elements of (N, C, H, W).",
                                    2));
  with_positions.returns_tuple = true;
  with_positions.body = maxima_with_positions;
  Operator& at_positions = registry.emplace_back(
      pooling("MaxPoolGradWithArgmax", "The gradient of MaxPoolWithArgmax.", 2));
  at_positions.inputs = {{"x"}, {"grad"}, {"argmax"}};
  at_positions.body = gradient_at_positions;

  registry.push_back({
      .name = "AdaptiveAvgPool2D",
      .doc = "The means of `output_size` bins that cover the last two axes. None keeps an extent.",
      .attributes = {{"output_size", Takes::integer | Takes::subscript}},
      .inputs = {{"input_x"}},
      .body = adaptive,
  });
  registry.push_back({
      .name = "AdaptiveAvgPool2DGrad",
      .doc = "The gradient of AdaptiveAvgPool2D.",
      .inputs = {{"x"}, {"grad"}},
      .body = adaptive_gradient,
  });
}

}  // namespace porcini
