#include "backends/cpu/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace porcini::cpu {
namespace {

/// A block's registers should fit the first-level cache.
constexpr int64_t register_bytes = 32 << 10;
/// Of a block that is read in place. The next is fetched meanwhile, so this is how far ahead.
constexpr int64_t memory_block_bytes = 32 << 10;
/// An overlap needs a single register.
constexpr int64_t pairwise_points = 4096;
/// A chain needs few registers or none.
constexpr int64_t chain_points = 4096;
/// Results this large would only push everything else out of the caches.
constexpr int64_t streaming_bytes = 10 << 20;
/// An operand this large does not stay in the second-level cache between passes.
constexpr int64_t far_bytes = 256 << 10;
/// Fewer elements do not fill a vector.
constexpr int64_t short_axis = 16;
/// From this length on, a row alone repays the cost of starting a block.
constexpr int64_t long_row = 256;
/// The rows of a block that some operand crosses: a few cache lines of that operand.
constexpr int64_t crossing_rows = 32;
/// Enough pieces of work for a large machine, and the fewest points worth one.
constexpr int64_t wanted_tasks = 64;
constexpr int64_t task_points = 1 << 15;

template <class Test>
bool any_access(const Kernel& kernel, const Test& test) {
  return std::ranges::any_of(kernel.instructions, [&](const Instruction& instruction) {
    return !instruction.accesses.empty() && test(instruction, instruction.accesses[0].strides);
  });
}

/// Whether several points along `axis` write one element.
bool folds(const Kernel& kernel, int64_t axis) {
  return any_access(kernel, [&](const Instruction& instruction, const Dims& strides) {
    return instruction.writes() && strides[axis] == 0;
  });
}

bool should_stream(const Kernel& kernel) {
  int64_t per_point = 0;
  for (const Instruction& instruction : kernel.instructions) {
    if (instruction.opcode == Opcode::store && !instruction.is_in_place)
      per_point += size_of(instruction.dtype);
  }
  return std::min(element_count(kernel.domain), streaming_bytes) * per_point >= streaming_bytes;
}

int64_t block_points(const Kernel& kernel) {
  int64_t total = 0;
  int64_t widest = 0;
  for (const Instruction& instruction : kernel.instructions) {
    total += size_of(instruction.dtype);
    widest = std::max(widest, size_of(instruction.dtype));
  }
  // A long program reuses its registers. Reads and streamed writes overlap only in short bursts.
  const int64_t budget = should_stream(kernel) ? register_bytes / 2 : register_bytes;
  return static_cast<int64_t>(std::bit_floor<uint64_t>(budget / std::min(total, 8 * widest)));
}

/// The innermost axis, unless a reduction would then work on rows too short for vectors.
int64_t choose_columns(const Kernel& kernel) {
  const int64_t last = rank_of(kernel.domain) - 1;
  if (std::ranges::none_of(kernel.instructions, &Instruction::reduces)) return last;
  for (int64_t axis = last; axis >= 0; --axis) {
    if (kernel.domain[axis] >= short_axis) return axis;
  }
  return last;
}

/// An axis along which some operand is contiguous while it leaps from column to column.
std::optional<int64_t> crossing_axis(const Kernel& kernel, int64_t columns) {
  const int64_t last = rank_of(kernel.domain) - 1;
  if (columns != last) return last;
  for (int64_t axis = last - 1; axis >= 0; --axis) {
    if (any_access(kernel, [&](const Instruction& instruction, const Dims& strides) {
          return !instruction.reduces() && strides[axis] == 1 && std::abs(strides[columns]) > 1;
        })) {
      return axis;
    }
  }
  return std::nullopt;
}

/// Whether some operand is the same in every row, and costly to fetch again for each.
bool rows_share_much(const Kernel& kernel, int64_t rows, int64_t columns) {
  return any_access(kernel, [&](const Instruction& instruction, const Dims& strides) {
    const bool is_far = kernel.domain[columns] * size_of(instruction.dtype) > far_bytes;
    return instruction.opcode == Opcode::load && strides[rows] == 0 && strides[columns] != 0 &&
           (strides[columns] != 1 || is_far);
  });
}

/// Whether the kernel needs no registers, so that its blocks may have any shape.
bool only_reduces_memory(const Kernel& kernel, int64_t columns) {
  const Instruction& last = kernel.instructions.back();
  return last.reduces() && direct_source(kernel, last, columns) != nullptr &&
         std::ranges::count_if(kernel.instructions, &Instruction::writes) == 1;
}

/// About `points` of them, as wide as `least_rows` rows allow, and a multiple of that many rows.
Block wide_block(const Kernel& kernel, int64_t rows, int64_t columns, int64_t points,
                 int64_t least_rows) {
  if (rows < 0) return {1, std::min(kernel.domain[columns], points)};
  const int64_t width = std::min(kernel.domain[columns], points / least_rows);
  return {std::min(kernel.domain[rows], points / width / least_rows * least_rows), width};
}

/// Whether nothing but loads in place and single values comes before a chain.
bool packs_nothing(const Kernel& kernel, const std::vector<Stage>& stages, int64_t columns) {
  return std::ranges::count(stages, Stage::chained) > 0 &&
         !any_access(kernel, [&](const Instruction& instruction, const Dims& strides) {
           return !instruction.reduces() && strides[columns] != 1 &&
                  !is_read_in_place(instruction, columns);
         });
}

Block choose_block(const Kernel& kernel, const std::vector<Stage>& stages, int64_t rows,
                   int64_t columns, bool crosses) {
  if (packs_nothing(kernel, stages, columns)) {
    const int64_t band = kernel.domain[columns] <= widest_band ? chain_vectors : 1;
    return wide_block(kernel, rows, columns, chain_points, band);
  }
  const int64_t rows_to_fold = rows >= 0 && folds(kernel, rows) ? rows_at_once : 1;
  if (only_reduces_memory(kernel, columns)) {
    const int64_t points = memory_block_bytes / size_of(kernel.instructions[0].dtype);
    return wide_block(kernel, rows, columns, points, rows_to_fold);
  }
  if (std::ranges::any_of(kernel.instructions, [&](const Instruction& instruction) {
        return is_pairwise(kernel, instruction, columns);
      })) {
    return wide_block(kernel, rows, columns, pairwise_points, rows_to_fold);
  }
  const int64_t points = block_points(kernel);
  if (rows < 0) return {1, std::min(kernel.domain[columns], points)};
  const int64_t least_rows = crosses ? std::min(kernel.domain[rows], crossing_rows) : 1;
  const int64_t widest = ceil_div(points / least_rows, short_axis) * short_axis;
  const int64_t width = std::min(kernel.domain[columns], widest);
  const bool needs_packing =
      any_access(kernel, [&](const Instruction& instruction, const Dims& strides) {
        return !instruction.reduces() && strides[rows] != strides[columns] * width;
      });
  if (!crosses && width >= long_row && needs_packing) return {1, width};
  return {std::min(kernel.domain[rows], std::max(points / width, least_rows)), width};
}

/// Whether all that it keeps of a matrix of overlaps are arg-maxima, along one axis or each.
bool only_matches(const Kernel& kernel, int64_t columns) {
  const auto& code = kernel.instructions;
  const auto searches = std::ranges::find_if(code, &Instruction::writes);
  if (kernel.domain.size() != 2 || columns != 1 || code.end() - searches > 2) return false;
  const Instruction& overlap = *std::prev(searches);
  const auto is_search = [&](const Instruction& each) {
    if (each.opcode != Opcode::arg_reduce || each.op != Op::maximum) return false;
    const Dims& strides = each.accesses[0].strides;
    return &code[each.args[0]] == &overlap && (strides[1] == 0 || strides == Dims{0, 1});
  };
  const auto is_along_one_axis = [&](int arg) {
    return std::ranges::count(code[arg].accesses[0].strides, 0) == 1;
  };
  return is_pairwise(kernel, overlap, columns) &&
         std::ranges::all_of(overlap.args, is_along_one_axis) &&
         std::all_of(searches, code.end(), is_search);
}

/// The most parts worth having, given that each needs totals of its own.
int64_t most_parts(const Kernel& kernel, int64_t split_axis) {
  int64_t parts = element_count(kernel.domain) / task_points;
  for (const Instruction& instruction : kernel.instructions) {
    if (!instruction.writes() || instruction.accesses[0].strides[split_axis] != 0) continue;
    if (instruction.opcode == Opcode::scatter) return 1;
    int64_t folded = 1;
    for (size_t axis = 0; axis < kernel.domain.size(); ++axis) {
      if (instruction.accesses[0].strides[axis] == 0) folded *= kernel.domain[axis];
    }
    parts = std::min(parts, folded / 32);
  }
  return parts;
}

}  // namespace

