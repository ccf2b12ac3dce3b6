#pragma once

// A thread has `Width` channels of one point of the result.

#include "backends/cuda/routines/device/threads.cuh"

namespace porcini::cuda {

struct Interval {
  long begin;
  long end;
};

inline Interval entries_in(const Pooling::Along& axis, long place) {
  const long start = place * axis.stride - axis.before;
  return {maximum(start, 0L), minimum(start + axis.size, axis.extent)};
}

inline Interval places_over(const Pooling::Along& axis, long entry) {
  const long padded = entry + axis.before;
  return {padded < axis.size ? 0 : (padded - axis.size) / axis.stride + 1,
          minimum(padded / axis.stride + 1, axis.places)};
}

/// Calls `visit` with the row-major position of each point of a block, among `rows` of `columns`.
template <class Visit>
void each_point(Interval deep, Interval down, Interval across, long rows, long columns,
                Visit visit) {
  for (long z = deep.begin; z < deep.end; ++z) {
    for (long y = down.begin; y < down.end; ++y) {
      for (long x = across.begin; x < across.end; ++x) visit((z * rows + y) * columns + x);
    }
  }
}

template <class T, int Width>
void max_pool(const Buffers& buffers, const Pooling& plan) {
  const auto& [images, channels, deep, down, across] = plan;
  long image = thread_number();
  const long channel = peel(image, channels / Width) * Width;
  const Interval xs = entries_in(across, peel(image, across.places));
  const Interval ys = entries_in(down, peel(image, down.places));
  const Interval zs = entries_in(deep, peel(image, deep.places));
  if (image >= images) return;

  const T* const x = buffer<T>(buffers, 0) +
                     image * deep.extent * down.extent * across.extent * channels + channel;
  Best<true, Wide<T>> bests[Width];
#pragma unroll
  for (auto& best : bests) {
    best.position = (zs.begin * down.extent + ys.begin) * across.extent + xs.begin;
  }
  each_point(zs, ys, xs, down.extent, across.extent, [&](long point) {
    const auto entries = read_wide<Width>(x + point * plan.channels);
#pragma unroll
    for (int i = 0; i < Width; ++i) bests[i].take(entries.at[i], point);
  });
  Pack<Wide<T>, Width> values;
  Pack<i32, Width> points;
#pragma unroll
  for (int i = 0; i < Width; ++i) {
    values.at[i] = bests[i].value;
    points.at[i] = bests[i].position;
  }
  write_rounded(buffer<T>(buffers, 1) + thread_number() * Width, values);
  write_rounded(buffer<i32>(buffers, 2) + thread_number() * Width, points);
}

/// Each point asks the windows over it, so the sums need no atomics and repeat bit for bit.
template <class T, int Width>
void unpool(const Buffers& buffers, const Pooling& plan) {
  const auto& [images, channels, deep, down, across] = plan;
  long image = thread_number();
  const long channel = peel(image, channels / Width) * Width;
  const long point = peel(image, deep.extent * down.extent * across.extent);
  if (image >= images) return;

  long layer = point;
  const Interval xs = places_over(across, peel(layer, across.extent));
  const Interval ys = places_over(down, peel(layer, down.extent));
  const long first = image * deep.places * down.places * across.places * channels + channel;
  Pack<Wide<T>, Width> sums{};
  each_point(places_over(deep, layer), ys, xs, down.places, across.places, [&](long place) {
    const long offset = first + place * plan.channels;
    const auto values = read_wide<Width>(buffer<T>(buffers, 0) + offset);
    const auto points = read_wide<Width>(buffer<i32>(buffers, 1) + offset);
#pragma unroll
    for (int i = 0; i < Width; ++i) sums.at[i] += points.at[i] == i32(point) ? values.at[i] : 0;
  });
  write_rounded(buffer<T>(buffers, 2) + thread_number() * Width, sums);
}

}  // namespace porcini::cuda
