#pragma once

// The loops of every kernel. They run a generated `Program`, which has:
//   Index                    a signed integer that holds every count and offset
//   fixed_rank, swept_rank   the axes come in that order, each kind outermost first
//   Place                    its kind of `Point`
//   unroll                   how many packs a thread has in flight
//   Apart, fetch_apart()     the loads that are made once for an item, or else across a tile
//   Inputs, fetch()          the other loads of one pack
//   Totals, compute()        the rest of its instructions
//   finish()                 where it reduces, the stores of one item's totals

#include "backends/cuda/device/folds.cuh"
#include "backends/cuda/device/halves.cuh"
#include "backends/cuda/device/memory.cuh"
#include "backends/cuda/device/overlap.cuh"

namespace porcini::cuda {

/// A view of the kernel's parameters, which stay in constant memory.
struct Arguments {
  const Launch& launch;
  const Operand* operands;
  const Number* numbers;
  const Axis* axes;
  /// For each axis, the stride of each operand.
  const long* strides;
};

/// The first point of a pack, and where each operand's element for it is.
template <class Index, int OperandCount>
struct Point {
  Index item;
  Index step;
  Index offsets[OperandCount];
};

inline int quotient(int n, const Axis& axis) {
  return int((__umulhi(u32(n), axis.multiplier) + u32(n)) >> axis.shift);
}
inline long quotient(long n, const Axis& axis) { return long(u64(n) / u64(axis.extent)); }

/// Moves `point` to the row-major position `n` among `Rank` axes, from the axis `First` on.
template <int First, int Rank, class Index, int OperandCount>
void advance(const Arguments& args, Point<Index, OperandCount>& point, Index n) {
#pragma unroll
  for (int axis = First + Rank - 1; axis >= First; --axis) {
    const Index rest = axis == First ? 0 : quotient(n, args.axes[axis]);
    const Index coordinate = n - rest * Index(args.axes[axis].extent);
#pragma unroll
    for (int i = 0; i < OperandCount; ++i) {
      point.offsets[i] += coordinate * Index(args.strides[axis * OperandCount + i]);
    }
    n = rest;
  }
}

/// This thread's item. The last block may have threads beyond the last one.
template <class Index>
Index own_item(const Launch& launch) {
  const int thread = threadIdx.x;
  const int group = thread >> (launch.spacing_bits + launch.lane_bits);
  const int within = thread & ((1 << launch.spacing_bits) - 1);
  return Index(blockIdx.x) * (block_threads >> launch.lane_bits) + (group << launch.spacing_bits) +
         within;
}

inline int own_lane(const Launch& launch) {
  return (threadIdx.x >> launch.spacing_bits) & ((1 << launch.lane_bits) - 1);
}

template <class Program>
typename Program::Place origin_of(const Arguments& args, typename Program::Index item) {
  typename Program::Place origin{item};
  advance<0, Program::fixed_rank>(args, origin, item);
  return origin;
}

/// Takes this thread's steps in order. It fetches several packs before it uses the first, so that
/// their loads overlap.
template <class Program>
void sweep(const Arguments& args, typename Program::Index item, typename Program::Totals& totals) {
  using Index = typename Program::Index;
  const auto origin = origin_of<Program>(args, item);
  const auto apart = Program::fetch_apart(args, origin);
  const Index steps = Index(args.launch.steps);
  const Index pace = Index(gridDim.y) << args.launch.lane_bits;
  const Index start = (Index(blockIdx.y) << args.launch.lane_bits) + own_lane(args.launch);
#pragma unroll 1
  for (Index first = start; first < steps; first += pace * Program::unroll) {
    typename Program::Place points[Program::unroll];
    typename Program::Inputs inputs[Program::unroll];
#pragma unroll
    for (int i = 0; i < Program::unroll; ++i) {
      points[i] = origin;
      points[i].step = first + i * pace;
      if (points[i].step < steps) {
        advance<Program::fixed_rank, Program::swept_rank>(args, points[i], points[i].step);
        inputs[i] = Program::fetch(args, points[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < Program::unroll; ++i) {
      if (points[i].step < steps) Program::compute(args, points[i], apart, inputs[i], totals);
    }
  }
}

/// Runs a program that does not reduce.
template <class Program>
void run_map(const Arguments& args) {
  const auto item = own_item<typename Program::Index>(args.launch);
  typename Program::Totals none;
  if (item < args.launch.items) sweep<Program>(args, item, none);
}

/// Runs a program that transposes. A block reads its tile of the loads that are apart with adjacent
/// threads along the first swept axis, and does the rest with them along the second.
template <class Program, int Edge>
void run_tiles(const Arguments& args) {
  using Index = typename Program::Index;
  constexpr int first = Program::fixed_rank;
  constexpr int pace = block_threads / Edge;
  // The spare column puts a column's elements in different banks.
  __shared__ typename Program::Apart tile[Edge][Edge + 1];

  const Index rows = Index(args.axes[first].extent);
  const Index columns = Index(args.axes[first + 1].extent);
  const u32 down = u32((rows + Edge - 1) / Edge);
  const u32 across = u32((columns + Edge - 1) / Edge);
  const u32 band = blockIdx.x / across;
  const Index top = Index(band % down) * Edge;
  const Index left = Index(blockIdx.x % across) * Edge;
  const auto origin = origin_of<Program>(args, Index(band / down));
  const auto exists = [&](int row, int column) {
    return (top + row < rows) & (left + column < columns);
  };
  const auto place = [&](int row, int column) {
    auto point = origin;
    advance<first, 1>(args, point, top + row);
    advance<first + 1, 1>(args, point, left + column);
    return point;
  };

  const int lane = threadIdx.x % Edge;
  const int start = threadIdx.x / Edge;
  typename Program::Apart crossed[Program::unroll] = {};
  typename Program::Inputs inputs[Program::unroll];
#pragma unroll
  for (int i = 0; i < Program::unroll; ++i) {
    const int line = start + i * pace;
    if (exists(lane, line)) crossed[i] = Program::fetch_apart(args, place(lane, line));
    if (exists(line, lane)) inputs[i] = Program::fetch(args, place(line, lane));
  }
#pragma unroll
  for (int i = 0; i < Program::unroll; ++i) tile[lane][start + i * pace] = crossed[i];
  __syncthreads();
  typename Program::Totals none;
#pragma unroll
  for (int i = 0; i < Program::unroll; ++i) {
    const int line = start + i * pace;
    if (exists(line, lane))
      Program::compute(args, place(line, lane), tile[line][lane], inputs[i], none);
  }
}

template <class Program>
void run_reduction(const Arguments& args) {
  using Totals = typename Program::Totals;
  const Launch& launch = args.launch;
  const auto item = own_item<typename Program::Index>(launch);
  const bool has_item = item < launch.items;
  Totals* partials = static_cast<Totals*>(launch.scratch);

  Totals totals;
  if (has_item && launch.pass == Pass::merge) {
#pragma unroll 1
    for (int part = own_lane(launch); part < launch.steps; part += 1 << launch.lane_bits) {
      totals.merge(read<Totals>(partials + item * launch.steps + part));
    }
  } else if (has_item) {
    sweep<Program>(args, item, totals);
  }
  merge_lanes(launch, totals);

  if (!has_item || own_lane(launch) != 0) return;
  if (launch.pass == Pass::partial) {
    write(partials + item * long(gridDim.y) + blockIdx.y, totals);
  } else {
    Program::finish(args, origin_of<Program>(args, item), totals);
  }
}

}  // namespace porcini::cuda