const Instruction* direct_source(const Kernel& kernel, const Instruction& reduction,
                                 int64_t columns) {
  const Instruction* source = &kernel.instructions[reduction.args[0]];
  if (reduction.opcode == Opcode::arg_reduce && source->opcode == Opcode::apply &&
      source->op == Op::cast && dtypes::halves.has(kernel.instructions[source->args[0]].dtype)) {
    source = &kernel.instructions[source->args[0]];
  }
  const bool is_direct =
      source->opcode == Opcode::load && source->accesses[0].strides[columns] == 1;
  return is_direct ? source : nullptr;
}

const Instruction* direct_indices(const Kernel& kernel, const Instruction& lookup) {
  if (lookup.opcode != Opcode::gather && lookup.opcode != Opcode::scatter) return nullptr;
  const Instruction& source = kernel.instructions[lookup.args.back()];
  return source.opcode == Opcode::load ? &source : nullptr;
}

bool is_pairwise(const Kernel& kernel, const Instruction& instruction, int64_t columns) {
  if (instruction.opcode != Opcode::apply || !is_pattern(instruction.op)) return false;
  const auto with_stride = [&](int64_t stride) {
    return [&kernel, columns, stride](int arg) {
      const Instruction& source = kernel.instructions[arg];
      return source.opcode == Opcode::load && source.accesses[0].strides[columns] == stride;
    };
  };
  const auto& args = instruction.args;
  const auto second = args.begin() + std::ssize(args) / 2;
  return std::all_of(args.begin(), second, with_stride(1)) &&
         std::all_of(second, args.end(), with_stride(0));
}

