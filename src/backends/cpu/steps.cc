#include "backends/cpu/steps.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/error.h"

namespace porcini::cpu {
namespace {

/// Shorter runs of memory have too few whole cache lines to stream.
constexpr int64_t streaming_run_bytes = 8 * cache_line;

class Builder {
 public:
  Builder(const Kernel& kernel, const Schedule& schedule, Steps& out)
      : kernel_(kernel),
        code_(kernel.instructions),
        schedule_(schedule),
        out_(out),
        innermost_(static_cast<int>(schedule.loops.size()) - 1),
        results_(code_.size()) {
    while (innermost_ > 0 && schedule.loops[innermost_].count == 1) --innermost_;
    const int count = static_cast<int>(code_.size());
    for (int i = count - 1; i >= 0; --i) {
      if (!is_needed(i) || reads_in_place(code_[i])) continue;
      for (const int& arg : code_[i].args) {
        const bool is_direct =
            &arg == &code_[i].args.back() && direct_indices(kernel, code_[i]) != nullptr;
        const bool is_chained = schedule.stages[i] == Stage::chained;
        if (is_chained && is_read_in_place(code_[arg], column_axis())) continue;
        if (!is_direct) results_[arg].readers.push_back(i);
      }
    }
    for (const Stage stage : {Stage::before, Stage::after}) {
      for (int i = 0; i < count; ++i) {
        if (schedule.stages[i] == stage) add(i);
      }
      if (stage == Stage::before && std::ranges::count(schedule.stages, Stage::chained) > 0)
        add_chain();
    }
  }

 private:
  /// What is known of one instruction's value.
  struct Result {
    std::vector<int> readers;
    int depth = -1;
    /// The register with one element for the whole block, if it is the same throughout.
    std::optional<int> single;
    /// The register with all its elements, once there is one.
    std::optional<int> full;
    /// Scratch memory that others may have once it is dead.
    bool is_recyclable = false;
    /// An earlier step has done its work too.
    bool is_done = false;
  };

  bool is_needed(int index) const {
    return code_[index].writes() || !results_[index].readers.empty();
  }

  int64_t column_axis() const { return schedule_.loops[schedule_.column_loop].axis; }

  bool reads_in_place(const Instruction& instruction) const {
    return instruction.reduces() ? direct_source(kernel_, instruction, column_axis()) != nullptr
                                 : is_pairwise(kernel_, instruction, column_axis());
  }

  void add(int index) {
    const Instruction& instruction = code_[index];
    if (is_needed(index) && !results_[index].is_done)
      instruction.writes() ? write(instruction) : compute(index);
    const auto& stages = schedule_.stages;
    const auto is_later = [&](int reader) {
      return std::pair(stages[reader], reader) > std::pair(stages[index], index);
    };
    for (const int arg : instruction.args) {
      if (std::ranges::none_of(results_[arg].readers, is_later)) recycle(arg);
    }
  }

  void add_chain() {
    Chain chain(kernel_, schedule_.stages, column_axis(), schedule_.streams);
    Run run{find_chain(), std::move(chain.links)};
    for (const auto [kind, index] : chain.ports) {
      const Instruction& instruction = code_[index];
      const int64_t size = size_of(instruction.dtype);
      Run::Home& home = run.homes.emplace_back();
      if (kind == Chain::Binding::tile) continue;
      if (kind == Chain::Binding::write || is_read_in_place(instruction, column_axis())) {
        const Pitch pitch = schedule_.pitch_of(instruction.accesses[0]);
        home = {cursor(instruction), {pitch.row * size, pitch.column * size}};
        if (instruction.reduces()) emit(fold(instruction, true), innermost_);
      } else if (kind == Chain::Binding::output) {
        results_[index].depth = innermost_;
        home = {allocate(index), {0, size}};
      } else if (results_[index].single && instruction.dtype == DType::f32) {
        home = {*results_[index].single};
      } else {
        home = {full(index), {0, size}};
      }
    }
    run.in_bands = suits_bands(run);
    emit(std::move(run), innermost_);
  }

