// In a padded image, a window's entry lies at the offset of its place plus that of its tap. With
// a table of each, all three ways of a convolution are one product of matrices.

#include "backends/cpu/routines/thin.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/threads.h"
#include "core/strides.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/routines/thin.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Offsets = std::span<const int64_t>;

/// Row `i` of the product, at `c + targets[i]`, is the sum over `k` of `a[rows[i] + terms[k]]`
/// times the `width` numbers at `b + k * width`. It reads and writes up to a vector past each row's
/// end.
template <bool Adds, size_t Height = 8>
void multiply(const float* a, Offsets rows, Offsets terms, const float* b, int64_t width, float* c,
              Offsets targets) {
  const hn::CappedTag<float, 16> d;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  size_t row = 0;
  for (; row + Height <= rows.size(); row += Height) {
    std::array<const float*, Height> firsts;
    for (size_t i = 0; i < Height; ++i) firsts[i] = a + rows[row + i];
    // Backwards, so that what spills over a row's end is there before the next row is.
    for (int64_t column = (width - 1) / lanes * lanes; column >= 0; column -= lanes) {
      std::array<hn::Vec<decltype(d)>, Height> sums{};
      const float* from = b + column;
      for (const int64_t term : terms) {
        const auto factors = hn::LoadU(d, std::exchange(from, from + width));
#pragma GCC unroll 8
        for (size_t i = 0; i < Height; ++i)
          sums[i] = hn::MulAdd(hn::Set(d, firsts[i][term]), factors, sums[i]);
      }
      const auto is_inside = hn::FirstN(d, width - column);
#pragma GCC unroll 8
      for (size_t i = 0; i < Height; ++i) {
        float* const to = c + targets[row + i] + column;
        hn::StoreU(Adds ? hn::LoadU(d, to) + hn::IfThenElseZero(is_inside, sums[i]) : sums[i], d,
                   to);
      }
    }
  }
  if constexpr (Height > 1)
    multiply<Adds, Height / 2>(a, rows.subspan(row), terms, b, width, c, targets.subspan(row));
}

auto multiply_for(bool adds) { return adds ? multiply<true> : multiply<false>; }

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {
namespace {

HWY_EXPORT(multiply_for);

constexpr int64_t widest = 16;
constexpr int64_t most_elements = 1 << 16;

/// Of each element of a view, with its axes nested in `order`.
Dims offsets_of(const Shape& shape, const Dims& strides, const Dims& order, int64_t first = 0) {
  Dims offsets{first};
  for (const int64_t axis : order) {
    Dims inner;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < shape[axis]; ++i) inner.push_back(offset + i * strides[axis]);
    }
    offsets = std::move(inner);
  }
  return offsets;
}

Dims multiples(int64_t count, int64_t step) { return offsets_of({count}, {step}, {0}); }

Shape padded_shape(Shape image, const Sliding& sliding) {
  for (int64_t i = 0; i < sliding.rank(); ++i) image[2 + i] += sliding.before[i] + sliding.after[i];
  return image;
}

/// With room for a vector past its end.
std::vector<float> zeros(int64_t count) { return std::vector<float>(count + widest); }

class Thin {
 public:
  Thin(const Convolution& convolution, const std::array<RoutineCall::Operand, 3>& operands)
      : finds_(convolution.finds) {
    const auto& [image, filter, output] = operands;
    const auto& [size, stride, dilation, before, after] = convolution.sliding;
    const Shape padded = padded_shape(image.type.shape, convolution.sliding);
    const Dims order = channels_last(rank_of(padded));
    const Dims strides = packed_strides(padded, order);
    const Dims area(order.begin() + 1, order.end() - 1);
    Dims place_strides = strides;
    Dims tap_strides = strides;
    int64_t corner = 0;
    for (const int64_t axis : area) {
      place_strides[axis] *= stride[axis - 2];
      tap_strides[axis] *= dilation[axis - 2];
      corner += strides[axis] * before[axis - 2];
    }
    images_ = padded[0];
    padded_size_ = element_count(padded) / images_;
    outputs_ = filter.type.shape[0];
    line_size_ = image.type.shape.back() * padded[1];
    run_ = size.back() * padded[1];
    lines_ = offsets_of(image.type.shape, strides, {area.begin(), area.end() - 1}, corner);
    // Windows that are added to must not overlap the last few, or each load waits for a store.
    const Dims walk = finds_ == Convolution::image ? Dims(area.rbegin(), area.rend()) : area;
    places_ = offsets_of(output.type.shape, place_strides, walk);
    Dims filter_order(order.begin() + 1, order.end());
    taps_ = offsets_of(filter.type.shape, tap_strides, filter_order);
    // The image's gradient takes each run of adjacent taps as a matrix of its own.
    filter_order.insert(filter_order.end() - (finds_ == Convolution::image ? 2 : 0), 0);
    weights_ = offsets_of(filter.type.shape, filter.strides, filter_order);
    rows_ = finds_ == Convolution::filter
                ? multiples(std::ssize(taps_), outputs_)
                : offsets_of(output.type.shape, packed_strides(output.type.shape, order), walk);
    channels_ = multiples(outputs_, 1);
  }

