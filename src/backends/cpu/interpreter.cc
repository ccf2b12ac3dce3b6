#include "backends/cpu/interpreter.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "backends/cpu/allocator.h"
#include "backends/cpu/threads.h"

namespace porcini::cpu {
namespace {

/// Points times instructions: about what it costs to wake a thread.
constexpr int64_t work_per_thread = 1 << 16;
/// Coalesced axes have extent 2 or more, and a domain has under 2^63 points.
constexpr size_t most_loops = 63;
/// An instruction has at most a single register and a full one.
constexpr size_t most_registers = size_t{2} * Kernel::max_instructions;

std::byte* thread_scratch(int64_t bytes) {
  if (bytes == 0) return nullptr;
  struct alignas(cache_line) Line {
    std::array<std::byte, cache_line> bytes;
  };
  thread_local std::vector<Line> lines;
  if (std::ssize(lines) < bytes / cache_line) lines.resize(bytes / cache_line);
  return lines[0].bytes.data();
}

/// One thread's walk over a run of blocks.
class Walker {
 public:
  Walker(const Schedule& schedule, const Steps& steps, std::byte* const* slots,
         const Scalar* numbers, std::optional<IndexRange> targets = {})
      : schedule_(schedule), steps_(steps), slots_(slots), numbers_(numbers), targets_(targets) {
    std::byte* const scratch = thread_scratch(steps.scratch_bytes);
    for (size_t i = 0; i < steps.homes.size(); ++i) registers_[i] = scratch + steps.homes[i];
  }

  /// Folds start afresh at `begin`, which starts a group or a part of one.
  void run(int64_t begin, int64_t end) {
    int64_t rest = begin;
    for (size_t i = schedule_.loops.size(); i-- > 0;) {
      index_[i] = rest == 0 ? 0 : rest % schedule_.loops[i].count;
      if (rest != 0) rest /= schedule_.loops[i].count;
    }
    part_start_ = schedule_.parts > 1 ? index_[schedule_.split_loop] : 0;
    block_ = {0, 0};
    for (int moved = -1;; moved = advance()) {
      const Block block{length(schedule_.row_loop), length(schedule_.column_loop)};
      if (block.rows != block_.rows || block.columns != block_.columns) moved = -1;
      block_ = block;
      if (!schedule_.matches || !match()) {
        for (const Step& step : steps_.steps) {
          if (step.depth >= moved) std::visit(*this, step.action);
        }
      }
      if (++begin == end) break;
    }
    if (schedule_.streams) hwy::FlushStream();
  }

  void operator()(const Aim& aim) { registers_[aim.target] = address(aim.at); }

  void operator()(const AimAtNumber& aim) {
    registers_[aim.target] = const_cast<std::byte*>(numbers_[aim.number].data());
  }

  void operator()(const Count& count) {
    auto* out = reinterpret_cast<int64_t*>(registers_[count.target]);
    const int64_t first = byte_offset(count.at) / size_of(DType::i64);
    const Pitch pitch = count.at.pitch;
    const int64_t columns = block_.columns;
    for (int64_t row = 0; row < block_.rows; ++row, out += columns) {
      const int64_t start = first + row * pitch.row;
#pragma omp simd
      for (int64_t i = 0; i < columns; ++i) out[i] = start + i * pitch.column;
    }
  }

  void operator()(const Pack& pack) {
    pack.loop(registers_[pack.target], dense(), address(pack.from), pack.from.pitch, block_);
  }

  void operator()(const Deal& deal) {
    std::array<void*, most_fields> targets;
    for (size_t i = 0; i < deal.targets.size(); ++i) targets[i] = registers_[deal.targets[i]];
    deal.loop(targets.data(), address(deal.from), block_.size());
  }

  void operator()(const Unpack& unpack) {
    unpack.loop(address(unpack.to), unpack.to.pitch, registers_[unpack.source], dense(), block_);
  }

  void operator()(const Repeat& repeat) {
    repeat.loop(registers_[repeat.target], {0, 1}, registers_[repeat.source], {0, 0},
                {1, block_.size()});
  }

  void operator()(const Map& map) {
    std::array<const void*, Map::most_sources> sources;
    for (size_t i = 0; i < map.sources.size(); ++i) sources[i] = registers_[map.sources[i]];
    map.loop(registers_[map.target], sources.data(), map.is_single ? 1 : block_.size());
  }

