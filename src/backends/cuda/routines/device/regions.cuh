#pragma once

// A thread has `Width` channels of one bin, or of one pixel.

#include "backends/cuda/routines/device/threads.cuh"

namespace porcini::cuda {

template <class T>
struct Region {
  /// Negative if it has none.
  long image;
  Sampling<T> down;
  Sampling<T> across;

  static Region number(long i, const Buffers& buffers, const Regions& plan) {
    const auto [at] = read<Pack<T, 5>>(buffer<T>(buffers, 1) + 5 * i);
    return {image_of(at, plan.images),
            {at[2], at[4], plan.rows, plan.height, plan.rule},
            {at[1], at[3], plan.columns, plan.width, plan.rule}};
  }
};

template <class T, int Width>
void add_weighted(Pack<T, Width>& sums, T weight, const T* first) {
  const Pack<T, Width> terms = read_wide<Width>(first);
#pragma unroll
  for (int i = 0; i < Width; ++i) sums.at[i] += weight * terms.at[i];
}

template <class T, int Width>
void pool_regions(const Buffers& buffers, const Regions& plan) {
  long which = thread_number();
  const T* const images = buffer<T>(buffers, 0) + peel(which, plan.channels / Width) * Width;
  const long column = peel(which, plan.columns);
  const long row = peel(which, plan.rows);
  if (which >= plan.count) return;

  const auto region = Region<T>::number(which, buffers, plan);
  Pack<T, Width> sums{};
  if (region.image >= 0) {
    region.down.each_tap(row, [&](long y, T down) {
      region.across.each_tap(column, [&](long x, T across) {
        const long pixel = (region.image * plan.height + y) * plan.width + x;
        add_weighted(sums, down * across, images + pixel * plan.channels);
      });
    });
  }
  write_rounded(buffer<T>(buffers, 2) + thread_number() * Width, sums);
}

/// Calls `visit(bin, weight)` for each bin that has a share of `pixel`.
template <class T, class Visit>
void each_bin(const Sampling<T>& sampling, long bins, long pixel, Visit visit) {
  const T a = (T(pixel) - Sampling<T>::reach - sampling.start) / sampling.bin;
  const T b = (T(pixel) + Sampling<T>::reach - sampling.start) / sampling.bin;
  const long last = minimum(cast<long>(maximum(a, b)), bins - 1);
#pragma unroll 1
  for (long bin = maximum(cast<long>(minimum(a, b)), 0L); bin <= last; ++bin) {
    T weight = 0;
    sampling.each_tap(bin, [&](long at, T share) { weight += at == pixel ? share : 0; });
    if (weight != 0) visit(bin, weight);
  }
}

/// Each pixel asks the regions over it, so the sums need no atomics and repeat bit for bit. A warp
/// has one pixel, and its threads each try another region.
template <class T, int Width>
void spread_regions(const Buffers& buffers, const Regions& plan) {
  long image = thread_number();
  const long warps = (plan.channels / Width - 1) / warp_threads + 1;
  const long channel = peel(image, warps * warp_threads) * Width;
  const long pixel = image;
  const long x = peel(image, plan.width);
  const long y = peel(image, plan.height);
  if (image >= plan.images) return;

  const int lane = threadIdx.x % warp_threads;
  Pack<T, Width> sums{};
  for (long first = 0; first < plan.count; first += warp_threads) {
    const auto tried = Region<T>::number(minimum(first + lane, plan.count - 1), buffers, plan);
    u32 near = u32(first + lane < plan.count && tried.image == image && tried.down.is_near(y) &&
                   tried.across.is_near(x))
               << lane;
    for (int distance = 1; distance < warp_threads; distance *= 2) near |= exchange(near, distance);

    for (long which = first; near != 0 && channel < plan.channels; near >>= 1, ++which) {
      if (near % 2 == 0) continue;
      const auto region = Region<T>::number(which, buffers, plan);
      each_bin(region.down, plan.rows, y, [&](long row, T down) {
        each_bin(region.across, plan.columns, x, [&](long column, T across) {
          const long bin = (which * plan.rows + row) * plan.columns + column;
          add_weighted(sums, down * across, buffer<T>(buffers, 0) + bin * plan.channels + channel);
        });
      });
    }
  }
  if (channel < plan.channels) {
    write_rounded(buffer<T>(buffers, 2) + pixel * plan.channels + channel, sums);
  }
}

}  // namespace porcini::cuda
