// Operators on boxes. A box is (x0, y0, x1, y1), and both corners lie inside it.

#include "operators/families.h"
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
}

}  // namespace porcini
