#pragma once

// A merge sort of entries: keys with their positions. No two are equal, so the sort is stable. A
// run keeps only as many as are wanted in the end, which makes it a selection too.
//
// The buffers are the elements, their positions, the runs to write, and the runs to read.

#include "backends/cuda/routines/device/threads.cuh"

namespace porcini::cuda {

/// `Key` is unsigned, and as wide as the elements at least.
template <class Key>
struct Entry {
  Key key;
  Key position;

  /// What fills a run up.
  static Entry last() { return {highest<Key>, highest<Key>}; }

  bool precedes(const Entry& other) const {
    return key != other.key ? key < other.key : position < other.position;
  }
};

template <class Key, class T>
Key key_of(T x) {
  constexpr Key sign = Key(1) << (8 * sizeof(Key) - 1);
  if constexpr (Integer<T>) {
    return Key(x) ^ (is_signed<T> ? sign : 0);
  } else {
    const Key size = same_bits<Key>(absolute(x));
    return is_nan(x) ? highest<Key> : (x < 0 ? sign - size : sign + size);
  }
}

/// Sets the entry at `place` in a run. The runs of all rows are counted together.
template <class Key>
void put(const Buffers& buffers, const Sorting& plan, long run, long place, Entry<Key> entry) {
  if (run >= plan.rows * plan.runs || place >= plan.kept) return;
  const long at = run * plan.kept + place;
  if (plan.runs == 1) return write(buffer<i32>(buffers, 1) + at, i32(entry.position));
  write(buffer<Entry<Key>>(buffers, 2) + at, entry);
}

/// A block sorts a tile's worth of runs, with Batcher's bitonic network.
template <class T, class Key>
void sort_tiles(const Buffers& buffers, const Sorting& plan) {
  __shared__ Entry<Key> entries[Sorting::tile];
  const long first_run = long(blockIdx.x) * (Sorting::tile / plan.span);

  for (int i = threadIdx.x; i < Sorting::tile; i += block_threads) {
    long row = first_run + i / plan.span;
    const long position = peel(row, plan.runs) * plan.span + i % plan.span;
    entries[i] = Entry<Key>::last();
    if (row >= plan.rows || position >= plan.length) continue;
    const auto x = read_wide<1>(buffer<T>(buffers, 0) + row * plan.length + position);
    const Key key = key_of<Key>(x.at[0]);
    entries[i] = {plan.descends ? ~key : key, Key(position)};
  }
  __syncthreads();

  for (int size = 2; size <= plan.span; size *= 2) {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      for (int pair = threadIdx.x; pair < Sorting::tile / 2; pair += block_threads) {
        const int low = 2 * pair - (pair & (distance - 1));
        const int high = low ^ (2 * distance == size ? size - 1 : distance);
        const Entry<Key> a = entries[low];
        const Entry<Key> b = entries[high];
        if (!b.precedes(a)) continue;
        entries[low] = b;
        entries[high] = a;
      }
      __syncthreads();
    }
  }

  for (int i = threadIdx.x; i < Sorting::tile; i += block_threads) {
    put(buffers, plan, first_run + i / plan.span, i % plan.span, entries[i]);
  }
}

/// A thread finds by bisection where its stretch of a run starts in the two that are merged.
template <class Key>
void merge_runs(const Buffers& buffers, const Sorting& plan) {
  long run = thread_number();
  const long first = peel(run, (plan.kept - 1) / Sorting::stretch + 1) * Sorting::stretch;
  long row = run;
  const long left = 2 * peel(row, plan.runs);
  if (row >= plan.rows) return;

  const auto given = [&](long which, long place) {
    if (which == plan.given_runs || place >= plan.given_kept) return Entry<Key>::last();
    return read<Entry<Key>>(buffer<Entry<Key>>(buffers, 3) +
                            (row * plan.given_runs + which) * plan.given_kept + place);
  };
  long from_left = maximum(first - plan.given_kept, 0L);
  for (long most = minimum(first, plan.given_kept); from_left < most;) {
    const long middle = (from_left + most) / 2;
    if (given(left, middle).precedes(given(left + 1, first - 1 - middle))) {
      from_left = middle + 1;
    } else {
      most = middle;
    }
  }

  long from_right = first - from_left;
  Entry<Key> a = given(left, from_left);
  Entry<Key> b = given(left + 1, from_right);
  for (int i = 0; i < Sorting::stretch; ++i) {
    const bool is_left = a.precedes(b);
    put(buffers, plan, run, first + i, is_left ? a : b);
    if (is_left) {
      a = given(left, ++from_left);
    } else {
      b = given(left + 1, ++from_right);
    }
  }
}

}  // namespace porcini::cuda