  bool suits_bands(const Run& run) const {
    const int64_t columns = kernel_.domain[column_axis()];
    const auto is_by_row = [](const Run::Home& home) {
      return home.pitch.column == 0 && home.pitch.row != 0;
    };
    return columns <= widest_band && columns % band_unit == 0 &&
           schedule_.block.columns == columns && std::ranges::none_of(run.homes, is_by_row) &&
           std::ranges::count(run.links, Link::call, &Link::code) == 0;
  }

  void compute(int index) {
    const Instruction& instruction = code_[index];
    Result& result = results_[index];
    for (const int arg : instruction.args)
      result.depth = std::max(result.depth, results_[arg].depth);
    for (const Access& access : instruction.accesses) {
      result.depth = std::max(result.depth, depth_of(access));
    }
    if (instruction.opcode == Opcode::number) {
      result.single = add_register(0);
      emit(AimAtNumber{*result.single, instruction.number}, -1);
    } else if (instruction.opcode == Opcode::load) {
      load(index);
    } else if (instruction.opcode == Opcode::position) {
      const int target = target_for(index, false);
      emit(Count{target, cursor(instruction)}, result.depth);
    } else if (instruction.opcode == Opcode::apply) {
      reads_in_place(instruction) ? pair_up(index) : apply(index);
    } else {
      if (const Instruction* load = direct_indices(kernel_, instruction)) {
        result.depth = std::max(result.depth, depth_of(load->accesses[0]));
      }
      auto indices = indices_of(instruction);
      const int target = target_for(index, false);
      emit(LookUp{find_gather(instruction.dtype), target, std::move(indices), cursor(instruction),
                  instruction.indexed},
           result.depth);
    }
  }

  std::variant<int, Cursor> indices_of(const Instruction& lookup) {
    if (const Instruction* load = direct_indices(kernel_, lookup)) return cursor(*load);
    return full(lookup.args.back());
  }

  void load(int index) {
    const Instruction& instruction = code_[index];
    Result& result = results_[index];
    const Pitch pitch = schedule_.pitch_of(instruction.accesses[0]);
    const bool is_single = pitch.row == 0 && pitch.column == 0;
    if (is_single || schedule_.is_contiguous(instruction.accesses[0])) {
      const int target = add_register(0);
      (is_single ? result.single : result.full) = target;
      emit(Aim{target, cursor(instruction)}, result.depth);
    } else if (const std::vector<int> fields = fields_beside(instruction); !fields.empty()) {
      deal(fields, result.depth);
    } else {
      const int target = target_for(index, false);
      emit(Pack{find_copy(instruction.dtype, false), target, cursor(instruction)}, result.depth);
    }
  }

  /// The loads of all the fields of the records that `load` reads one of, in order, if they exist.
  std::vector<int> fields_beside(const Instruction& load) const {
    const Access& access = load.accesses[0];
    const auto [row, fields] = schedule_.pitch_of(access);
    const Block block = schedule_.block;
    const bool rows_abut =
        row == fields * block.columns && schedule_.loops[schedule_.column_loop].count == 1;
    if (fields < 2 || fields > most_fields || (block.rows > 1 && !rows_abut)) return {};
    for (int64_t first = access.offset - fields + 1; first <= access.offset; ++first) {
      std::vector<int> loads;
      for (Instruction field = load; std::ssize(loads) < fields;) {
        field.accesses[0].offset = first + std::ssize(loads);
        const auto found = static_cast<int>(std::ranges::find(code_, field) - code_.begin());
        if (found == std::ssize(code_) || !is_needed(found) || results_[found].full) break;
        loads.push_back(found);
      }
      if (std::ssize(loads) == fields) return loads;
    }
    return {};
  }

