// Operators that read images at any points, and that convert their colours.

#include <span>

#include "operators/nn.h"
#include "primitives/windows.h"

namespace porcini {
namespace {

Value floor(Value x) { return pointwise(Op::floor, {x}); }

/// Reads (N, ..., C) images, in which all that lies outside is zero.
class Sampler {
 public:
  Sampler(Value images, DType dtype, bool interpolates)
      : extents_(images.shape().begin(), images.shape().end() - 1),
        pixels_(reshape(images, {element_count(extents_), images.shape().back()})),
        dtype_(dtype),
        interpolates_(interpolates) {}

  /// `image` and the `places` along each spatial axis broadcast together. The result has their
  /// shape and then the channels. A place must be whole unless the sampler interpolates.
  Value operator()(Value image, const Values& places) const {
    return read(within(number(image.graph(), 0, DType::i64), image, 0), places);
  }

 private:
  /// A row-major position over the axes up to `axis`, from that over those before. -1 is outside.
  Value within(Value outer, Value place, size_t axis) const {
    const int64_t extent = extents_[axis];
    const Value is_inside = less_equal(0, outer) & less_equal(0, place) & less(place, extent);
    return select(is_inside, outer * extent + cast(place, DType::i64), -1);
  }

  Value read(Value outer, std::span<const Value> places) const {
    if (places.empty()) return cast(gather(pixels_, 0, outer), dtype_);
    const auto at = [&](Value place) {
      return read(within(outer, place, extents_.size() - places.size()), places.subspan(1));
    };
    if (!interpolates_) return at(places[0]);
    const Value before = floor(places[0]);
    const Value first = at(before);
    return first + (at(before + 1) - first) * expand_dims(places[0] - before, before.rank());
  }

  Shape extents_;
  Value pixels_;
  DType dtype_;
  bool interpolates_;
};

/// The two bilinear methods are the same, as on MindSpore's GPU.
bool crop_interpolates(const Call& call) {
  return call.choice("method", {"bilinear", "nearest", "bilinear_v2"}) != "nearest";
}

/// The places of a box's points along one axis, from its edges as shares of the `last` place.
Value crop_places(Value low, Value high, int64_t last, Value steps) {
  if (steps.size() == 1) return (low + high) * 0.5 * last;
  return low * last + cast(steps, low.dtype()) * ((high - low) * last / (steps.size() - 1));
}

Values crop_and_resize(const Call& call) {
  const Value images = call.tensor("x", dtypes::reals);
  call.expect_shape("x", {"N", "H", "W", "C"});
  call.expect_shape("boxes", {"R", 4});
  const Value boxes = widen(call.tensor("boxes", dtypes::floats));
  const int64_t count = boxes.shape()[0];
  call.expect_shape("box_index", {count});
  const Dims size = nn::image_size(call, "crop_size");
  const bool interpolates = crop_interpolates(call);

  const Values edges = unstack(reshape(boxes, {count, 1, 1, 4}), 3);
  Values places;
  Value is_inside = number(call.graph(), true, DType::boolean);
  for (const int64_t axis : {0, 1}) {
    const Value steps = coordinates(call.graph(), {1, size[0], size[1]}, axis + 1);
    const int64_t last = images.shape()[axis + 1] - 1;
    const Value place = crop_places(edges[axis], edges[axis + 2], last, steps);
    is_inside = is_inside & less_equal(0, place) & less_equal(place, last);
    places.push_back(interpolates ? place : floor(place + 0.5));
  }
  const Value owners = cast(call.tensor("box_index", dtypes::integers), DType::i64);
  const Value crops =
      Sampler(images, boxes.dtype(), interpolates)(reshape(owners, {count, 1, 1}), places);
  return {select(expand_dims(is_inside, 3), crops, call.real("extrapolation_value"))};
}

struct GridModes {
  bool interpolates;
  std::string_view padding;
  bool aligns_corners;

  explicit GridModes(const Call& call)
      : interpolates(call.choice("interpolation_mode", {"bilinear", "nearest"}) == "bilinear"),
        padding(call.choice("padding_mode", {"zeros", "border", "reflection"})),
        aligns_corners(call.get<bool>("align_corners")) {}