  void operator()(const Pairs& pairs) {
    std::array<const void*, Map::most_sources> sources;
    for (size_t i = 0; i < sources.size(); ++i) sources[i] = address(pairs.sources[i]);
    for (int64_t row = 0; row < block_.rows; ++row) {
      float* const out = reinterpret_cast<float*>(registers_[pairs.target]) + row * block_.columns;
      pairs.row_loop(out, sources.data(), block_.columns);
      for (size_t i = 0; i < sources.size(); ++i) {
        sources[i] = static_cast<const float*>(sources[i]) + pairs.sources[i].pitch.row;
      }
    }
  }

  void operator()(const LookUp& step) {
    const auto* from = std::get_if<Cursor>(&step.indices);
    const std::byte* indices =
        from != nullptr ? address(*from) : registers_[std::get<int>(step.indices)];
    const IndexRange all{0, step.axis.extent};
    step.loop(registers_[step.values],
              {address(step.table), step.table.pitch, step.axis.stride,
               reinterpret_cast<const int64_t*>(indices), from != nullptr ? from->pitch : dense(),
               step.scatters ? targets_.value_or(all) : all},
              block_);
  }

  void operator()(const Run& run) {
    std::array<Port, most_ports> ports;
    for (size_t i = 0; i < run.homes.size(); ++i) {
      const auto& [place, pitch] = run.homes[i];
      if (const auto* index = std::get_if<int>(&place)) {
        ports[i] = {registers_[*index], {pitch.column * block_.columns, pitch.column}};
      } else {
        ports[i] = {
            std::holds_alternative<Cursor>(place) ? address(std::get<Cursor>(place)) : nullptr,
            pitch};
      }
    }
    run.loop(run.links.data(), ports.data(), run.homes.size(), block_, run.in_bands);
  }

  void operator()(const Fold& fold) {
    Totals totals = totals_of(fold);
    if (std::holds_alternative<std::monostate>(fold.source)) {
      for (int64_t row = 0; totals.is_first && row < block_.rows; ++row, totals.pass(1)) {
        std::fill_n(static_cast<float*>(totals.values) + row * totals.pitch.row, block_.columns, 0);
      }
      return;
    }
    const auto* from = std::get_if<Cursor>(&fold.source);
    fold.loops.fold(totals,
                    from != nullptr
                        ? Source{address(*from), from->pitch.row, to_next_block(*from)}
                        : Source{registers_[std::get<int>(fold.source)], block_.columns, 0},
                    block_);
  }

 private:
  Totals totals_of(const Fold& fold) const {
    Totals totals{address(fold.values), nullptr, fold.values.pitch, true, 0};
    if (fold.positions) totals.positions = reinterpret_cast<int32_t*>(address(*fold.positions));
    for (const int loop : fold.folded) {
      totals.is_first &= index_[loop] == (loop == schedule_.split_loop ? part_start_ : 0);
      totals.position = static_cast<int32_t>(index_[loop] * schedule_.loops[loop].step);
    }
    return totals;
  }

  /// Whether it has done all the steps for this block, in one pass.
  bool match() const {
    const auto& pairs = std::get<Pairs>(steps_.steps[0].action);
    BoxRows boxes;
    for (size_t i = 0; i < boxes.data.size(); ++i) {
      boxes.data[i] = reinterpret_cast<const float*>(address(pairs.sources[i]));
      boxes.row_pitch[i] = pairs.sources[i].pitch.row;
    }
    std::array<Totals, 2> totals;
    const size_t count = steps_.steps.size() - 1;
    for (size_t i = 0; i < count; ++i)
      totals[i] = totals_of(std::get<Fold>(steps_.steps[i + 1].action));
    return pairs.match({totals.data(), count}, boxes, block_);
  }

  /// Goes to the next block, and returns the outermost loop that moved.
  int advance() {
    int loop = static_cast<int>(schedule_.loops.size()) - 1;
    while (++index_[loop] == schedule_.loops[loop].count) index_[loop--] = 0;
    return loop;
  }

  int64_t length(int loop) const {
    if (loop < 0) return 1;
    const Schedule::Loop& along = schedule_.loops[loop];
    return std::min(along.step, along.extent - index_[loop] * along.step);
  }

  Pitch dense() const { return {block_.columns, 1}; }

  int64_t byte_offset(const Cursor& cursor) const {
    int64_t offset = cursor.offset;
    for (size_t i = 0; i < cursor.advance.size(); ++i) offset += index_[i] * cursor.advance[i];
    return offset;
  }

  std::byte* address(const Cursor& cursor) const {
    return slots_[cursor.slot] + byte_offset(cursor);
  }