  void deal(const std::vector<int>& loads, int depth) {
    const Instruction& first = code_[loads[0]];
    Deal deal{find_deal(first.dtype, std::ssize(loads)), {}, cursor(first)};
    for (const int load : loads) {
      results_[load].depth = depth;
      results_[load].is_done = true;
      deal.targets.push_back(target_for(load, false));
    }
    for (const int load : loads) depth = std::max(depth, results_[load].depth);
    emit(std::move(deal), depth);
  }

  void apply(int index) {
    const Instruction& instruction = code_[index];
    Result& result = results_[index];
    const auto& args = instruction.args;
    unsigned singles = 0;
    for (size_t i = 0; i < args.size(); ++i) singles |= results_[args[i]].single ? 1U << i : 0;
    const bool is_single = std::popcount(singles) == std::ssize(args);
    const bool takes_singles = !is_single && find_loop(instruction, singles) != nullptr;

    Map map{find_loop(instruction, takes_singles ? singles : 0), 0, {}, is_single};
    if (map.loop == nullptr) {
      fail(ErrorKind::not_implemented, "the CPU has no ", info(instruction.op).name, " of ",
           code_[args.back()].dtype, '.');
    }
    for (const int arg : args) {
      const std::optional<int> single = results_[arg].single;
      map.sources.push_back(single && (is_single || takes_singles) ? *single : full(arg));
    }
    map.target = is_single ? add_register(size_of(instruction.dtype)) : target_for(index, false);
    if (is_single) result.single = map.target;
    emit(std::move(map), result.depth);
  }

  MapLoop find_loop(const Instruction& apply, unsigned singles) const {
    const DType operands = code_[apply.args.back()].dtype;
    const MapLoop tuned = is_pattern(apply.op) ? find_overlap(apply.op, false, false)
                                               : find_tuned_map(apply.op, operands, apply.dtype);
    if (tuned != nullptr) return singles == 0 ? tuned : nullptr;
    return find_map(apply.op, operands, apply.dtype, singles);
  }

  /// Long rows it streams by itself, while it computes the next elements.
  void pair_up(int index) {
    Result& result = results_[index];
    result.depth = innermost_;
    const bool can_stream = result.readers.size() == 1 && schedule_.block.rows == 1;
    const int target = target_for(index, can_stream);
    const bool streams = can_stream && schedule_.streams && results_[result.readers[0]].is_done;
    Pairs pairs{find_overlap(code_[index].op, true, streams), target, {}};
    for (const int arg : code_[index].args) pairs.sources.push_back(cursor(code_[arg]));
    if (schedule_.matches) pairs.match = find_match(code_[index].op);
    emit(std::move(pairs), innermost_);
  }

  void write(const Instruction& instruction) {
    if (instruction.reduces()) return emit(fold(instruction), innermost_);
    const int source = full(instruction.args[0]);
    if (instruction.opcode == Opcode::store) {
      emit(Unpack{find_copy(instruction.dtype, should_stream(instruction)), source,
                  cursor(instruction)},
           innermost_);
    } else {
      emit(LookUp{find_scatter(instruction.dtype, instruction.op), source, indices_of(instruction),
                  cursor(instruction), instruction.indexed, true},
           innermost_);
    }
  }

  Fold fold(const Instruction& instruction, bool is_chained = false) {
    const bool with_positions = instruction.opcode == Opcode::arg_reduce;
    const Instruction* const load = direct_source(kernel_, instruction, column_axis());
    const DType source = load != nullptr ? load->dtype : instruction.dtype;
    Fold fold{.loops = (with_positions ? find_best : find_fold)(instruction.op, source),
              .source = {},
              .values = cursor(instruction),
              .positions = {},
              .folded = {},
              .count = 1,
              .element_size = size_of(instruction.dtype)};
    if (load != nullptr) {
      fold.source = cursor(*load);
    } else if (!is_chained) {
      fold.source = full(instruction.args[0]);
    }
    if (with_positions) fold.positions = cursor(instruction.accesses[1], DType::i32);
    for (int i = 0; i < std::ssize(schedule_.loops); ++i) {
      if (fold.values.advance[i] == 0) {
        fold.folded.push_back(i);
      } else {
        fold.count *= schedule_.loops[i].extent;
      }
    }
    return fold;
  }

