// Operators that resize (N, C, H, W) images, one axis at a time.

#include "operators/nn.h"

namespace porcini {
namespace {

/// How the pixels of a resized axis lie among the original's.
struct Spacing {
  bool aligns_corners;
  bool centres_pixels;

  explicit Spacing(const Call& call)
      : aligns_corners(call.get<bool>("align_corners")),
        centres_pixels(call.get<bool>("half_pixel_centers")) {
    call.require("half_pixel_centers", !aligns_corners || !centres_pixels,
                 "False, since 'align_corners' is True");
  }

  /// Each new pixel's distance from the edge, or from the first pixel's centre, in old pixels.
  Value distances(Graph& graph, int64_t from, int64_t to, DType dtype) const {
    const int64_t ends = aligns_corners && to > 1 ? 1 : 0;
    const double scale = static_cast<double>(from - ends) / static_cast<double>(to - ends);
    return (cast(iota(graph, to), dtype) + (centres_pixels ? 0.5 : 0.0)) * scale;
  }
};

using Method = Value (*)(Value x, int64_t axis, int64_t extent, Spacing spacing);

Value nearest(Value x, int64_t axis, int64_t extent, Spacing spacing) {
  const int64_t from = x.shape()[axis];
  const Value place = spacing.distances(x.graph(), from, extent, DType::f32);
  const Value index = cast(spacing.aligns_corners ? place + 0.5 : place, DType::i64);
  return gather(x, axis, minimum(index, from - 1));
}

Value linear(Value x, int64_t axis, int64_t extent, Spacing spacing) {
  const int64_t from = x.shape()[axis];
  const Value distance = spacing.distances(x.graph(), from, extent, widened(x.dtype()));
  const Value place = spacing.centres_pixels ? maximum(distance - 0.5, 0) : distance;
  const Value before = minimum(cast(place, DType::i64), from - 1);
  const Value share =
      reshape(place - cast(before, place.dtype()), splice(Shape(x.rank(), 1), axis, {extent}));
  const Value first = widen(gather(x, axis, before));
  const Value second = widen(gather(x, axis, minimum(before + 1, from - 1)));
  return first + (second - first) * share;
}

Value resized(Value x, const Dims& size, Method method, const Call& call) {
  if (x.shape()[2] == 0 || x.shape()[3] == 0) {
    fail(ErrorKind::value, "the image has shape ", x.shape(), "; expected a pixel or more.");
  }
  // Whole rows are cheaper to gather than columns, so columns go where the rows are fewest.
  Value y = x;
  for (const int64_t axis : size[0] > x.shape()[2] ? Dims{3, 2} : Dims{2, 3}) {
    if (size[axis - 2] != x.shape()[axis]) y = method(y, axis, size[axis - 2], Spacing(call));
  }
  return cast(y, x.dtype());
}

Value images(const Call& call, std::string_view name, DTypeSet allowed) {
  call.expect_shape(name, {"N", "C", "H", "W"});
  return call.tensor(name, allowed);
}

void check_spacing(const Call& call) { static_cast<void>(Spacing(call)); }

void check_attributes(const Call& call) {
  nn::image_size(call, "size");
  check_spacing(call);
}

Values resize_bilinear(const Call& call) {
  return {resized(images(call, "x", dtypes::floats), nn::image_size(call, "size"), linear, call)};
}

Values resize_nearest(const Call& call) {
  return {
      resized(images(call, "input_x", dtypes::all), nn::image_size(call, "size"), nearest, call)};
}

Values gradient_at(Value x, Value dy, Method method, const Call& call) {
  const auto forward = [&](const Values& at) -> Values {
    return {resized(at[0], pick(dy.shape(), {2, 3}), method, call)};
  };
  return gradient_through(forward, {x}, {dy});
}

Values bilinear_gradient(const Call& call) {
  const Value x = images(call, "x", dtypes::floats);
  return gradient_at(x, images(call, "dy", dtypes::floats), linear, call);
}

Values nearest_gradient(const Call& call) {
  const Value dy = images(call, "dy", dtypes::reals);
  const Dims size = nn::image_size(call, "size");
  const Value x =
      full(dy.graph(), {dy.dtype(), {dy.shape()[0], dy.shape()[1], size[0], size[1]}}, 0);
  return gradient_at(x, dy, nearest, call);
}

}  // namespace

void define_resize(Registry& registry) {
  const Parameter size{"size", Takes::integers};
  const Parameter corners{"align_corners", Takes::boolean, false};
  const Parameter centres{"half_pixel_centers", Takes::boolean, false};
  const std::string spacing =
      " New pixel i lies at old pixel i * old / new, unless `align_corners` makes the corner "
      "pixels meet, or `half_pixel_centers` the images' edges.";
  registry.push_back({
      .name = "ResizeBilinear",
      .doc =
          "(N, C, H, W) images at the `size` (height, width), by linear interpolation." + spacing,
      .attributes = {size, corners, centres},
      .inputs = {{"x"}},
      .validate = check_attributes,
      .body = resize_bilinear,
  });
  registry.push_back({
      .name = "ResizeBilinearV2",
      .doc = "ResizeBilinear, with `size` given at the call.",
      .attributes = {corners, centres},
      .inputs = {{"x"}, size},
      .validate = check_spacing,
      .body = resize_bilinear,
  });
  registry.push_back({
      .name = "ResizeBilinearGrad",
      .doc = "The gradient of the input `x` of ResizeBilinear, whose result has the gradient `dy`.",
      .attributes = {corners, centres},
      .inputs = {{"dy"}, {"x"}},
      .validate = check_spacing,
      .body = bilinear_gradient,
  });
  registry.push_back({
      .name = "ResizeNearestNeighbor",
      .doc = "(N, C, H, W) images at the `size` (height, width), by copying pixels." + spacing,
      .attributes = {size, corners, centres},
      .inputs = {{"input_x"}},
      .validate = check_attributes,
      .body = resize_nearest,
  });
  registry.push_back({
      .name = "ResizeNearestNeighborGrad",
      .doc = "The gradient of an input of that `size` to ResizeNearestNeighbor, whose result has "
             "the gradient `dy`.",
      .attributes = {corners, centres},
      .inputs = {{"dy"}, size},
      .validate = check_spacing,
      .body = nearest_gradient,
  });
}

}  // namespace porcini
