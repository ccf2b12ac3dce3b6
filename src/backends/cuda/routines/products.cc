#include "backends/cuda/routines/products.h"

#include <algorithm>

#include "core/strides.h"
#include "primitives/movement.h"

namespace porcini::cuda {
namespace {

/// As `pad` with zeros, of an image's area. The result is channels-last.
Value pad_area(Value image, Dims before, Dims after) {
  const Dims order = channels_last(image.rank());
  for (Dims* counts : {&before, &after}) {
    counts->insert(counts->begin(), 0);
    counts->push_back(0);
  }
  return transpose(pad(transpose(image, order), before, after, Scalar(0)), inverse(order));
}

}  // namespace

std::optional<int64_t> matrix_spacing(const Shape& shape, const Dims& strides) {
  const Shape batch(shape.begin(), shape.end() - 2);
  if (element_count(batch) == 1) return 0;
  const auto merged =
      reshaped_strides(batch, {strides.begin(), strides.end() - 2}, {element_count(batch)});
  return merged && merged->front() >= 0 ? std::optional(merged->front()) : std::nullopt;
}

std::optional<Dims> StridedMatMul::input_order(size_t input, const Shape& shape,
                                               const Dims& strides) const {
  if (auto order = plain.input_order(input, shape, strides)) return order;
  if (matrix_spacing(shape, strides)) return std::nullopt;
  // The copy does not transpose the matrices, since cuBLAS does that for nothing.
  Dims order = first_axes(rank_of(shape));
  if (strides.back() != 1) std::swap(order[order.size() - 2], order.back());
  return order;
}

// cuDNN takes uneven padding too, but then some dtypes have only its slowest engine. So the image
// is padded by the difference.
Value convolve_channels_last(Convolution convolution, Values inputs) {
  const bool finds_image = convolution.finds == Convolution::image;
  const Shape image = finds_image ? convolution.shape : inputs[0].shape();
  Sliding& sliding = convolution.sliding;
  Dims before = sliding.before;
  Dims after = sliding.after;
  for (int64_t axis = 0; axis < sliding.rank(); ++axis) {
    // What no window reaches may be taken for padding, or not.
    const int64_t room = image[2 + axis] + before[axis] + after[axis] - sliding.span(axis);
    const int64_t least_after = after[axis] - room % sliding.stride[axis];
    after[axis] = std::clamp(before[axis], least_after, least_after + sliding.stride[axis] - 1);
    sliding.before[axis] = sliding.after[axis] = std::min(before[axis], after[axis]);
    before[axis] -= sliding.before[axis];
    after[axis] -= sliding.after[axis];
    if (!finds_image) continue;
    convolution.shape[2 + axis] += before[axis] + after[axis];
    before[axis] = -before[axis];
    after[axis] = -after[axis];
  }
  if (!finds_image) inputs[0] = pad_area(inputs[0], before, after);
  const Value found = inputs[0].graph().add<ChannelsLastConvolution>(inputs, convolution).result();
  if (finds_image) return pad_area(found, before, after);
  // A filter's gradient lies as the filter does.
  const bool is_turned =
      convolution.finds == Convolution::filter && element_count(sliding.size) > 1;
  return is_turned ? copy(found) : found;
}

}  // namespace porcini::cuda
