// Convolutions, and their gradients by the image and by the filter.

#include <algorithm>
#include <array>

#include "operators/families.h"
#include "operators/images.h"
#include "primitives/products.h"

namespace porcini {
namespace {

constexpr Takes ints = Takes::integer | Takes::integers;
using Role = Convolution::Role;

bool has_pad_list(const Call& call) {
  if (!call.has_attribute("pad_list") || call.is_none("pad_list")) return false;
  return call.choice("pad_mode", {"valid", "same", "pad"}) == "pad" &&
         call.integers("pad_list") != Dims(4, 0);
}

/// As in MindSpore, a gradient takes the window from its `filter`, whatever `kernel_size` says.
Sliding sliding_over(const Call& call, const Shape& shape, const Shape& filter = {}) {
  const int64_t rank = rank_of(shape) - 2;
  const Shape size =
      filter.empty() ? extents(call, "kernel_size", rank) : Shape(filter.begin() + 2, filter.end());
  if (std::ranges::min(size) < 1 || std::ranges::max(size) >= int64_t{1} << 31) {
    fail(ErrorKind::value, "the filter has shape ", filter,
         "; expected a window with extents from 1 to 2^31.");
  }
  Sliding sliding = Sliding::plain(size, extents(call, "stride", rank));
  sliding.dilation = extents(call, "dilation", rank);
  set_padding(call, has_pad_list(call) ? "pad_list" : "pad", shape, sliding);
  return sliding;
}

std::function<void(const Call&)> checker(int64_t rank) {
  return [rank](const Call& call) {
    for (const char* name : {"in_channel", "out_channel", "channel_multiplier", "group"}) {
      if (call.has_attribute(name)) call.require(name, call.get<int64_t>(name) > 0, "1 or more");
    }
    has_channels_last(call);
    sliding_over(call, Shape(rank + 2, 1));
  };
}

/// The attributes, in the order that most of these have, or in that of the older gradients.
std::vector<Parameter> attributes(int64_t rank, bool with_pad_list) {
  std::vector<Parameter> all{{"out_channel", Takes::integer},
                             {"kernel_size", ints},
                             {"mode", Takes::integer, 1},
                             {"pad_mode", Takes::string, std::string("valid")},
                             {"pad", ints, 0},
                             {"stride", ints, 1},
                             {"dilation", ints, 1},
                             {"group", Takes::integer, 1},
                             data_format(rank)};
  if (!with_pad_list) return all;
  std::rotate(all.begin() + 2, all.begin() + 3, all.begin() + 5);
  all.insert(all.begin() + 4, {"pad_list", Takes::integers | Takes::none, std::monostate{}});
  return all;
}

Values convolve_input(const Call& call, int64_t rank) {
  const Value x = image(call, "x", rank);
  const Value w = image(call, "weight", rank);
  call.require("weight", w.shape()[0] == call.get<int64_t>("out_channel"), "'out_channel' filters");
  return {in_data_format(
      call, convolve(x, w, sliding_over(call, x.shape()), call.get<int64_t>("group")))};
}

Operator convolution(std::string_view name, int64_t rank) {
  return {
      .name = name,
      .doc = text("The ", rank,
                  "-D cross-correlation of images (N, C, ...) with `weight`, of shape "
                  "(out_channel, C / group, *kernel_size). 'same' pads to `ceil(extent / stride)` "
                  "places, and 'pad' by `pad`: a pair for each axis."),
      .attributes = attributes(rank, false),
      .inputs = {{"x"}, {"weight"}},
      .validate = checker(rank),
      .body = [rank](const Call& call) { return convolve_input(call, rank); },
  };
}

/// `inputs` names two tensors and then a shape. The output's gradient is `dout`.
Operator gradient(std::string_view name, Role finds, int64_t rank,
                  const std::array<std::string_view, 3>& inputs) {
  return {
      .name = name,
      .doc = text("The gradient of Conv", rank, "D's ", finds == Role::image ? "image" : "weight",
                  ", which has the shape `", inputs[2], "`.",
                  finds == Role::image ? " That is the transposed convolution." : ""),
      .attributes = attributes(rank, rank == 2),
      .inputs = {{inputs[0]}, {inputs[1]}, {inputs[2], Takes::integers}},
      .validate = checker(rank),
      .body = [=](const Call& call) -> Values {
        const Value other = image(call, inputs[0] == "dout" ? inputs[1] : inputs[0], rank);
        const Shape shape = image_shape(call, inputs[2], rank);
        const Sliding sliding = finds == Role::image ? sliding_over(call, shape, other.shape())
                                                     : sliding_over(call, other.shape(), shape);
        return {in_data_format(call, convolve(finds, shape, {other, image(call, "dout", rank)},
                                              sliding, call.get<int64_t>("group")))};
      },
  };
}

Values transposed_3d(const Call& call) {
  const Value y = image(call, "dout", 3);
  const Value w = image(call, "weight", 3);
  const int64_t groups = call.get<int64_t>("group");
  call.require("group", groups <= w.shape()[0], "no more than the input's channels");
  Dims extra = call.integers("output_padding");
  if (extra.size() == 1) extra.resize(3, extra[0]);
  call.require("output_padding", extra.size() == 3 || extra.size() == 5, "an int, or 3 of them");
  extra.erase(extra.begin(), extra.end() - 3);

  const Sliding given = sliding_over(call, y.shape());
  const std::string_view mode = call.choice("pad_mode", {"valid", "same", "pad"});
  Shape shape{y.shape()[0], w.shape()[1] * groups};
  for (size_t axis = 0; axis < 3; ++axis) {
    call.require("output_padding",
                 extra[axis] >= 0 && extra[axis] < (mode == "pad" ? given.stride[axis] : 1),
                 "less than the stride, and 0 unless 'pad_mode' is 'pad'");
    call.require("dout", y.shape()[2 + axis] < int64_t{1} << 30, "extents below 2^30");
    const int64_t overhang = given.span(axis) - given.stride[axis];
    const int64_t edges = mode == "pad"
                              ? overhang - given.before[axis] - given.after[axis] + extra[axis]
                              : (mode == "same" ? 0 : std::max<int64_t>(overhang, 0));
    shape.push_back(y.shape()[2 + axis] * given.stride[axis] + edges);
  }
  return {in_data_format(call,
                         convolve(Role::image, shape, {w, y}, sliding_over(call, shape), groups))};
}

Values depthwise(const Call& call) {
  const Value x = image(call, "x", 2);
  const int64_t channels = x.shape()[1];
  const Sliding sliding = sliding_over(call, x.shape());
  const int64_t multiplier = call.get<int64_t>("channel_multiplier");
  call.expect_shape("weight", {multiplier, channels, sliding.size[0], sliding.size[1]});
  const Value filters =
      reshape(transpose(call.tensor("weight"), {1, 0, 2, 3}),
              splice(sliding.size, 0, {channels * multiplier, 1, sliding.size[0]}));
  call.require("x", channels > 0, "a channel");
  return {convolve(x, filters, sliding, channels)};
}

}  // namespace

void define_convolutions(Registry& registry) {
  registry.insert(
      registry.end(),
      {
          convolution("Conv2D", 2),
          convolution("Conv3D", 3),
          gradient("Conv2DBackpropInput", Role::image, 2, {"dout", "weight", "input_size"}),
          gradient("Conv2DTranspose", Role::image, 2, {"dout", "weight", "input_size"}),
          gradient("Conv2DBackpropFilter", Role::filter, 2, {"dout", "input_x", "filter_size"}),
          gradient("Conv3DBackpropInput", Role::image, 3, {"weight", "dout", "input_size"}),
          gradient("Conv3DBackpropFilter", Role::filter, 3, {"x", "dout", "w_size"}),
      });

  std::vector<Parameter> transposed = attributes(3, false);
  transposed.insert(transposed.end() - 1, {"output_padding", ints, 0});
  transposed.insert(transposed.begin(), {"in_channel", Takes::integer});
  registry.push_back({
      .name = "Conv3DTranspose",
      .doc = "The gradient of Conv3D's image, with `weight` of shape (in_channel, out_channel / "
             "group, *kernel_size). `output_padding` lengthens each axis at its end.",
      .attributes = transposed,
      .inputs = {{"dout"}, {"weight"}},
      .validate = checker(3),
      .body = transposed_3d,
  });

  std::vector<Parameter> by_channel = attributes(2, false);
  by_channel.pop_back();
  by_channel[0].name = "channel_multiplier";
  registry.push_back({
      .name = "DepthwiseConv2dNative",
      .doc = "Convolves each channel by itself, with `weight` of shape (channel_multiplier, C, "
             "*kernel_size).",
      .attributes = by_channel,
      .inputs = {{"x"}, {"weight"}},
      .validate = checker(2),
      .body = depthwise,
  });
}

}  // namespace porcini
