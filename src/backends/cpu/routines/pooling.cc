// Max pooling of float32 images whose channels are adjacent. oneDNN's would drop NaNs, and keeps
// the places of the maxima to itself.

#include "primitives/pooling.h"

#include <algorithm>
#include <array>

#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/routines/pooling.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The windows along one axis.
struct Axis {
  int64_t extent = 1;
  int64_t places = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t before = 0;

  int64_t begin(int64_t place) const { return std::max<int64_t>(place * stride - before, 0); }
  int64_t end(int64_t place) const { return std::min(place * stride - before + size, extent); }
};

/// The maxima of one window, whose `points` count from `first`, for `Lanes` channels at a time. The
/// last vector overlaps the one before it.
template <size_t Lanes>
HWY_INLINE void pool_window(const float* image, int32_t first, std::span<const int32_t> points,
                            int64_t channels, float* values, int32_t* found) {
  const hn::CappedTag<float, Lanes> d;
  const hn::RebindToSigned<decltype(d)> di;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  if constexpr (Lanes > 1) {
    if (channels < lanes)
      return pool_window<Lanes / 4>(image, first, points, channels, values, found);
  }
  for (int64_t next = 0; next < channels; next += lanes) {
    const int64_t channel = std::min(next, channels - lanes);
    const float* const corner = image + first * channels + channel;
    auto best = hn::LoadU(d, corner + points[0] * channels);
    auto where = hn::Set(di, points[0]);
    for (const int32_t point : points.subspan(1)) {
      const auto x = hn::LoadU(d, corner + point * channels);
      const auto beats = hn::AndNot(hn::Le(x, best), hn::Eq(best, best));
      best = hn::IfThenElse(beats, x, best);
      where = hn::IfThenElse(hn::RebindMask(di, beats), hn::Set(di, point), where);
    }
    hn::StoreU(best, d, values + channel);
    hn::StoreU(where + hn::Set(di, first), di, found + channel);
  }
}

/// A row is the windows that differ only along the last axis.
HWY_FLATTEN void pool_rows(const std::array<Axis, 3>& axes, int64_t channels, Addresses at,
                           int64_t first, int64_t last) {
  const auto& [deep, down, across] = axes;
  std::vector<int32_t> points(std::min(deep.size, deep.extent) * std::min(down.size, down.extent) *
                              std::min(across.size, across.extent));
  for (int64_t row = first; row < last; ++row) {
    const int64_t layer = row / down.places % deep.places;
    const int64_t line = row % down.places;
    const float* image = at.at<float>(0) + row / down.places / deep.places * deep.extent *
                                               down.extent * across.extent * channels;
    size_t count = 0;
    for (int64_t place = 0, width = 0; place < across.places; ++place) {
      const int64_t begin = across.begin(place);
      if (width != across.end(place) - begin) {
        width = across.end(place) - begin;
        count = 0;
        for (int64_t z = deep.begin(layer); z < deep.end(layer); ++z) {
          for (int64_t y = down.begin(line); y < down.end(line); ++y) {
            for (int64_t x = 0; x < width; ++x)
              points[count++] = static_cast<int32_t>((z * down.extent + y) * across.extent + x);
          }
        }
      }
      const int64_t offset = (row * across.places + place) * channels;
      pool_window<16>(image, static_cast<int32_t>(begin), {points.data(), count}, channels,
                      at.at<float>(1) + offset, at.at<int32_t>(2) + offset);
    }
  }
}

Runner max_pool_runner(const RoutineCall& call) {
  const Sliding& sliding = call.as<MaxPool>()->sliding;
  const Shape& shape = call.inputs[0].type.shape;
  std::array<Axis, 3> axes;
  for (int64_t i = 0; i < sliding.rank(); ++i) {
    axes.at(3 - sliding.rank() + i) = {shape[2 + i], call.results[0].type.shape[2 + i],
                                       sliding.size[i], sliding.stride[i], sliding.before[i]};
  }
  return [=](Addresses at) {
    parallel_for(shape[0] * axes[0].places * axes[1].places, threads_for(element_count(shape)),
                 [&](int64_t first, int64_t last) { pool_rows(axes, shape[1], at, first, last); });
  };
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {
namespace {

Runner unpool_runner(const RoutineCall& call) {
  const Shape& shape = call.results[0].type.shape;
  const int64_t area = element_count(call.as<Unpool>()->area);
  const int64_t channels = shape[1];
  const int64_t given = element_count(call.inputs[0].type.shape) / shape[0];
  return [=](Addresses at) {
    parallel_for(shape[0], threads_for(element_count(shape)), [&](int64_t first, int64_t last) {
      for (int64_t n = first; n < last; ++n) {
        float* const image = at.at<float>(2) + n * area * channels;
        std::fill_n(image, area * channels, 0);
        for (int64_t i = n * given; i < (n + 1) * given; i += channels) {
          const float* const values = at.at<float>(0) + i;
          const int32_t* const points = at.at<int32_t>(1) + i;
          for (int64_t c = 0; c < channels; ++c) {
            if (points[c] >= 0 && points[c] < area) image[points[c] * channels + c] += values[c];
          }
        }
      }
    });
  };
}

}  // namespace

HWY_EXPORT(max_pool_runner);
Runner pooling_runner(const RoutineCall& call) {
  if (call.as<MaxPool>() != nullptr) return HWY_DYNAMIC_DISPATCH(max_pool_runner)(call);
  return call.as<Unpool>() != nullptr ? unpool_runner(call) : Runner();
}

}  // namespace porcini::cpu
#endif
