#include "backends/cuda/schedule.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/error.h"

namespace porcini::cuda {
namespace {

/// About as many threads as a large card holds at once.
constexpr int64_t full_card = int64_t{1} << 18;
constexpr int64_t full_grid = full_card / block_threads;
/// A thread that shares an item is worth its merging if it has this many steps.
constexpr int64_t min_steps = 8;
/// A thread of a map repays the loads that it makes once in this many steps.
constexpr int64_t repaying_steps = 32;
/// The hardware's limits on a grid.
constexpr int64_t max_item_blocks = std::numeric_limits<int32_t>::max();
constexpr int64_t max_parts = 65535;
/// A scatter of at most this many steps is quicker in one pass than in three.
constexpr int64_t few_steps = 32;
constexpr int64_t max_claims = int64_t{1} << 28;

/// The work of one launch.
struct Work {
  int64_t items;
  int64_t steps;
  /// How many consecutive items are neighbours in memory. It is 1 where steps are instead.
  int64_t neighbours = 1;
  int64_t unroll = 1;
};

/// How many threads share each item. `lanes` and `spacing` are powers of two.
struct Sharing {
  int64_t lanes = 1;
  int64_t spacing = 1;
  int64_t parts = 1;
};

/// The least `n` for which `1 << n` is at least `count`.
int bits_for(int64_t count) { return static_cast<int>(std::bit_width<uint64_t>(count - 1)); }

int64_t power_of_two(int64_t at_least, int64_t at_most) {
  return int64_t{1} << bits_for(std::min(at_least, at_most));
}

Axis make_axis(int64_t extent) {
  const int shift = bits_for(extent);
  // Only 32-bit indices use the multiplier, so it may be anything for an extent beyond them.
  const uint64_t excess = (uint64_t{1} << shift) - extent;
  return {extent, static_cast<unsigned>((excess << 32) / extent + 1), static_cast<unsigned>(shift)};
}

/// Lays a warp along memory, and then adds lanes and parts until the card is full.
Sharing share(const Work& work) {
  const int64_t turns = ceil_div(work.steps, work.unroll);
  Sharing sharing;
  sharing.spacing = power_of_two(work.neighbours, warp_threads);
  sharing.lanes = power_of_two(turns, warp_threads / sharing.spacing);
  while (sharing.lanes * sharing.spacing < block_threads &&
         work.items < full_card / sharing.lanes && work.steps >= 2 * sharing.lanes * min_steps) {
    sharing.lanes *= 2;
  }
  const int64_t blocks = ceil_div(work.items, block_threads / sharing.lanes);
  sharing.parts =
      std::max<int64_t>(1, std::min(full_grid / blocks, work.steps / (sharing.lanes * min_steps)));
  return sharing;
}

Grid make_grid(Pass pass, const Work& work, const Sharing& sharing) {
  const int64_t blocks = ceil_div(work.items, block_threads / sharing.lanes);
  if (blocks > max_item_blocks) {
    fail(ErrorKind::value, work.items, " results are too many for one GPU kernel");
  }
  return {
      {pass, bits_for(sharing.lanes), bits_for(sharing.spacing), work.items, work.steps, nullptr},
      static_cast<unsigned>(blocks),
      static_cast<unsigned>(sharing.parts)};
}

/// A thread takes several steps only if the card is full even so.
void schedule_map(const Work& work, int64_t steps_each, Schedule& schedule) {
  Sharing sharing{.lanes = block_threads / power_of_two(work.items, block_threads),
                  .spacing = power_of_two(work.items, warp_threads)};
  const int64_t blocks = ceil_div(work.items, block_threads / sharing.lanes);
  const int64_t turns = ceil_div(work.steps, sharing.lanes);
  sharing.parts = std::min(
      max_parts, std::max(ceil_div(turns, steps_each), std::min(turns, full_grid / blocks)));
  schedule.grids = {make_grid(Pass::only, work, sharing)};
}

void schedule_tiles(const Work& work, const Shape& swept, int64_t edge, Schedule& schedule) {
  const int64_t tiles = work.items * ceil_div(swept[0], edge) * ceil_div(swept[1], edge);
  schedule.grids = {make_grid(Pass::only, {tiles, work.steps}, {.lanes = block_threads})};
}

void schedule_reduction(const Work& work, int64_t folds, Schedule& schedule) {
  const Sharing sharing = share(work);
  schedule.grids = {make_grid(sharing.parts == 1 ? Pass::only : Pass::partial, work, sharing)};
  if (sharing.parts == 1) return;
  const Work merging{work.items, sharing.parts};
  schedule.grids.push_back(make_grid(Pass::merge, merging, {.lanes = share(merging).lanes}));
  schedule.scratch_bytes = work.items * sharing.parts * folds * fold_bytes;
}

void schedule_scatter(const Work& work, const Instruction& scatter, Schedule& schedule) {
  const bool is_worth_sharing = work.steps > few_steps && work.items < full_card;
  if (is_worth_sharing && can_add_atomically(scatter)) {
    schedule.grids = {make_grid(Pass::atomic, work, share(work))};
    return;
  }
  const int64_t targets = scatter.indexed.extent;
  const bool in_order = scatter.op != Op::cast || !is_worth_sharing ||
                        targets > max_claims / work.items ||
                        work.steps > std::numeric_limits<uint32_t>::max();
  if (in_order) {
    schedule.grids = {make_grid(Pass::only, work, {})};
    return;
  }
  for (const Pass pass : {Pass::clear, Pass::claim, Pass::write}) {
    schedule.grids.push_back(make_grid(pass, work, share(work)));
  }
  schedule.scratch_bytes = work.items * targets * int64_t{sizeof(uint32_t)};
}

}  // namespace

Schedule make_schedule(const Kernel& kernel, const Structure& structure) {
  const int64_t innermost = rank_of(kernel.domain) - 1;
  Shape packs = kernel.domain;
  packs[innermost] /= structure.width;

  Schedule schedule;
  for (const Dims* axes : {&structure.fixed_axes, &structure.swept_axes}) {
    for (const int64_t axis : *axes) {
      schedule.axes.push_back(make_axis(packs[axis]));
      const int64_t points = axis == innermost ? structure.width : 1;
      for (const Transfer& transfer : structure.transfers) {
        schedule.strides.push_back(transfer.access.strides[axis] * points);
      }
    }
  }

  const Work work{.items = element_count(pick(packs, structure.fixed_axes)),
                  .steps = element_count(pick(packs, structure.swept_axes)),
                  .neighbours = structure.sweeps_innermost ? 1 : packs[innermost],
                  .unroll = structure.unroll};
  if (structure.form == Form::map) {
    schedule_map(work, structure.sweeps_innermost ? work.unroll : repaying_steps, schedule);
  } else if (structure.form == Form::tiles) {
    schedule_tiles(work, pick(packs, structure.swept_axes), structure.edge, schedule);
  } else if (structure.form == Form::reduction) {
    const int64_t reductions = std::ranges::count_if(kernel.instructions, &Instruction::reduces);
    schedule_reduction(work, reductions * structure.results_per_item(), schedule);
  } else {
    const auto scatter =
        std::ranges::find(kernel.instructions, Opcode::scatter, &Instruction::opcode);
    schedule_scatter(work, *scatter, schedule);
  }
  return schedule;
}

}  // namespace porcini::cuda
