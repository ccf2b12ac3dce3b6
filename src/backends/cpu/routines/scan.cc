#include "primitives/scan.h"

#include <algorithm>
#include <array>

#include "backends/cpu/element_types.h"
#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"

namespace porcini::cpu {
namespace {

/// One task keeps this many running results side by side.
constexpr int64_t strip = 512;
/// Fewer elements do not repay a thread.
constexpr int64_t thread_elements = 1 << 15;

/// The tensor as three axes, of which the middle one is scanned.
struct Lines {
  int64_t outer;
  int64_t length;
  int64_t inner;
  bool reverse;
};

/// `step(total, x, weight)` gives the next total. Without weights, it gets `x` again for one.
template <class T, class Total, class Step>
void scan_strip(const T* x, const T* weights, T* y, int64_t length, int64_t stride, int64_t width,
                Step step) {
  if (width == 1) {
    auto total = scalar::cast<Total>(y[0] = x[0]);
    for (int64_t i = 1, at = stride; i < length; ++i, at += stride) {
      total = step(total, scalar::cast<Total>(x[at]), scalar::cast<Total>(weights[at]));
      y[at] = scalar::cast<T>(total);
    }
    return;
  }
  std::array<Total, strip> totals;
  for (int64_t k = 0; k < width; ++k) totals[k] = scalar::cast<Total>(y[k] = x[k]);
  for (int64_t i = 1, at = stride; i < length; ++i, at += stride) {
#pragma GCC ivdep
    for (int64_t k = 0; k < width; ++k) {
      totals[k] =
          step(totals[k], scalar::cast<Total>(x[at + k]), scalar::cast<Total>(weights[at + k]));
      y[at + k] = scalar::cast<T>(totals[k]);
    }
  }
}

template <class T, class Total, class Step>
Runner scanning(Lines lines, size_t inputs, Step step) {
  return [=](Addresses addresses) {
    const int64_t strips = ceil_div(lines.inner, strip);
    const int64_t size = lines.outer * lines.length * lines.inner;
    parallel_for(
        lines.outer * strips, ceil_div(size, thread_elements), [&](int64_t begin, int64_t end) {
          for (int64_t task = begin; task < end; ++task) {
            const int64_t column = task % strips * strip;
            const int64_t row =
                task / strips * lines.length + (lines.reverse ? lines.length - 1 : 0);
            const int64_t first = row * lines.inner + column;
            scan_strip<T, Total>(addresses.at<T>(0) + first, addresses.at<T>(inputs - 1) + first,
                                 addresses.at<T>(inputs) + first, lines.length,
                                 lines.reverse ? -lines.inner : lines.inner,
                                 std::min(strip, lines.inner - column), step);
          }
        });
  };
}

template <class T>
Runner scan_of(Op op, Lines lines, size_t inputs) {
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, T>;
  if constexpr (scalar::Float<T>) {
    if (inputs == 2) {
      return scanning<T, Wide>(lines, 2,
                               [](Wide sum, Wide x, Wide weight) { return x + weight * sum; });
    }
  }
  if constexpr (scalar::Real<T>) {
    if (op == Op::maximum)
      return scanning<T, T>(lines, 1, [](T best, T x, T) { return scalar::maximum(best, x); });
    if (op == Op::minimum)
      return scanning<T, T>(lines, 1, [](T best, T x, T) { return scalar::minimum(best, x); });
  }
  if (op == Op::add)
    return scanning<T, Wide>(lines, 1, [](Wide sum, Wide x, Wide) { return scalar::add(sum, x); });
  return scanning<T, T>(lines, 1, [](T product, T x, T) { return scalar::multiply(product, x); });
}

}  // namespace

Runner scan_runner(const RoutineCall& call) {
  const auto* scan = call.as<Scan>();
  if (scan == nullptr) return {};
  const auto& [dtype, shape] = call.inputs[0].type;
  const auto axis = shape.begin() + scan->axis;
  const Lines lines{element_count({shape.begin(), axis}), *axis,
                    element_count({axis + 1, shape.end()}), scan->reverse};
  return with_element_type(dtype, [&]<class T>(T) -> Runner {
    if constexpr (!is_half<T>) return scan_of<T>(scan->op, lines, call.inputs.size());
    return {};
  });
}

}  // namespace porcini::cpu
