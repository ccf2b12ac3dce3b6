#include "backends/cuda/structure.h"

#include <algorithm>
#include <cstdlib>

namespace porcini::cuda {
namespace {

/// Below this many points a launch takes as long whatever it does, so all share the plainest code.
constexpr int64_t few_points = 2048;
/// Bounds on unrolled code, for the sake of registers and of the time to compile.
constexpr int64_t max_unrolled_elements = 96;
constexpr int64_t max_unrolled_operations = 512;
/// A light kernel has up to this many bytes in flight from each thread, in up to so many packs.
constexpr int64_t bytes_in_flight = 64;
constexpr int max_unroll = 8;
constexpr int small_edge = 32;
constexpr int large_edge = 64;
constexpr int max_siblings = 4;
/// Half of int32's range, so that a loop may overshoot its count.
constexpr int64_t narrow_limit = int64_t{1} << 30;

bool is_small(const Kernel& kernel) { return element_count(kernel.domain) < few_points; }

/// Whether it is a load that is dense along `axis`, and so far from dense along the innermost.
bool crosses(const Transfer& transfer, int64_t axis) {
  const Dims& strides = transfer.access.strides;
  return transfer.opcode == Opcode::load && std::abs(strides[axis]) == 1 &&
         std::abs(strides.back()) > max_siblings;
}

bool is_steady_along(const Transfer& transfer, const Dims& axes) {
  return transfer.opcode == Opcode::load && !axes.empty() &&
         std::ranges::all_of(axes,
                             [&](int64_t axis) { return transfer.access.strides[axis] == 0; });
}

Dims axes_of_a_map(const Kernel& kernel, Structure& structure) {
  const int64_t innermost = rank_of(kernel.domain) - 1;
  if (is_small(kernel)) return first_axes(innermost + 1);
  const Dims outer = first_axes(innermost);
  const auto any_transfer = [&](const auto& test) {
    return std::ranges::any_of(structure.transfers, test);
  };
  for (const int64_t axis : outer) {
    if (std::min(kernel.domain[axis], kernel.domain.back()) >= small_edge / 2 &&
        any_transfer([&](const Transfer& each) { return crosses(each, axis); })) {
      structure.form = Form::tiles;
      return {axis, innermost};
    }
  }
  const bool repeats_a_row = any_transfer([&](const Transfer& each) {
    return is_steady_along(each, outer) && each.access.strides.back() != 0;
  });
  return repeats_a_row ? outer : first_axes(innermost + 1);
}

void divide_axes(const Kernel& kernel, Structure& structure) {
  const auto leader = std::ranges::find_if(kernel.instructions, [](const Instruction& each) {
    return each.reduces() || each.opcode == Opcode::scatter;
  });
  Dims& swept = structure.swept_axes;
  if (leader == kernel.instructions.end()) {
    swept = axes_of_a_map(kernel, structure);
  } else {
    structure.form = leader->reduces() ? Form::reduction : Form::scatter;
    swept = first_axes(rank_of(kernel.domain));
    std::erase_if(swept, [&](int64_t axis) { return leader->accesses[0].strides[axis] != 0; });
  }
  for (int64_t axis = 0; axis < rank_of(kernel.domain); ++axis) {
    structure.sweeps_innermost = std::ranges::count(swept, axis) > 0;
    if (!structure.sweeps_innermost) structure.fixed_axes.push_back(axis);
  }
}

/// The positions of the loads or stores that fill the gaps between the elements of the one at
/// `first`, itself included, in the order of memory. Empty unless all are there, and not yet
/// routed.
std::vector<int> siblings_from(const Kernel& kernel, const std::vector<Route>& routes, int first) {
  const Instruction& leader = kernel.instructions[first];
  if (leader.opcode != Opcode::load && leader.opcode != Opcode::store) return {};
  Access wanted = leader.accesses[0];
  const int64_t count = wanted.strides.back();
  if (count < 2 || count > max_siblings) return {};

  std::vector<int> siblings;
  for (; std::ssize(siblings) < count; ++wanted.offset) {
    const auto found = std::ranges::find_if(kernel.instructions, [&](const Instruction& each) {
      return each.opcode == leader.opcode && each.dtype == leader.dtype &&
             each.accesses[0] == wanted;
    });
    const auto position = static_cast<int>(found - kernel.instructions.begin());
    if (found == kernel.instructions.end() || routes[position].transfer >= 0) return {};
    siblings.push_back(position);
  }
  return siblings;
}

void route_accesses(const Kernel& kernel, Structure& structure) {
  const auto add = [&](const std::vector<int>& siblings) {
    const auto count = static_cast<int>(siblings.size());
    const auto next = static_cast<int>(structure.transfers.size());
    for (int i = 0; i < count; ++i) structure.routes[siblings[i]] = {next, i};
    const Instruction& first = kernel.instructions[siblings[0]];
    DType dtype = first.dtype;
    for (const Access& access : first.accesses) {
      structure.transfers.push_back({dtype, first.opcode, access, first.indexed, count});
      dtype = DType::i32;  // A second access is an arg-reduction's position.
    }
  };
  const auto count = static_cast<int>(kernel.instructions.size());
  structure.routes.resize(count);
  for (int i = 0; i < count; ++i) {
    const std::vector<int> siblings = siblings_from(kernel, structure.routes, i);
    if (!siblings.empty()) add(siblings);
  }
  for (int i = 0; i < count; ++i) {
    if (structure.routes[i].transfer < 0 && !kernel.instructions[i].accesses.empty()) add({i});
  }
}

/// Whether the elements of a pack are adjacent.
bool is_dense(const Transfer& transfer) {
  return transfer.has_pack() && transfer.access.strides.back() == transfer.siblings;
}

bool is_aligned(const Transfer& transfer, int width, Alignment slots) {
  const int64_t elements = transfer.vector_alignment(width) / size_of(transfer.dtype);
  const Dims& strides = transfer.access.strides;
  return (slots == Alignment::vector || elements == 1) && transfer.access.offset % elements == 0 &&
         std::all_of(strides.begin(), strides.end() - 1,
                     [&](int64_t stride) { return stride % elements == 0; });
}

/// Whether code for this many points at once is short enough.
bool can_unroll(const Kernel& kernel, const Structure& structure, int64_t points) {
  int64_t elements = 0;
  for (const Transfer& transfer : structure.transfers) elements += transfer.siblings;
  const int64_t operations = std::ssize(kernel.instructions) + elements * rank_of(kernel.domain);
  return points * elements <= max_unrolled_elements &&
         points * operations <= max_unrolled_operations;
}

bool streams(const Transfer& transfer) {
  return transfer.opcode < Opcode::reduce && !transfer.is_apart &&
         transfer.access.strides.back() != 0;
}

/// Enough points to fill a vector of the widest dtype that streams through the kernel.
int points_in_a_vector(const Kernel& kernel, const Structure& structure) {
  int64_t widest = 1;
  for (const Transfer& transfer : structure.transfers) {
    if (streams(transfer)) widest = std::max(widest, size_of(transfer.dtype));
  }
  int64_t points = vector_bytes / widest;
  while (points > 1 && !can_unroll(kernel, structure, points)) points /= 2;
  return static_cast<int>(points);
}

/// Makes packs as wide as alignment lets lone operands move in vectors. The other points in flight
/// are spread out instead, so that a warp's accesses are still adjacent. A card needs several
/// vectors in flight from each thread to reach its memory's bandwidth.
void choose_packs(const Kernel& kernel, Alignment slots, Structure& structure) {
  for (Transfer& each : structure.transfers)
    each.is_apart = is_steady_along(each, structure.swept_axes);
  const auto suits = [&](int width) {
    return kernel.domain.back() % width == 0 &&
           std::ranges::all_of(structure.transfers, [&](const Transfer& each) {
             return !is_dense(each) || each.siblings > 1 || is_aligned(each, width, slots);
           });
  };
  int points = points_in_a_vector(kernel, structure);
  int width = structure.form == Form::scatter ? 1 : points;
  while (!suits(width)) width /= 2;

  int64_t loaded = 0;
  for (const Transfer& each : structure.transfers) {
    if (streams(each) && each.opcode < Opcode::store) loaded += size_of(each.dtype) * each.siblings;
  }
  // A kernel with more than half the code allowed has arithmetic to do while it waits.
  while (loaded > 0 && 2 * points * loaded <= bytes_in_flight && points < max_unroll * width &&
         can_unroll(kernel, structure, 4 * points)) {
    points *= 2;
  }
  structure.width = width;
  structure.unroll = structure.swept_axes.empty() ? 1 : points / width;
}

/// Loads that find no room in shared memory stay strided.
void choose_tiles(const Kernel& kernel, Structure& structure) {
  int64_t count = 0;
  int64_t widest = 0;
  for (const Transfer& each : structure.transfers) {
    if (crosses(each, structure.swept_axes[0])) widest = std::max(widest, size_of(each.dtype));
  }
  const auto has_room = [&](int64_t loads, int edge) {
    return loads * widest * edge * (edge + 1) <= shared_bytes;
  };
  for (Transfer& each : structure.transfers) {
    each.is_apart = crosses(each, structure.swept_axes[0]) && has_room(++count, small_edge);
  }
  const bool is_large = std::ranges::min(pick(kernel.domain, structure.swept_axes)) > small_edge &&
                        has_room(count, large_edge) &&
                        can_unroll(kernel, structure, large_edge * large_edge / block_threads);
  structure.edge = is_large ? large_edge : small_edge;
  structure.unroll = structure.edge * structure.edge / block_threads;
}

void choose_patterns(Alignment slots, Structure& structure) {
  for (Transfer& each : structure.transfers) {
    if (structure.width * each.siblings == 1) continue;
    if (each.access.strides.back() == 0) each.pattern = Pattern::uniform;
    if (is_dense(each) && is_aligned(each, structure.width, slots)) each.pattern = Pattern::vector;
  }
}

bool needs_wide_index(const Kernel& kernel, const Structure& structure) {
  const auto is_large = [&](const Dims& axes) {
    return element_count(pick(kernel.domain, axes)) > narrow_limit;
  };
  const auto reaches_far = [&](const Transfer& transfer) {
    int64_t reach = 0;
    for (int64_t axis = 0; axis < rank_of(kernel.domain); ++axis) {
      reach += std::abs(transfer.access.strides[axis]) * (kernel.domain[axis] - 1);
    }
    return reach > narrow_limit;
  };
  return is_large(structure.fixed_axes) || is_large(structure.swept_axes) ||
         std::ranges::any_of(structure.transfers, reaches_far);
}

}  // namespace

bool can_add_atomically(const Instruction& scatter) {
  return scatter.op == Op::add && size_of(scatter.dtype) >= 4 &&
         !dtypes::complexes.has(scatter.dtype);
}

Structure choose_structure(const Kernel& kernel, Alignment slots) {
  Structure structure;
  route_accesses(kernel, structure);
  divide_axes(kernel, structure);
  if (structure.form == Form::tiles) {
    choose_tiles(kernel, structure);
  } else if (!is_small(kernel)) {
    choose_packs(kernel, slots, structure);
  }
  choose_patterns(slots, structure);
  structure.wide = needs_wide_index(kernel, structure);
  return structure;
}

}  // namespace porcini::cuda
