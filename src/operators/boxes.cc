// Operators on boxes. A box is (x0, y0, x1, y1), and both corners lie inside it.

#include <cmath>

#include "operators/nn.h"
#include "primitives/patterns.h"

namespace porcini {
namespace {

/// The entries along the last axis.
Values unstack_as(Value x, DType dtype) {
  Values entries = unstack(x, x.rank() - 1);
  for (Value& entry : entries) entry = cast(entry, dtype);
  return entries;
}

Box boxes_in(Value x, DType dtype) {
  const Values coordinates = unstack_as(x, dtype);
  return {coordinates[0], coordinates[1], coordinates[2], coordinates[3]};
}

void check_overlap_mode(const Call& call) {
  const auto& mode = call.get<std::string>("mode");
  if (mode != "iou" && mode != "iof") {
    fail(ErrorKind::key, "'mode' is ", call["mode"], "; expected 'iou' or 'iof'.");
  }
}

Values iou(const Call& call) {
  const Value anchors = call.tensor("anchor_boxes", dtypes::halves | DTypeSet{DType::f32});
  const Value truths = call.tensor("gt_boxes", {anchors.dtype()});
  call.expect_shape("anchor_boxes", {"N", 4});
  call.expect_shape("gt_boxes", {"M", 4});

  const bool over_union = call.get<std::string>("mode") == "iou";
  const Op op = over_union ? Op::overlap_over_union : Op::overlap_over_second;
  // In float32: the area of a 256 x 256 box overflows float16.
  const Value ratio =
      overlap(op, boxes_in(anchors, DType::f32), boxes_in(expand_dims(truths, 1), DType::f32));
  return {cast(ratio, anchors.dtype())};
}

Values check_valid(const Call& call) {
  const Value boxes = call.tensor("bboxes", dtypes::reals);
  const Value image = call.tensor("img_metas", dtypes::reals);
  call.expect_shape("bboxes", {"N", 4});
  call.expect_shape("img_metas", {3});

  const auto fits_float32 = [](Value x) {
    return size_of(x.dtype()) < 4 || x.dtype() == DType::f32;
  };
  const DType wide = fits_float32(boxes) && fits_float32(image) ? DType::f32 : DType::f64;
  const Box box = boxes_in(boxes, wide);
  const Values metas = unstack_as(image, wide);
  const Value last_row = metas[0] * metas[2] - 1;
  const Value last_column = metas[1] * metas[2] - 1;
  return {less_equal(0, box.x0) & less_equal(0, box.y0) & less_equal(box.x1, last_column) &
          less_equal(box.y1, last_row)};
}

/// A box along one axis.
struct Extent {
  Value centre;
  Value size;
};

Extent extent_of(const Values& box, int axis) {
  return {(box[axis] + box[axis + 2]) * 0.5, box[axis + 2] - box[axis] + 1};
}

void check_deltas(const Call& call) {
  for (const char* name : {"means", "stds"}) {
    call.require(name, call.reals(name).size() == 4, "four floats");
  }
}

/// The columns of "anchor_box", and of the input `other`, which has its shape.
std::pair<Values, Values> anchors_and(const Call& call, std::string_view other) {
  const Value anchors = call.tensor("anchor_box", dtypes::floats);
  call.expect_shape("anchor_box", {"N", 4});
  return {unstack(widen(anchors), 1), unstack(nn::like(call, other, anchors), 1)};
}

Values encode(const Call& call) {
  const auto [anchors, truths] = anchors_and(call, "groundtruth_box");
  Values deltas(4);
  for (const int axis : {0, 1}) {
    const Extent from = extent_of(anchors, axis);
    const Extent to = extent_of(truths, axis);
    deltas[axis] = (to.centre - from.centre) / from.size;
    deltas[axis + 2] = pointwise(Op::log, {to.size / from.size});
  }
  for (int i = 0; i < 4; ++i) {
    deltas[i] = (deltas[i] - call.reals("means")[i]) / call.reals("stds")[i];
  }
  return {cast(stack(deltas, 1), call.tensor("anchor_box").dtype())};
}

void check_decoding(const Call& call) {
  check_deltas(call);
  call.require("max_shape", call.is_none("max_shape") || call.reals("max_shape").size() == 2,
               "a height and a width");
}

Values decode(const Call& call) {
  auto [anchors, deltas] = anchors_and(call, "deltas");
  for (int i = 0; i < 4; ++i) {
    deltas[i] = deltas[i] * call.reals("stds")[i] + call.reals("means")[i];
  }
  const double most_growth = std::abs(std::log(call.real("wh_ratio_clip")));
  Values corners(4);
  for (const int axis : {0, 1}) {
    const Extent from = extent_of(anchors, axis);
    const Value growth = nn::clamp(deltas[axis + 2], -most_growth, most_growth);
    const Value centre = from.centre + from.size * deltas[axis];
    const Value reach = (from.size * pointwise(Op::exp, {growth}) - 1) * 0.5;
    const auto inside = [&](Value x) {
      return call.is_none("max_shape") ? x : nn::clamp(x, 0, call.reals("max_shape")[1 - axis]);
    };
    corners[axis] = inside(centre - reach);
    corners[axis + 2] = inside(centre + reach);
  }
  return {cast(stack(corners, 1), call.tensor("anchor_box").dtype())};
}

}  // namespace

void define_boxes(Registry& registry) {
  registry.push_back({
      .name = "IOU",
      .doc = "The overlap of each of `gt_boxes` (M, 4) with each of `anchor_boxes` (N, 4), as "
             "(M, N). The shared area is divided by the union for mode 'iou', and by the "
             "ground-truth box's area for 'iof'. A side is `high - low + 1` long.",
      .attributes = {{"mode", Takes::string, "iou"}},
      .inputs = {{"anchor_boxes"}, {"gt_boxes"}},
      .validate = check_overlap_mode,
      .body = iou,
  });
  registry.push_back({
      .name = "CheckValid",
      .doc = "Whether each of `bboxes` (N, 4) lies inside the image that `img_metas` describes as "
             "(height, width, scale). A box with a NaN does not.",
      .inputs = {{"bboxes"}, {"img_metas"}},
      .body = check_valid,
  });
  const Parameter means{"means", Takes::reals, Sequence(4, 0.0)};
  const Parameter stds{"stds", Takes::reals, Sequence(4, 1.0)};
  registry.push_back({
      .name = "BoundingBoxEncode",
      .doc = "How each of `groundtruth_box` (N, 4) differs from its anchor: the shifts of the "
             "centre in anchor sizes, and the logarithms of the ratios of width and height. Each "
             "is then standardised by `means` and `stds`.",
      .attributes = {means, stds},
      .inputs = {{"anchor_box"}, {"groundtruth_box"}},
      .validate = check_deltas,
      .body = encode,
  });
  registry.push_back({
      .name = "BoundingBoxDecode",
      .doc = "The inverse of BoundingBoxEncode. A side changes by a factor of at most "
             "`wh_ratio_clip`, and the corners are clamped to the (height, width) `max_shape`.",
      .attributes = {{"max_shape", Takes::reals | Takes::none},
                     means,
                     stds,
                     {"wh_ratio_clip", Takes::real, 0.016}},
      .inputs = {{"anchor_box"}, {"deltas"}},
      .validate = check_decoding,
      .body = decode,
  });
}

}  // namespace porcini