  void operator()(float* x, float* w, float* y) const {
    const int64_t count = std::ssize(weights_);
    // Packed, or each image's share of the gradient.
    std::vector<float> filter = zeros(finds_ == Convolution::filter ? images_ * count : count);
    for (int64_t i = 0; finds_ != Convolution::filter && i < count; ++i) filter[i] = w[weights_[i]];
    parallel_for(images_, threads_for(images_ * std::ssize(places_) * std::ssize(taps_) / 8),
                 [&](int64_t begin, int64_t end) { run(x, filter.data(), y, begin, end); });
    if (finds_ != Convolution::filter) return;
    for (int64_t i = count; i < images_ * count; i += count)
      std::transform(&filter[i], &filter[i + count], filter.data(), filter.data(), std::plus());
    for (int64_t i = 0; i < count; ++i) w[weights_[i]] = filter[i];
  }

 private:
  void run(float* x, float* filter, float* y, int64_t begin, int64_t end) const {
    const auto multiply = HWY_DYNAMIC_DISPATCH(multiply_for)(finds_ == Convolution::image);
    const int64_t output_size = std::ssize(places_) * outputs_;
    std::vector<float> padded = zeros(padded_size_);
    std::vector<float> output = zeros(output_size);
    std::vector<float> share = zeros(std::ssize(weights_));
    for (int64_t n = begin; n < end; ++n) {
      const auto each_line = [&](const auto& visit) {
        for (int64_t i = 0; i < std::ssize(lines_); ++i)
          visit(x + (n * std::ssize(lines_) + i) * line_size_, &padded[lines_[i]]);
      };
      if (finds_ == Convolution::image) {
        std::ranges::fill(padded, 0);
        for (int64_t tap = 0; tap < std::ssize(taps_); tap += run_) {
          multiply(y + n * output_size, rows_, channels_, filter + tap * outputs_, run_,
                   &padded[taps_[tap]], places_);
        }
        each_line([&](float* line, float* inside) { std::copy_n(inside, line_size_, line); });
        continue;
      }
      each_line([&](float* line, float* inside) { std::copy_n(line, line_size_, inside); });
      if (finds_ == Convolution::output) {
        multiply(padded.data(), places_, taps_, filter, outputs_, output.data(), rows_);
        std::copy_n(output.data(), output_size, y + n * output_size);
      } else {
        std::copy_n(y + n * output_size, output_size, output.data());
        multiply(padded.data(), taps_, places_, output.data(), outputs_, share.data(), rows_);
        std::copy_n(share.data(), weights_.size(), filter + n * std::ssize(weights_));
      }
    }
  }

  Convolution::Role finds_;
  int64_t images_;
  int64_t padded_size_;
  int64_t outputs_;
  int64_t line_size_;
  int64_t run_;
  /// Offsets in a padded image: of the lines along its last axis, the places and the taps.
  Dims lines_;
  Dims places_;
  Dims taps_;
  /// Where each entry of the packed filter lies in the operand.
  Dims weights_;
  /// Of a matrix with a column for each output: the offsets of its rows, and within one.
  Dims rows_;
  Dims channels_;
};

}  // namespace

bool is_thin(const Convolution& convolution, const Shape& image, const Shape& filter) {
  const Sliding& sliding = convolution.sliding;
  const bool suits =
      convolution.finds == Convolution::image ? sliding.dilation.back() == 1 : filter[0] <= widest;
  return suits && convolution.groups == 1 && filter[1] < widest &&
         element_count(padded_shape(image, sliding)) / image[0] <= most_elements;
}

Runner thin_runner(const RoutineCall& call) {
  const auto* convolution = call.as<Convolution>();
  const std::array all{call.inputs[0], call.inputs[1], call.results[0]};
  const int x = convolution->place_of(Convolution::image);
  const int w = convolution->place_of(Convolution::filter);
  const int y = convolution->place_of(Convolution::output);
  if (!is_thin(*convolution, all[x].type.shape, all[w].type.shape)) return {};
  return [=, thin = Thin(*convolution, {all[x], all[w], all[y]})](Addresses at) {
    thin(at.at<float>(x), at.at<float>(w), at.at<float>(y));
  };
}

}  // namespace porcini::cpu
#endif
