// Operators on boxes. A box is (x0, y0, x1, y1), and both corners lie inside it.

#include "operators/families.h"

namespace porcini {
namespace {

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

  // In float32: the area of a 256 x 256 box overflows float16.
  Values coordinates;
  for (const Value row : unstack(anchors, 1)) coordinates.push_back(widen(row));
  for (const Value row : unstack(truths, 1)) coordinates.push_back(expand_dims(widen(row), 1));
  const bool over_union = call.get<std::string>("mode") == "iou";
  const Op overlap = over_union ? Op::overlap_over_union : Op::overlap_over_second;
  return {cast(pointwise(overlap, coordinates), anchors.dtype())};
}

Values check_valid(const Call& call) {
  const Value boxes = call.tensor("bboxes", dtypes::reals);
  const Value image = call.tensor("img_metas", dtypes::reals);
  call.expect_shape("bboxes", {"N", 4});
  call.expect_shape("img_metas", {3});

  const auto fits_float32 = [](Value x) { return size_of(x.dtype()) < 4 || x.dtype() == DType::f32; };
  const DType wide = fits_float32(boxes) && fits_float32(image) ? DType::f32 : DType::f64;
  Values box = unstack(boxes, 1);
  Values metas = unstack(image, 0);
  for (Value& coordinate : box) coordinate = cast(coordinate, wide);
  for (Value& meta : metas) meta = cast(meta, wide);
  const Value last_row = metas[0] * metas[2] - 1;
  const Value last_column = metas[1] * metas[2] - 1;
  return {less_equal(0, box[0]) & less_equal(0, box[1]) & less_equal(box[2], last_column) &
          less_equal(box[3], last_row)};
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
