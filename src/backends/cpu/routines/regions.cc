#include "primitives/regions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "backends/common/sampling.h"
#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/routines/regions.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The boxes that suppression has kept, one array for each coordinate and one for the areas.
class KeptBoxes {
 public:
  using Box = std::array<float, 5>;

  // A vector may run past the last box. What lies there is NaN, which overlaps nothing.
  KeptBoxes(int64_t most, float threshold) : threshold_(threshold) {
    fields_.fill(std::vector<float>(most + HWY_MAX_BYTES, NAN));
  }

  int64_t count() const { return count_; }

  void add(const Box& box) {
    for (size_t i = 0; i < box.size(); ++i) fields_[i][count_] = box[i];
    ++count_;
  }

  /// Whether one from `first` on overlaps `box` too much.
  bool suppress(const Box& box, int64_t first) const {
    const hn::ScalableTag<float> d;
    for (int64_t i = first; i < count_; i += hn::MaxLanes(d)) {
      const auto side = [&](int axis) HWY_ATTR {
        const auto low = hn::Max(hn::LoadU(d, &fields_[axis][i]), hn::Set(d, box[axis]));
        const auto high = hn::Min(hn::LoadU(d, &fields_[axis + 2][i]), hn::Set(d, box[axis + 2]));
        return hn::Max(high - low, hn::Zero(d));
      };
      const auto shared = side(0) * side(1);
      const auto either = hn::LoadU(d, &fields_[4][i]) + hn::Set(d, box[4]) - shared;
      if (!hn::AllFalse(d, shared / either > hn::Set(d, threshold_))) return true;
    }
    return false;
  }

 private:
  std::array<std::vector<float>, 5> fields_;
  int64_t count_ = 0;
  float threshold_;
};

/// The threads test a batch of boxes against those kept before it. One then settles the batch.
void suppress(const float* boxes, int64_t count, float threshold, bool* is_kept) {
  constexpr int64_t batch = 256;
  const auto box = [&](int64_t i) -> KeptBoxes::Box {
    const float x0 = boxes[i];
    const float y0 = boxes[count + i];
    const float x1 = boxes[2 * count + i];
    const float y1 = boxes[3 * count + i];
    return {x0, y0, x1, y1, (x1 - x0) * (y1 - y0)};
  };
  KeptBoxes kept(count, threshold);
  for (int64_t first = 0; first < count; first += batch) {
    const int64_t size = std::min(batch, count - first);
    const int64_t earlier = kept.count();
    parallel_for(size, 1 + earlier / batch, [&](int64_t begin, int64_t end) {
      for (int64_t i = first + begin; i < first + end; ++i) is_kept[i] = !kept.suppress(box(i), 0);
    });
    for (int64_t i = first; i < first + size; ++i) {
      is_kept[i] = is_kept[i] && !kept.suppress(box(i), earlier);
      if (is_kept[i]) kept.add(box(i));
    }
  }
}

/// A pixel's share in a bin.
template <class T>
struct Tap {
  int64_t at;
  T weight;
};

template <class T>
using Taps = std::vector<Tap<T>>;

/// Samples come in order, so a pixel that two of them touch is among the last two.
template <class T>
void add_tap(Taps<T>& taps, Tap<T> tap) {
  const auto recent = taps.end() - std::min<int64_t>(std::ssize(taps), 2);
  const auto same = std::ranges::find(recent, taps.end(), tap.at, &Tap<T>::at);
  if (same == taps.end()) return taps.push_back(tap);
  same->weight += tap.weight;
}

/// Sets each of `bins` to the pixels along one axis that its samples touch.
template <class T>
void find_taps(std::vector<Taps<T>>& bins, T low, T high, int64_t extent, const Bins& rule) {
  const Sampling<T> sampling(low, high, std::ssize(bins), extent,
                             {rule.scale, rule.samples, rule.includes_end});
  for (int64_t b = 0; b < std::ssize(bins); ++b) {
    bins[b].clear();
    sampling.each_tap(b, [&](int64_t at, T weight) HWY_ATTR { add_tap(bins[b], {at, weight}); });
  }
}

/// Channels-last images, and the regions of them.
template <class T>
struct Regions {
  const T* table;
  int64_t count;
  Bins bins;
  Shape images;

  int64_t channels() const { return images[1]; }

