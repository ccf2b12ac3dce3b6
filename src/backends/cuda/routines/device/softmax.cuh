#pragma once

#include "backends/cuda/routines/device/threads.cuh"

namespace porcini::cuda {

/// The sum of some powers, as `exp(most) * sum`. So one pass finds both.
template <class T>
struct Powers {
  T most;
  T sum;

  /// What to subtract from the exponents. Those of minus infinity must add nothing, not NaN.
  T shift() const { return most == worst<true, T>() ? 0 : most; }

  Powers plus(const Powers& other) const {
    Powers both{maximum(most, other.most), 0};
    both.sum =
        sum * scalar::exp(most - both.shift()) + other.sum * scalar::exp(other.most - both.shift());
    return both;
  }
};

template <class T, int Width, bool IsLog>
void softmax(const Buffers& buffers, const Rows& plan) {
  const long row = thread_number() / plan.lanes;
  const long begin = row * plan.length + threadIdx.x % plan.lanes * Width;
  const long end = row < plan.count ? (row + 1) * plan.length : 0;

  Powers<Wide<T>> total{worst<true, Wide<T>>(), 0};
  for (long at = begin; at < end; at += plan.lanes * Width) {
    const auto x = read_wide<Width>(buffer<T>(buffers, 0) + at);
    const Powers<Wide<T>> earlier = total;
#pragma unroll
    for (int i = 0; i < Width; ++i) total.most = maximum(total.most, x.at[i]);
    total.sum *= scalar::exp(earlier.most - total.shift());
#pragma unroll
    for (int i = 0; i < Width; ++i) total.sum += scalar::exp(x.at[i] - total.shift());
  }
  for (int distance = 1; distance < plan.lanes; distance *= 2) {
    total = total.plus(swap_with(distance, total));
  }

  const Wide<T> correction = IsLog ? scalar::log(total.sum) : 1 / total.sum;
  for (long at = begin; at < end; at += plan.lanes * Width) {
    auto y = read_wide<Width>(buffer<T>(buffers, 0) + at);
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      y.at[i] = IsLog ? (y.at[i] - total.most) - correction
                      : scalar::exp(y.at[i] - total.most) * correction;
    }
    write_rounded(buffer<T>(buffers, 1) + at, y);
  }
}

}  // namespace porcini::cuda