  int64_t to_next_block(const Cursor& cursor) const {
    int64_t bytes = 0;
    for (size_t i = cursor.advance.size(); i-- > 0;) {
      if (index_[i] + 1 < schedule_.loops[i].count) return bytes + cursor.advance[i];
      bytes -= index_[i] * cursor.advance[i];
    }
    return 0;
  }

  const Schedule& schedule_;
  const Steps& steps_;
  std::byte* const* slots_;
  const Scalar* numbers_;
  /// Those that a scatter is to write, unless it is all.
  std::optional<IndexRange> targets_;
  Block block_;
  int64_t part_start_;
  std::array<int64_t, most_loops> index_;
  std::array<std::byte*, most_registers> registers_;
};

}  // namespace

Interpreter::Interpreter(const Kernel& kernel)
    : schedule_(kernel),
      steps_(kernel, schedule_),
      most_threads_(element_count(kernel.domain) /
                    (work_per_thread / std::ssize(kernel.instructions))) {}

void Interpreter::run(std::byte* const* program_slots, const Scalar* numbers) const {
  std::array<std::byte*, Kernel::max_accesses> addresses;
  for (size_t i = 0; i < steps_.slots.size(); ++i) addresses[i] = program_slots[steps_.slots[i]];
  std::byte* const* slots = addresses.data();
  if (schedule_.parts > 1) return run_in_parts(slots, numbers);
  const auto run_groups = [&](int64_t begin, int64_t end) {
    Walker(schedule_, steps_, slots, numbers)
        .run(schedule_.first_block(begin, 0), schedule_.first_block(end, 0));
  };
  if (most_threads_ <= 1) return run_groups(0, schedule_.groups);
  if (schedule_.shared_targets > 0) {
    return parallel_for(schedule_.shared_targets, most_threads_, [&](int64_t begin, int64_t end) {
      Walker(schedule_, steps_, slots, numbers, IndexRange{begin, end})
          .run(0, schedule_.first_block(schedule_.groups, 0));
    });
  }
  parallel_for(schedule_.groups, most_threads_, run_groups);
}

// Each part sees slots of its own, in which the totals that it would share are new memory. The
// first part uses the real ones, and the others are folded into those in order.
void Interpreter::run_in_parts(std::byte* const* slots, const Scalar* numbers) const {
  const int64_t parts = schedule_.parts;
  std::vector<std::vector<std::byte*>> views(parts, {slots, slots + steps_.slots.size()});
  std::vector<std::shared_ptr<Buffer>> memory;
  const auto separate = [&](const Cursor& totals, int64_t bytes) {
    const int64_t pitch = ceil_div(bytes, cache_line) * cache_line;
    std::byte* const first = memory.emplace_back(allocate((parts - 1) * pitch))->data();
    for (int64_t part = 1; part < parts; ++part)
      views[part][totals.slot] = first + (part - 1) * pitch;
  };
  std::vector<const Fold*> shared;
  for (const Step& step : steps_.steps) {
    const auto* fold = std::get_if<Fold>(&step.action);
    if (fold == nullptr || fold->values.advance[schedule_.split_loop] != 0) continue;
    shared.push_back(fold);
    separate(fold->values, fold->count * fold->element_size);
    if (fold->positions) separate(*fold->positions, fold->count * size_of(DType::i32));
  }

  const auto run_part = [&](int64_t task) {
    const int64_t group = task / parts;
    const int64_t part = task % parts;
    Walker(schedule_, steps_, views[part].data(), numbers)
        .run(schedule_.first_block(group, part), schedule_.first_block(group, part + 1));
  };
  // Matching skips what it can, so its parts are unequal. Others stay with the thread that is
  // likely to have their data.
  std::atomic<int64_t> untaken = 0;
  const int64_t tasks = schedule_.groups * parts;
  parallel_for(tasks, most_threads_, [&](int64_t begin, int64_t end) {
    if (schedule_.matches) {
      for (int64_t task = untaken++; task < tasks; task = untaken++) run_part(task);
    } else {
      for (int64_t task = begin; task < end; ++task) run_part(task);
    }
  });

  for (const Fold* fold : shared) {
    const auto totals_of = [&](int64_t part) {
      std::byte* const positions = fold->positions ? views[part][fold->positions->slot] : nullptr;
      return Totals{
          views[part][fold->values.slot], reinterpret_cast<int32_t*>(positions), {}, false, 0};
    };
    for (int64_t part = 1; part < parts; ++part) {
      fold->loops.merge(totals_of(0), totals_of(part), fold->count);
    }
  }
}

}  // namespace porcini::cpu
