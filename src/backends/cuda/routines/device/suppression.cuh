#pragma once

// The buffers are the boxes, the threshold, and whether each is kept; then a bit for each box that
// has been suppressed, and for each box whose turn it is, a bit for each that it would suppress.

#include "backends/cuda/routines/device/threads.cuh"

namespace porcini::cuda {

struct Box {
  f32 x0, y0, x1, y1;

  static Box number(long i, const Buffers& buffers, long count) {
    const f32* const first = buffer<f32>(buffers, 0) + minimum(i, count - 1);
    return {read<f32>(first), read<f32>(first + count), read<f32>(first + 2 * count),
            read<f32>(first + 3 * count)};
  }

  f32 area() const { return (x1 - x0) * (y1 - y0); }

  f32 overlap(const Box& other) const {
    const f32 shared = maximum(minimum(x1, other.x1) - maximum(x0, other.x0), 0.F) *
                       maximum(minimum(y1, other.y1) - maximum(y0, other.y0), 0.F);
    return shared / (area() + other.area() - shared);
  }
};

/// A thread has one box whose turn it is, and a block has one word of the boxes from `first` on.
inline void compare_boxes(const Buffers& buffers, const Suppression& plan) {
  constexpr int bits = Suppression::word_bits;
  __shared__ Box others[bits];
  long block = blockIdx.x;
  const long word = plan.first / bits + peel(block, plan.words - plan.first / bits);
  const long own = plan.first + block * block_threads + threadIdx.x;
  if (threadIdx.x < bits) {
    others[threadIdx.x] = Box::number(word * bits + threadIdx.x, buffers, plan.boxes);
  }
  __syncthreads();
  if (own >= plan.last || word < own / bits) return;

  const Box box = Box::number(own, buffers, plan.boxes);
  const f32 threshold = read<f32>(buffers.at[1]);
  u32 suppressed = 0;
  for (int i = 0; i < bits; ++i) {
    suppressed |= u32(word * bits + i > own && box.overlap(others[i]) > threshold) << i;
  }
  write(buffer<u32>(buffers, 4) + (own - plan.first) * plan.words + word, suppressed);
}

/// One block takes the boxes a word at a time. Every thread settles that word, and then they share
/// the later ones.
inline void settle_boxes(const Buffers& buffers, const Suppression& plan) {
  constexpr int bits = Suppression::word_bits;
  u32* const dropped = buffer<u32>(buffers, 3);
  for (long first = plan.first; first < plan.last; first += bits) {
    const long count = minimum(plan.last - first, long(bits));
    const auto so_far = [&](long word) { return first == 0 ? 0 : read<u32, true>(dropped + word); };
    const auto by_box = [&](int i, long word) {
      const u32* const words = buffer<u32>(buffers, 4) + (first + i - plan.first) * plan.words;
      return i < count ? read<u32>(words + word) : 0;
    };
    u32 own = so_far(first / bits);
#pragma unroll
    for (int i = 0; i < bits; ++i) own |= by_box(i, first / bits) & ((own >> i & 1) - 1);
    if (threadIdx.x < count) {
      write(buffer<boolean>(buffers, 2) + first + threadIdx.x, boolean(~own >> threadIdx.x & 1));
    }
    for (long word = first / bits + 1 + threadIdx.x; word < plan.words; word += block_threads) {
      u32 later = so_far(word);
#pragma unroll
      for (int i = 0; i < bits; ++i) later |= by_box(i, word) & ((own >> i & 1) - 1);
      write(dropped + word, later);
    }
    __syncthreads();
  }
}

}  // namespace porcini::cuda
