#pragma once

// What the routines' kernels share.

#include "backends/cuda/device/folds.cuh"
#include "backends/cuda/device/halves.cuh"
#include "backends/cuda/routines/device/plans.h"

namespace porcini::cuda {

// clang-format off
template <class T> struct Widened { using Type = T; };
template <> struct Widened<f16> { using Type = f32; };
template <> struct Widened<bf16> { using Type = f32; };
// clang-format on

/// The type that arithmetic on a `T` runs in.
template <class T>
using Wide = typename Widened<T>::Type;

template <class T>
T* buffer(const Buffers& buffers, int which) {
  return static_cast<T*>(buffers.at[which]);
}

inline long thread_number() { return long(blockIdx.x) * block_threads + threadIdx.x; }

/// Takes the last digit, in base `extent`, off `number`.
inline long peel(long& number, long extent) {
  const long digit = number % extent;
  number /= extent;
  return digit;
}

/// A tensor may start at any element of an allocation, though few do.
template <int Width, class T>
bool is_aligned(const T* first) {
  return reinterpret_cast<u64>(first) % word_bytes(Width * sizeof(T)) == 0;
}

template <int Width, class T>
Pack<Wide<T>, Width> read_wide(const T* first) {
  using Elements = Pack<T, Width>;
  const Elements stored =
      is_aligned<Width>(first) ? read<Elements>(first) : read<Elements, false, sizeof(T)>(first);
  Pack<Wide<T>, Width> wide;
#pragma unroll
  for (int i = 0; i < Width; ++i) wide.at[i] = cast<Wide<T>>(stored.at[i]);
  return wide;
}

template <int Width, class T>
void write_rounded(T* first, const Pack<Wide<T>, Width>& wide) {
  Pack<T, Width> stored;
#pragma unroll
  for (int i = 0; i < Width; ++i) stored.at[i] = cast<T>(wide.at[i]);
  if (is_aligned<Width>(first)) return write(first, stored);
  write<Pack<T, Width>, sizeof(T)>(first, stored);
}

/// As `exchange`, of any value.
template <class T>
T swap_with(int distance, T value) {
  constexpr int count = (sizeof(T) + sizeof(u32) - 1) / sizeof(u32);
  u32 words[count] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (int i = 0; i < count; ++i) words[i] = exchange(words[i], distance);
  memcpy(&value, words, sizeof value);
  return value;
}

}  // namespace porcini::cuda
