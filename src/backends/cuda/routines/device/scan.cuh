#pragma once

// A stretch of a line is summed up as what it does to the running result. `a.then(b)` joins two
// stretches, and `none()` is one without elements.

#include "backends/cuda/routines/device/threads.cuh"

namespace porcini::cuda {

/// Of a fold from folds.cuh.
template <class T, class Fold>
struct Running : Fold {
  static constexpr int inputs = 1;

  static Running none() { return {}; }

  static Running of(const Buffers& buffers, long at, bool /*is_first*/) {
    return {{cast<decltype(Fold::value)>(read<T>(buffer<T>(buffers, 0) + at))}};
  }

  Running then(const Running& next) const {
    Running both = *this;
    both.merge(next);
    return both;
  }
};

/// `value + weight * the result so far`.
template <class T>
struct Recurrence {
  static constexpr int inputs = 2;

  f64 value;
  f64 weight;

  static Recurrence none() { return {0, 1}; }

  static Recurrence of(const Buffers& buffers, long at, bool is_first) {
    return {read<T>(buffer<T>(buffers, 0) + at),
            is_first ? 0 : read<T>(buffer<T>(buffers, 1) + at)};
  }

  Recurrence then(const Recurrence& next) const {
    return {next.value + next.weight * value, next.weight * weight};
  }
};

/// Joins the lanes' stretches, and leaves in `own` those of the lanes before this one.
template <class Stretch>
Stretch join_lanes(int lanes, Stretch& own) {
  Stretch all = own;
  own = Stretch::none();
  for (int distance = 1; distance < lanes; distance *= 2) {
    const Stretch other = swap_with(distance, all);
    const bool is_later = (threadIdx.x & distance) != 0;
    if (is_later) own = other.then(own);
    all = is_later ? other.then(all) : all.then(other);
  }
  return all;
}

/// The lanes of a part are one thread or a whole warp, and loop alike, so none misses a shuffle.
template <class T, class Stretch>
void scan(const Buffers& buffers, const Scanning& plan) {
  long outer = thread_number();
  const long lane = peel(outer, plan.lanes);
  const long column = peel(outer, plan.inner);
  const long part = peel(outer, plan.parts);
  if (outer >= plan.outer) return;

  const auto offset_of = [&](long i) {
    return (outer * plan.length + (plan.reverse ? plan.length - 1 - i : i)) * plan.inner + column;
  };
  const auto total_of = [&](long which) {
    return buffer<Stretch>(buffers, Stretch::inputs + 1) +
           (outer * plan.parts + which) * plan.inner + column;
  };

  Stretch done = Stretch::none();
  for (long first = 0; first < part && !plan.finds_totals; first += plan.lanes) {
    Stretch own = first + lane < part ? read<Stretch>(total_of(first + lane)) : Stretch::none();
    done = done.then(join_lanes(plan.lanes, own));
  }

  const long end = minimum((part + 1) * plan.part_length, plan.length);
  for (long first = part * plan.part_length; first < end; first += plan.lanes * Scanning::run) {
    const long begin = first + lane * Scanning::run;
    Stretch elements[Scanning::run];
    Stretch own = Stretch::none();
#pragma unroll
    for (int i = 0; i < Scanning::run; ++i) {
      elements[i] = begin + i < end ? Stretch::of(buffers, offset_of(begin + i), begin + i == 0)
                                    : Stretch::none();
      own = own.then(elements[i]);
    }
    const Stretch all = join_lanes(plan.lanes, own);
    Stretch running = done.then(own);
#pragma unroll
    for (int i = 0; i < Scanning::run; ++i) {
      running = running.then(elements[i]);
      if (begin + i < end && !plan.finds_totals) {
        write(buffer<T>(buffers, Stretch::inputs) + offset_of(begin + i), cast<T>(running.value));
      }
    }
    done = plan.lanes == 1 ? running : done.then(all);  // One thread rounds as the CPU does.
  }
  if (plan.finds_totals && lane == 0) write(total_of(part), done);
}

}  // namespace porcini::cuda
