#include "backends/cpu/routines/products.h"

#include <algorithm>

#include "backends/cpu/onednn/products.h"
#include "backends/cpu/routines/panel_products.h"
#include "backends/cpu/routines/thin.h"
#include "backends/cpu/routines/winograd.h"
#include "primitives/movement.h"
#include "primitives/products.h"

namespace porcini::cpu {
namespace {

/// A smaller matrix is packed in no time.
constexpr int64_t least_packed = 1 << 14;
/// With fewer channels, starting on a tap takes too much of its time.
constexpr int64_t least_run = 64;
/// Of each element of an image, among its windows.
constexpr int64_t most_copies = 3;

bool mixes_only_channels(const Convolution& convolution) {
  const Sliding& sliding = convolution.sliding;
  return convolution.groups == 1 && element_count(sliding.size) == 1 &&
         std::ranges::max(sliding.before) == 0 && std::ranges::max(sliding.after) == 0;
}

/// Such a convolution is a product of matrices with a row for each point, and its filter then needs
/// no other layout.
Value as_matmul(const Convolution& convolution, const Values& inputs, bool is_filter_steady) {
  const Dims order = channels_last(inputs[0].rank());
  const auto met = [&](const Shape& image) {
    Window window = Window::whole(pick(convolution.sliding.places(image), order));
    std::ranges::copy(convolution.sliding.stride, window.step.begin() + 1);
    return window;
  };
  const auto matrix = [&](size_t input) {
    Value x = inputs[input];
    const Shape shape = x.shape();
    if (convolution.role_of(input) == Convolution::filter) return reshape(x, {shape[0], shape[1]});
    x = transpose(x, order);
    if (convolution.role_of(input) == Convolution::image) x = slice(x, met(shape));
    return reshape(x, {x.size() / shape[1], shape[1]});
  };
  const Value first = matrix(0);
  const Value second = matrix(1);
  if (convolution.finds == Convolution::filter)
    return reshape(matmul(transpose_matrices(second), first), convolution.shape);
  const Shape shape = pick(convolution.shape, order);
  if (convolution.finds == Convolution::output) {
    const Value weights = transpose_matrices(second);
    if (is_filter_steady) return packed_matmul(first, weights, convolution.shape);
    return transpose(reshape(matmul(first, weights), shape), inverse(order));
  }
  const Window window = met(convolution.shape);
  const Value points = reshape(matmul(second, first), window.shape);
  return transpose(window.shape == shape
                       ? points
                       : update_slice(full(points.graph(), {DType::f32, shape}, 0), window, points),
                   inverse(order));
}

/// A filter's gradient, from a copy of the image with a row for each window.
Value from_windows(const Convolution& convolution, const Values& inputs) {
  const Dims order = channels_last(inputs[0].rank());
  Sliding sliding = convolution.sliding;  // It is to take in all the channels too.
  sliding.size.push_back(convolution.shape[1]);
  for (Dims* each : {&sliding.stride, &sliding.dilation}) each->push_back(1);
  for (Dims* each : {&sliding.before, &sliding.after}) each->push_back(0);
  const Value x = windows(transpose(inputs[0], order), sliding);
  const int64_t outputs = convolution.shape[0];
  const int64_t places = inputs[1].size() / outputs;
  const Value dy = reshape(transpose(inputs[1], order), {places, outputs});
  const Value sums = matmul(transpose_matrices(dy), reshape(x, {places, x.size() / places}));
  // Row-major, as the filter most likely is, so that its update can write over it.
  const Value filter = transpose(reshape(sums, pick(convolution.shape, order)), inverse(order));
  return reshape(copy(reshape(filter, {filter.size()})), convolution.shape);
}

}  // namespace

std::optional<Value> specialize_product(const Node& node, const Values& inputs,
                                        bool is_last_steady) {
  if (node.as<MatMul>() != nullptr && is_last_steady && inputs[1].rank() == 2 &&
      inputs[1].size() >= least_packed) {
    return packed_matmul(inputs[0], inputs[1]);
  }
  const auto* convolution = node.as<Convolution>();
  if (convolution == nullptr) return std::nullopt;
  if (const auto result = by_winograd(*convolution, inputs, is_last_steady)) return result;
  if (mixes_only_channels(*convolution)) return as_matmul(*convolution, inputs, is_last_steady);
  const Sliding& sliding = convolution->sliding;
  const bool has_long_runs = convolution->groups == 1 && inputs[0].shape()[1] >= least_run;
  if (convolution->finds == Convolution::filter && has_long_runs &&
      element_count(sliding.size) <= most_copies * element_count(sliding.stride)) {
    return from_windows(*convolution, inputs);
  }
  if (!is_last_steady || convolution->finds != Convolution::output ||
      is_thin(*convolution, inputs[0].shape(), inputs[1].shape())) {
    return std::nullopt;
  }
  return has_long_runs ? packed_convolution(*convolution, inputs[0], inputs[1])
                       : onednn::packed_convolution(node, inputs);
}

Runner products_runner(const RoutineCall& call) {
  if (call.as<MatMul>() != nullptr) {
    const Runner own = transposed_matmul_runner(call);
    return own ? own : onednn::matmul_runner(call);
  }
  if (call.as<Convolution>() == nullptr) return {};
  const Runner thin = thin_runner(call);
  return thin ? thin : onednn::convolution_runner(call);
}

}  // namespace porcini::cpu
