// The operators with which a detector picks regions, and reads their features.

#include "primitives/regions.h"

#include "operators/nn.h"
#include "primitives/ordering.h"
#include "primitives/scan.h"

namespace porcini {
namespace {

/// `corners` has the shape (4, N).
Value suppress(Value corners, Value threshold) {
  const Values inputs{cast(corners, DType::f32), cast(threshold, DType::f32)};
  return corners.graph().add<Suppress>(inputs).result();
}

Values suppress_with_mask(const Call& call) {
  const Value boxes = call.tensor("bboxes", dtypes::floats);
  call.expect_shape("bboxes", {"N", 5});
  const int64_t count = boxes.shape()[0];
  call.require("bboxes", count > 0, "a box or more");
  const Value ranked = gather(boxes, 0, sort(unstack(boxes, 1)[4], 0, Order::descending).positions);
  const Value corners = transpose(slice(ranked, Window::along(boxes.shape(), 1, 0, 4)), {1, 0});
  return {ranked, cast(iota(call.graph(), count), DType::i32),
          suppress(corners, nn::single(call, "iou_threshold", boxes))};
}

Values suppress_by_score(const Call& call) {
  const Value boxes = call.tensor("boxes", dtypes::floats);
  call.expect_shape("boxes", {"N", 4});
  call.expect_shape("scores", {boxes.shape()[0]});
  const Sorted scores = sort(widen(call.tensor("scores", dtypes::floats)), 0, Order::descending);
  const Values ends = unstack(gather(boxes, 0, scores.positions), 1);
  const Value corners = stack({minimum(ends[0], ends[2]), minimum(ends[1], ends[3]),
                               maximum(ends[0], ends[2]), maximum(ends[1], ends[3])},
                              0);
  const Value is_kept = suppress(corners, nn::single(call, "iou_threshold", boxes)) &
                        less(nn::single(call, "score_threshold", scores.values), scores.values);
  const Value count = cumulative(Op::add, cast(is_kept, DType::i64), 0);
  return {scores.positions,
          is_kept & less_equal(count, nn::single(call, "max_output_size", count))};
}

Bins bins_of(const Call& call, bool includes_end) {
  constexpr int64_t most = 1 << 12;
  const auto count = [&](std::string_view name, bool is_positive) {
    const auto given = call.get<int64_t>(name);
    call.require(name, given <= most && (given > 0 || !is_positive),
                 text(is_positive ? "a positive int of " : "", most, " or less"));
    return given;
  };
  return {count("pooled_height", true), count("pooled_width", true), call.real("spatial_scale"),
          count("sample_num", false), includes_end};
}

Bins forward_bins(const Call& call) {
  const auto mode = call.get<int64_t>("roi_end_mode");
  call.require("roi_end_mode", mode == 0 || mode == 1, "0 or 1");
  return bins_of(call, mode == 1);
}

Value pool(const Call& call, Value images, Bins bins) {
  call.expect_shape("rois", {"R", 5});
  const Value rois = cast(call.tensor("rois", dtypes::floats), widened(images.dtype()));
  return cast(call.graph().add<PoolRegions>({widen(images), rois}, bins).result(), images.dtype());
}

Values align(const Call& call) {
  call.expect_shape("features", {"N", "C", "H", "W"});
  return {pool(call, call.tensor("features", dtypes::floats), forward_bins(call))};
}

Values align_gradient(const Call& call) {
  const Value dy = call.tensor("dy", dtypes::floats);
  const TensorType features{dy.dtype(), call.integers("xdiff_shape")};
  call.require("xdiff_shape", features.shape.size() == 4, "(N, C, H, W)");
  const auto forward = [&](const Values& x) -> Values {
    return {pool(call, x[0], bins_of(call, true))};
  };
  return gradient_through(forward, {full(call.graph(), features, 0)}, {dy});
}

}  // namespace

void define_regions(Registry& registry) {
  registry.push_back({
      .name = "NMSWithMask",
      .doc = "Non-maximum suppression of `bboxes` (N, 5), each (x0, y0, x1, y1, score). Gives the "
             "rows by falling score, the int32 numbers 0 to N - 1, and whether each row is kept: "
             "its IoU with no kept row before it is above `iou_threshold`. A side is `high - low` "
             "long.",
      .attributes = {{"iou_threshold", Takes::real, 0.5}},
      .inputs = {{"bboxes"}},
      .returns_tuple = true,
      .body = suppress_with_mask,
  });
  registry.push_back({
      .name = "NonMaxSuppressionV3.padded",
      .doc = "The indices of all the boxes by falling score, and whether each is kept.",
      .inputs = {{"boxes"},
                 {"scores"},
                 {"max_output_size", tensor_or_number},
                 {"iou_threshold", tensor_or_number},
                 {"score_threshold", tensor_or_number}},
      .returns_tuple = true,
      .body = suppress_by_score,
  });
  const Parameter height{"pooled_height", Takes::integer};
  const Parameter width{"pooled_width", Takes::integer};
  const Parameter scale{"spatial_scale", Takes::real};
  const Parameter samples{"sample_num", Takes::integer, int64_t{2}};
  registry.push_back({
      .name = "ROIAlign",
      .doc = "For each of `rois` (R, 5), which is (image, x0, y0, x1, y1), a grid of bins over "
             "`features` (N, C, H, W). A bin is the mean of `sample_num` by `sample_num` bilinear "
             "samples, or of one for each whole pixel if that is not positive. `roi_end_mode` is "
             "added to x1 and y1. A region whose x0 and x1 are 0 gives zeros.",
      .attributes = {height, width, scale, samples, {"roi_end_mode", Takes::integer, int64_t{1}}},
      .inputs = {{"features"}, {"rois"}},
      .validate = forward_bins,
      .body = align,
  });
  registry.push_back({
      .name = "ROIAlignGrad",
      .doc = "The gradient of features of the shape `xdiff_shape`, where the result of ROIAlign "
             "with a `roi_end_mode` of 1 has the gradient `dy`.",
      .attributes = {{"xdiff_shape", Takes::integers}, height, width, scale, samples},
      .inputs = {{"dy"}, {"rois"}},
      .validate = [](const Call& call) { bins_of(call, true); },
      .body = align_gradient,
  });
}

}  // namespace porcini
