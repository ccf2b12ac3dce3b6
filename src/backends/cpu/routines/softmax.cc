// The softmax of float32 rows, each of which stays in the cache between its three passes.

#include <cmath>
#include <limits>

#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"
#include "primitives/statistics.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/routines/softmax.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

/// A row has 16 elements or more. Its last vector overlaps the one before it.
HWY_FLATTEN void normalize_row(const float* x, float* y, int64_t count, bool is_log) {
  const hn::CappedTag<float, 16> d;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  const int64_t last = count - lanes;

  auto most = hn::LoadU(d, x + last);
  auto numbers = hn::Eq(most, most);
  for (int64_t i = 0; i < last; i += lanes) {
    const auto each = hn::LoadU(d, x + i);
    most = hn::Max(most, each);
    numbers = hn::And(numbers, hn::Eq(each, each));
  }
  most = hn::MaxOfLanes(d, most);
  if (!hn::AllTrue(d, numbers) || !std::isfinite(hn::GetLane(most))) {
    std::fill_n(y, count, std::numeric_limits<float>::quiet_NaN());
    return;
  }

  const auto power_at = [&](int64_t i)
                            HWY_ATTR { return exponential(d, hn::LoadU(d, x + i) - most); };
  const auto last_powers = power_at(last);
  auto sums = hn::IfThenZeroElse(hn::FirstN(d, (lanes - count % lanes) % lanes), last_powers);
  for (int64_t i = 0; i < last; i += lanes) {
    const auto powers = power_at(i);
    if (!is_log) hn::StoreU(powers, d, y + i);
    sums = sums + powers;
  }
  const float total = hn::GetLane(hn::SumOfLanes(d, sums));

  const auto correction = hn::Set(d, is_log ? std::log(total) : 1 / total);
  const auto finish = [&](int64_t i, auto powers) HWY_ATTR {
    hn::StoreU(is_log ? (hn::LoadU(d, x + i) - most) - correction : powers * correction, d, y + i);
  };
  for (int64_t i = 0; i < last; i += lanes) finish(i, is_log ? most : hn::LoadU(d, y + i));
  finish(last, last_powers);
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(normalize_row);

Runner softmax_runner(const RoutineCall& call) {
  const auto* softmax = call.as<Softmax>();
  if (softmax == nullptr) return {};
  const int64_t count = element_count(call.inputs[0].type.shape);
  const int64_t length = call.inputs[0].type.shape.back();
  return [=, is_log = softmax->is_log](Addresses at) {
    parallel_for(count / length, threads_for(count), [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * length; first < end * length; first += length) {
        HWY_DYNAMIC_DISPATCH(normalize_row)
        (at.at<float>(0) + first, at.at<float>(1) + first, length, is_log);
      }
    });
  };
}

}  // namespace porcini::cpu
#endif