  bool should_stream(const Instruction& store) const {
    const Access& to = store.accesses[0];
    const Block block = schedule_.block;
    const int64_t run = schedule_.is_contiguous(to) ? block.size() : block.columns;
    return schedule_.streams && !store.is_in_place && schedule_.pitch_of(to).column == 1 &&
           run * size_of(store.dtype) >= streaming_run_bytes;
  }

  /// The register to compute an instruction into: the memory that it is stored to, if it can be.
  int target_for(int index, bool can_stream) {
    Result& result = results_[index];
    for (const int reader : result.readers) {
      const Instruction& store = code_[reader];
      if (store.opcode != Opcode::store || !schedule_.is_contiguous(store.accesses[0]) ||
          (should_stream(store) && !can_stream)) {
        continue;
      }
      results_[reader].is_done = true;
      result.depth = innermost_;
      result.full = add_register(0);
      emit(Aim{*result.full, cursor(store)}, innermost_);
      return *result.full;
    }
    return allocate(index);
  }

  /// A value that outlasts its block has its memory to itself.
  int allocate(int index) {
    Result& result = results_[index];
    const int64_t bytes = schedule_.block.size() * size_of(code_[index].dtype);
    result.is_recyclable = result.depth >= innermost_;
    const auto spare = std::ranges::find(spares_, bytes, &Spare::bytes);
    if (result.is_recyclable && spare != spares_.end()) {
      result.full = spare->index;
      spares_.erase(spare);
    } else {
      result.full = add_register(bytes);
    }
    return *result.full;
  }

  void recycle(int index) {
    Result& result = results_[index];
    if (!std::exchange(result.is_recyclable, false)) return;
    spares_.push_back({*result.full, schedule_.block.size() * size_of(code_[index].dtype)});
  }

  int full(int index) {
    Result& result = results_[index];
    if (result.full) return *result.full;
    if (schedule_.block.size() == 1) return *result.single;
    emit(Repeat{find_copy(code_[index].dtype, false), allocate(index), *result.single},
         result.depth);
    return *result.full;
  }

  int add_register(int64_t bytes) {
    out_.homes.push_back(out_.scratch_bytes);
    out_.scratch_bytes += ceil_div(bytes, cache_line) * cache_line;
    return static_cast<int>(out_.homes.size()) - 1;
  }

  int depth_of(const Access& access) const {
    int depth = innermost_;
    while (depth >= 0 && access.strides[schedule_.loops[depth].axis] == 0) --depth;
    return depth;
  }

  Cursor cursor(const Instruction& instruction) const {
    return cursor(instruction.accesses[0], instruction.dtype);
  }

  Cursor cursor(const Access& access, DType dtype) const {
    const auto slot = std::ranges::find(out_.slots, access.slot) - out_.slots.begin();
    if (slot == std::ssize(out_.slots)) out_.slots.push_back(access.slot);
    Cursor result{
        static_cast<int>(slot), access.offset * size_of(dtype), {}, schedule_.pitch_of(access)};
    for (const Schedule::Loop& loop : schedule_.loops) {
      result.advance.push_back(access.strides[loop.axis] * loop.step * size_of(dtype));
    }
    return result;
  }

  template <class Action>
  void emit(Action action, int depth) {
    out_.steps.push_back({std::move(action), depth});
  }

  struct Spare {
    int index;
    int64_t bytes;
  };

  const Kernel& kernel_;
  const std::vector<Instruction>& code_;
  const Schedule& schedule_;
  Steps& out_;
  /// The innermost loop that has more than one iteration.
  int innermost_;
  std::vector<Result> results_;
  std::vector<Spare> spares_;
};

}  // namespace

Steps::Steps(const Kernel& kernel, const Schedule& schedule) {
  const Builder builder(kernel, schedule, *this);
}

}  // namespace porcini::cpu
