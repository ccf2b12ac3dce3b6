#include "backends/cuda/structure.h"

#include <algorithm>
#include <cstdlib>

namespace porcini::cuda {
namespace {

/// Below this many points a launch takes as long whatever it does, so all share the plainest code.
constexpr int64_t few_points = 2048;
/// Bounds on unrolled code, for the sake of registers and of the time to compile.
constexpr int64_t max_unrolled_elements = 64;
constexpr int64_t max_unrolled_operations = 512;
constexpr int max_siblings = 4;
/// Half of int32's range, so that a loop may overshoot its count.
constexpr int64_t narrow_limit = int64_t{1} << 30;

void divide_axes(const Kernel& kernel, Structure& structure) {
  const auto leader = std::ranges::find_if(kernel.instructions, [](const Instruction& each) {
    return each.reduces() || each.opcode == Opcode::scatter;
  });
  if (leader != kernel.instructions.end()) {
    structure.form = leader->reduces() ? Form::reduction : Form::scatter;
  }
  for (int64_t axis = 0; axis < rank_of(kernel.domain); ++axis) {
    const bool swept = structure.form == Form::map || leader->accesses[0].strides[axis] == 0;
    (swept ? structure.swept_axes : structure.fixed_axes).push_back(axis);
    structure.sweeps_innermost = swept;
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

/// Enough points to fill a vector of the widest dtype that streams through the kernel. A card needs
/// that much in flight from each thread to reach its memory's bandwidth.
int points_in_flight(const Kernel& kernel, const Structure& structure) {
  if (element_count(kernel.domain) < few_points) return 1;
  int64_t widest = 1;
  int64_t elements = 0;
  for (const Transfer& transfer : structure.transfers) {
    const bool streams = transfer.opcode < Opcode::reduce && transfer.access.strides.back() != 0;
    if (streams) widest = std::max(widest, size_of(transfer.dtype));
    elements += transfer.siblings;
  }
  const int64_t operations = std::ssize(kernel.instructions) + elements * rank_of(kernel.domain);
  int64_t points = vector_bytes / widest;
  while (points > 1 && (points * elements > max_unrolled_elements ||
                        points * operations > max_unrolled_operations)) {
    points /= 2;
  }
  return static_cast<int>(points);
}

/// Makes packs as wide as alignment lets lone operands move in vectors. The other points in flight
/// are spread out instead, so that a warp's accesses are still adjacent.
void choose_packs(const Kernel& kernel, Alignment slots, Structure& structure) {
  const auto suits = [&](int width) {
    return kernel.domain.back() % width == 0 &&
           std::ranges::all_of(structure.transfers, [&](const Transfer& each) {
             return !is_dense(each) || each.siblings > 1 || is_aligned(each, width, slots);
           });
  };
  const int points = points_in_flight(kernel, structure);
  int width = structure.form == Form::scatter ? 1 : points;
  while (!suits(width)) width /= 2;
  structure.width = width;
  structure.unroll = structure.swept_axes.empty() ? 1 : points / width;

  for (Transfer& each : structure.transfers) {
    if (width * each.siblings == 1) continue;
    if (each.access.strides.back() == 0) each.pattern = Pattern::uniform;
    if (is_dense(each) && is_aligned(each, width, slots)) each.pattern = Pattern::vector;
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

Structure choose_structure(const Kernel& kernel, Alignment slots) {
  Structure structure;
  divide_axes(kernel, structure);
  route_accesses(kernel, structure);
  choose_packs(kernel, slots, structure);
  structure.wide = needs_wide_index(kernel, structure);
  return structure;
}

}  // namespace porcini::cuda