  /// In pixels, of a coordinate that runs from -1 to 1.
  Value place(Value coordinate, int64_t extent) const {
    Value share = (coordinate + 1) / 2;
    if (padding == "reflection") {
      share = 1 - pointwise(Op::absolute, {binary(Op::floor_mod, share, 2) - 1});
    }
    Value pixels = aligns_corners ? share * (extent - 1) : share * extent - 0.5;
    if (padding != "zeros") pixels = nn::clamp(pixels, 0, extent - 1);
    return interpolates ? pixels : pointwise(Op::rint, {pixels});
  }
};

Values sample_grid(const Call& call, int64_t spatial_rank) {
  const Value x = call.tensor("input_x", dtypes::floats);
  const Value grid = call.tensor("grid", {x.dtype()});
  const int64_t rank = spatial_rank + 2;
  call.require("input_x", x.rank() == rank, text("rank ", rank));
  call.require(
      "grid",
      grid.rank() == rank && grid.shape()[0] == x.shape()[0] && grid.shape().back() == spatial_rank,
      text("(", x.shape()[0], ", ..., ", spatial_rank, "), of rank ", rank));

  const GridModes modes(call);
  const Values points = unstack(widen(grid), rank - 1);
  Values places;
  for (int64_t axis = 2; axis < rank; ++axis) {
    places.push_back(modes.place(points[rank - 1 - axis], x.shape()[axis]));
  }
  const Dims order = channels_last(rank);
  const Sampler sampler(transpose(x, order), widened(x.dtype()), modes.interpolates);
  const Value samples = sampler(coordinates(call.graph(), places[0].shape(), 0), places);
  return {transpose(cast(samples, x.dtype()), inverse(order))};
}

Operator grid_sampler(std::string_view name, int64_t spatial_rank) {
  return {
      .name = name,
      .doc = text("`input_x` (N, C, ...) at the points of `grid` (N, ..., ", spatial_rank,
                  "). A point's coordinates go from the last axis back, each from -1 to 1."),
      .attributes = {{"interpolation_mode", Takes::string, "bilinear"},
                     {"padding_mode", Takes::string, "zeros"},
                     {"align_corners", Takes::boolean, false}},
      .inputs = {{"input_x"}, {"grid"}},
      .validate = [](const Call& call) { static_cast<void>(GridModes(call)); },
      .body = [=](const Call& call) { return sample_grid(call, spatial_rank); },
  };
}

Values hsv_to_rgb(const Call& call) {
  const Value x = call.tensor("x", dtypes::floats);
  call.expect_shape("x", {"N", "H", "W", 3});
  const Values hsv = unstack(widen(x), 3);
  Values rgb;
  for (const int phase : {5, 3, 1}) {
    const Value sextant = binary(Op::floor_mod, hsv[0] * 6 + phase, 6);
    rgb.push_back(hsv[2] * (1 - hsv[1] * nn::clamp(minimum(sextant, 4 - sextant), 0, 1)));
  }
  return {cast(stack(rgb, 3), x.dtype())};
}

std::pair<std::string_view, std::string_view> formats_of(const Call& call) {
  return {call.choice("src_format", {"NHWC", "NCHW"}), call.choice("dst_format", {"NHWC", "NCHW"})};
}

Values map_dimensions(const Call& call) {
  const auto [source, target] = formats_of(call);
  const Value axes = call.tensor("input_x", dtypes::signed_integers);
  const Value from = binary(Op::floor_mod, axes, 4);
  Value to = zeros_like(axes);
  for (int axis = 1; axis < 4; ++axis) {
    to = select(equal(from, axis), target.find(source[axis]), to);
  }
  return {to};
}

}  // namespace

void define_warping(Registry& registry) {
  registry.push_back({
      .name = "CropAndResize",
      .doc =
          "For each of `boxes` (R, 4), which is (y0, x0, y1, x1) from 0 to 1, that part of image "
          "`box_index` of `x` (N, H, W, C) at `crop_size`. The result is float32, or float64 if "
          "the boxes are. A point outside the image has the `extrapolation_value`.",
      .attributes = {{"method", Takes::string, "bilinear"},
                     {"extrapolation_value", Takes::real, 0.0}},
      .inputs = {{"x"}, {"boxes"}, {"box_index"}, {"crop_size", Takes::integers}},
      .validate = crop_interpolates,
      .body = crop_and_resize,
  });
  registry.push_back(grid_sampler("GridSampler2D", 2));
  registry.push_back(grid_sampler("GridSampler3D", 3));
  registry.push_back({
      .name = "HSVToRGB",
      .doc = "The red, green and blue of (N, H, W, 3) images of hue, saturation and value, all "
             "from 0 to 1.",
      .inputs = {{"x"}},
      .body = hsv_to_rgb,
  });
  registry.push_back({
      .name = "DataFormatDimMap",
      .doc = "For each axis of `src_format` in `input_x`, that axis of `dst_format`.",
      .attributes = {{"src_format", Takes::string, "NHWC"}, {"dst_format", Takes::string, "NCHW"}},
      .inputs = {{"input_x"}},
      .validate = formats_of,
      .body = map_dimensions,
  });
}

}  // namespace porcini
