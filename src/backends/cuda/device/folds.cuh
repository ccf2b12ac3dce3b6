#pragma once

// The running state of each kind of reduction. A thread `take`s its elements in the order of their
// positions; threads then `merge` their states in any order.

#include "backends/cuda/device/memory.cuh"

namespace porcini::cuda {

template <class T>
struct Sum {
  T value = cast<T>(0);

  void take(T x, u32 /*position*/) { value = add(value, x); }
  void merge(const Sum& other) { take(other.value, 0); }
};

template <class T>
struct Product {
  T value = cast<T>(1);

  void take(T x, u32 /*position*/) { value = multiply(value, x); }
  void merge(const Product& other) { take(other.value, 0); }
};

/// The value that beats nothing.
template <bool Maximum, class T>
T worst() {
  if constexpr (Float<T>) {
    return T(same_bits<f32>(Maximum ? 0xff800000U : 0x7f800000U));
  } else {
    return Maximum ? lowest<T> : highest<T>;
  }
}

template <bool Maximum, class T>
struct Extreme {
  T value = worst<Maximum, T>();

  void take(T x, u32 /*position*/) { value = Maximum ? maximum(value, x) : minimum(value, x); }
  void merge(const Extreme& other) { take(other.value, 0); }
};

/// The first best element, and where it is. If none beats the worst, the first is at 0.
template <bool Maximum, class T>
struct Best {
  T value = worst<Maximum, T>();
  u32 position = 0;

  void take(T x, u32 at) { replace_if(beats<Maximum>(x, value), x, at); }

  void merge(const Best& other) {
    const bool wins = other.position < position ? !beats<Maximum>(value, other.value)
                                                : beats<Maximum>(other.value, value);
    replace_if(wins, other.value, other.position);
  }

  void replace_if(bool condition, T x, u32 at) {
    value = condition ? x : value;
    position = condition ? at : position;
  }
};

static_assert(sizeof(Sum<c128>) <= fold_bytes && sizeof(Best<true, f64>) <= fold_bytes);

/// Swaps `word` with the thread whose index differs in the bit `distance`. The whole block must
/// call it.
inline u32 exchange(u32 word, int distance) {
  if (distance < warp_threads) return __shfl_xor_sync(0xffffffffU, word, distance);
  __shared__ u32 board[block_threads];
  __syncthreads();  // The last exchange may still be reading.
  board[threadIdx.x] = word;
  __syncthreads();
  return board[threadIdx.x ^ distance];
}

/// Gives each lane the totals of all the lanes of its item. The whole block must call it.
template <class Totals>
void merge_lanes(const Launch& launch, Totals& totals) {
  constexpr int count = (sizeof(Totals) + sizeof(u32) - 1) / sizeof(u32);
#pragma unroll 1
  for (int bit = 0; bit < launch.lane_bits; ++bit) {
    u32 words[count] = {};
    memcpy(words, &totals, sizeof totals);
#pragma unroll
    for (int i = 0; i < count; ++i) words[i] = exchange(words[i], 1 << (launch.spacing_bits + bit));
    Totals other;
    memcpy(&other, words, sizeof other);
    totals.merge(other);
  }
}

}  // namespace porcini::cuda