  /// Calls `visit(a bin's offset, its taps)` for the regions from `begin` to `end`. A region of no
  /// image has no taps.
  template <class Visit>
  void for_each_bin(int64_t begin, int64_t end, const Visit& visit) const {
    std::vector<Taps<T>> rows(bins.rows);
    std::vector<Taps<T>> columns(bins.columns);
    Taps<T> taps;
    int64_t offset = begin * bins.rows * bins.columns * channels();
    for (const T* region = table + 5 * begin; region != table + 5 * end; region += 5) {
      const int64_t image = image_of(region, images[0]);
      const int64_t top = image * images[2];
      find_taps(rows, region[2], region[4], image < 0 ? 0 : images[2], bins);
      find_taps(columns, region[1], region[3], images[3], bins);
      for (const Taps<T>& row : rows) {
        for (const Taps<T>& column : columns) {
          taps.resize(row.size() * column.size());
          auto tap = taps.begin();
          for (const Tap<T> y : row) {
            for (const Tap<T> x : column) {
              *tap++ = {((top + y.at) * images[3] + x.at) * channels(), y.weight * x.weight};
            }
          }
          visit(offset, taps);
          offset += channels();
        }
      }
    }
  }
};

/// Sums `Width` channels at a time, in registers, for as long as that many are left.
template <int64_t Width, class T>
int64_t sum_taps(T* bin, const T* images, const Taps<T>& taps, int64_t first, int64_t channels) {
  for (; first + Width <= channels; first += Width) {
    std::array<T, Width> sums{};
    for (const Tap<T> tap : taps) {
      const T* const pixel = images + tap.at + first;
#pragma omp simd
      for (int64_t i = 0; i < Width; ++i) sums[i] += tap.weight * pixel[i];
    }
    std::ranges::copy(sums, bin + first);
  }
  return first;
}

template <class T>
void pool(const Regions<T>& regions, const T* images, T* bins) {
  constexpr int64_t lanes = hn::MaxLanes(hn::ScalableTag<T>{});
  const int64_t channels = regions.channels();
  parallel_for(regions.count, regions.count, [&](int64_t begin, int64_t end) {
    regions.for_each_bin(begin, end, [&](int64_t bin, const Taps<T>& taps) HWY_ATTR {
      int64_t done = sum_taps<8 * lanes>(bins + bin, images, taps, 0, channels);
      done = sum_taps<lanes>(bins + bin, images, taps, done, channels);
      sum_taps<1>(bins + bin, images, taps, done, channels);
    });
  });
}

template <class T>
void add_to_taps(T* images, const T* bin, const Taps<T>& taps, int64_t channels) {
  for (const auto [at, share] : taps) {
    T* const pixel = images + at;
    const T weight = share;  // Clang's OpenMP cannot capture a structured binding.
#pragma omp simd
    for (int64_t i = 0; i < channels; ++i) pixel[i] += weight * bin[i];
  }
}

/// Each thread has its own channels, so every sum is taken in the order of the regions.
template <class T>
void spread(const Regions<T>& regions, const T* bins, T* images) {
  constexpr int64_t group = 64;
  const int64_t groups = ceil_div(regions.channels(), group);
  const int64_t size = element_count(regions.images);
  parallel_for(size, 1 + size / (1 << 16),
               [&](int64_t begin, int64_t end) { std::fill(images + begin, images + end, 0); });
  parallel_for(groups, groups, [&](int64_t begin, int64_t end) {
    const int64_t first = begin * group;
    const int64_t last = std::min(end * group, regions.channels());
    regions.for_each_bin(0, regions.count, [&](int64_t bin, const Taps<T>& taps) HWY_ATTR {
      add_to_taps(images + first, bins + bin + first, taps, last - first);
    });
  });
}

template <class T>
Runner pooling_runner(const RoutineCall& call, const PoolRegions& pooling) {
  const bool spreads = pooling.spreads_over.has_value();
  return [spreads, count = call.inputs[1].type.shape[0], bins = pooling.bins,
          images = (spreads ? call.results : call.inputs)[0].type.shape](Addresses data) {
    (spreads ? spread<T> : pool<T>)({data.at<T>(1), count, bins, images}, data.at<T>(0),
                                    data.at<T>(2));
  };
}

Runner find(const RoutineCall& call) {
  if (const auto* pooling = call.as<PoolRegions>()) {
    return call.inputs[0].type.dtype == DType::f32 ? pooling_runner<float>(call, *pooling)
                                                   : pooling_runner<double>(call, *pooling);
  }
  if (call.as<Suppress>() == nullptr) return {};
  return [count = call.results[0].type.shape[0]](Addresses data) {
    suppress(data.at<float>(0), count, *data.at<float>(1), data.at<bool>(2));
  };
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(find);
Runner regions_runner(const RoutineCall& call) { return HWY_DYNAMIC_DISPATCH(find)(call); }

}  // namespace porcini::cpu
#endif