Schedule::Schedule(const Kernel& kernel) : streams(should_stream(kernel)) {
  const int64_t columns = choose_columns(kernel);
  const std::optional<int64_t> crossing = crossing_axis(kernel, columns);
  const int64_t rows = crossing.value_or(columns - 1);
  stages = stages_of(kernel, columns);
  matches = only_matches(kernel, columns);
  block = matches ? Block{std::min(kernel.domain[rows], largest_match.rows),
                          std::min(kernel.domain[columns], largest_match.columns)}
                  : choose_block(kernel, stages, rows, columns, crossing.has_value());

  for (int64_t axis = 0; axis < rank_of(kernel.domain); ++axis) {
    const int64_t step = axis == columns ? block.columns : (axis == rows ? block.rows : 1);
    loops.push_back({axis, kernel.domain[axis], step, ceil_div(kernel.domain[axis], step)});
  }
  const auto is_free = [&](const Loop& loop) { return !folds(kernel, loop.axis); };
  const auto loop_of = [&](int64_t axis) { return std::ranges::find(loops, axis, &Loop::axis); };

  // Loops that fold go inside, so that their totals stay in the cache, the longest first, since it
  // is the one to split. Before all else, what the rows share should stay in its register.
  const auto folding = std::stable_partition(loops.begin(), loops.end(), is_free);
  if (folding != loops.end() && folding->count < wanted_tasks) {
    const auto longest = std::ranges::max_element(folding, loops.end(), {}, &Loop::count);
    std::rotate(folding, longest, longest + 1);
  }
  if (rows >= 0 && rows_share_much(kernel, rows, columns)) {
    std::rotate(loop_of(rows), loop_of(rows) + 1, loops.end());
  }

  column_loop = static_cast<int>(loop_of(columns) - loops.begin());
  if (rows >= 0) row_loop = static_cast<int>(loop_of(rows) - loops.begin());
  split_loop = static_cast<int>(std::ranges::find_if_not(loops, is_free) - loops.begin());
  for (int i = 0; i < std::ssize(loops); ++i) {
    (i < split_loop ? groups : blocks_per_group) *= loops[i].count;
  }
  if (split_loop < std::ssize(loops)) {
    const Loop& split = loops[split_loop];
    parts = std::min({wanted_tasks / groups, split.count, most_parts(kernel, split.axis)});
    parts = std::max<int64_t>(parts, 1);
  }
  const Instruction& last = kernel.instructions.back();
  const Instruction* const indices = direct_indices(kernel, last);
  if (indices != nullptr && indices->accesses[0].strides[columns] == 0 &&
      block.columns >= short_axis && groups < wanted_tasks) {
    shared_targets = last.indexed.extent;
  }
}

int64_t Schedule::first_block(int64_t group, int64_t part) const {
  if (parts == 1) return (group + part) * blocks_per_group;
  const int64_t count = loops[split_loop].count;
  return group * blocks_per_group + part * count / parts * (blocks_per_group / count);
}

Pitch Schedule::pitch_of(const Access& access) const {
  return {block.rows == 1 ? 0 : access.strides[loops[row_loop].axis],
          access.strides[loops[column_loop].axis]};
}

bool Schedule::is_contiguous(const Access& access) const {
  const Pitch pitch = pitch_of(access);
  const bool rows_abut = pitch.row == block.columns && loops[column_loop].count == 1;
  return block.size() == 1 || (pitch.column == 1 && (block.rows == 1 || rows_abut));
}

}  // namespace porcini::cpu
