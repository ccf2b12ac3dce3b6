#include "backends/cpu/steps.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace porcini::cpu {
namespace {

/// Results this large would only push everything else out of the caches.
constexpr int64_t streaming_bytes = 16 << 20;
/// Shorter runs of memory have too few whole cache lines to stream.
constexpr int64_t streaming_run_bytes = 8 * cache_line;

int64_t stored_bytes(const Kernel& kernel) {
  int64_t per_point = 0;
  for (const Instruction& instruction : kernel.instructions) {
    if (instruction.opcode == Opcode::store) per_point += size_of(instruction.dtype);
  }
  return std::min(element_count(kernel.domain), streaming_bytes) * per_point;
}

class Builder {
 public:
  Builder(const Kernel& kernel, const Schedule& schedule, Steps& out)
      : code_(kernel.instructions),
        schedule_(schedule),
        out_(out),
        innermost_(static_cast<int>(schedule.loops.size()) - 1),
        results_(code_.size()) {
    while (innermost_ > 0 && schedule.loops[innermost_].count == 1) --innermost_;
    for (size_t i = 0; i < code_.size(); ++i) {
      for (const int arg : code_[i].args) results_[arg].readers.push_back(static_cast<int>(i));
    }
    for (size_t i = 0; i < code_.size(); ++i) {
      if (!code_[i].writes()) {
        compute(static_cast<int>(i));
      } else if (!results_[i].is_done) {
        write(code_[i]);
      }
      for (const int arg : code_[i].args) {
        if (results_[arg].readers.back() == static_cast<int>(i)) recycle(arg);
      }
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
    /// Of a store: its value was computed in place.
    bool is_done = false;
  };

  void compute(int index) {
    const Instruction& instruction = code_[index];
    Result& result = results_[index];
    for (const int arg : instruction.args) result.depth = std::max(result.depth, results_[arg].depth);
    for (const Access& access : instruction.accesses) {
      result.depth = std::max(result.depth, depth_of(access));
    }
    if (instruction.opcode == Opcode::number) {
      result.single = add_register(0);
      emit(AimAtNumber{*result.single, instruction.number}, -1);
    } else if (instruction.opcode == Opcode::load) {
      load(index);
    } else if (instruction.opcode == Opcode::apply) {
      apply(index);
    } else {
      const int indices = full(instruction.args[0]);
      const int target = target_for(index, false);
      emit(LookUp{find_gather(instruction.dtype), target, indices, cursor(instruction),
                  instruction.indexed},
           result.depth);
    }
  }

  void load(int index) {
    const Instruction& instruction = code_[index];
    Result& result = results_[index];
    const Cursor from = cursor(instruction);
    const bool is_single = from.pitch.row == 0 && from.pitch.column == 0;
    if (is_single || schedule_.is_contiguous(instruction.accesses[0])) {
      const int target = add_register(0);
      (is_single ? result.single : result.full) = target;
      emit(Aim{target, from}, result.depth);
    } else {
      const int target = target_for(index, false);
      emit(Pack{find_copy(instruction.dtype, false), target, from}, result.depth);
    }
  }

  void apply(int index) {
    const Instruction& instruction = code_[index];
    Result& result = results_[index];
    const auto& args = instruction.args;
    const auto is_single = [&](int arg) { return results_[arg].single.has_value(); };

    // The sources from this one on are read as single elements.
    auto singles = args.end();
    if (std::ranges::all_of(args, is_single)) {
      singles = args.begin();
    } else if (is_pattern(instruction.op) && std::all_of(args.begin() + 4, args.end(), is_single)) {
      singles = args.begin() + 4;
    }
    Map map{.loop = nullptr, .target = 0, .sources = {}, .is_single = singles == args.begin()};
    for (auto arg = args.begin(); arg != args.end(); ++arg) {
      map.sources.push_back(arg < singles ? full(*arg) : *results_[*arg].single);
    }

    // A pattern can stream its result by itself, while it computes the next.
    const bool streams = is_pattern(instruction.op) && result.readers.size() == 1;
    if (map.is_single) {
      result.single = map.target = add_register(size_of(instruction.dtype));
    } else {
      map.target = target_for(index, streams);
    }
    const bool in_place = results_[result.readers[0]].is_done;
    map.loop = is_pattern(instruction.op)
                   ? find_overlap(instruction.op, singles != args.end(), streams && in_place && out_.streams)
                   : find_loop(instruction.op, code_[args.back()].dtype, instruction.dtype);
    emit(std::move(map), result.depth);
  }

  static MapLoop find_loop(Op op, DType operands, DType result) {
    if (const MapLoop tuned = find_tuned_map(op, operands, result)) return tuned;
    if (const MapLoop plain = find_map(op, operands, result)) return plain;
    fail(ErrorKind::not_implemented, "the CPU has no ", info(op).name, " of ", operands, '.');
  }

  void write(const Instruction& instruction) {
    const int source = full(instruction.args[0]);
    if (instruction.opcode == Opcode::store) {
      emit(Unpack{find_copy(instruction.dtype, should_stream(instruction)), source, cursor(instruction)},
           innermost_);
    } else if (instruction.opcode == Opcode::scatter) {
      const int indices = full(instruction.args[1]);
      emit(LookUp{find_scatter(instruction.dtype), source, indices, cursor(instruction),
                  instruction.indexed},
           innermost_);
    } else {
      emit(fold(instruction, source), innermost_);
    }
  }

  Fold fold(const Instruction& instruction, int source) const {
    const bool with_positions = instruction.opcode == Opcode::arg_reduce;
    Fold fold{find_fold(instruction.op, instruction.dtype, with_positions),
              source,
              cursor(instruction),
              {},
              {},
              1,
              size_of(instruction.dtype)};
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
    return out_.streams && schedule_.pitch_of(to).column == 1 &&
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
    emit(Repeat{find_copy(code_[index].dtype, false), allocate(index), *result.single}, result.depth);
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
    out_.slots.push_back(access.slot);
    Cursor result{static_cast<int>(out_.slots.size()) - 1, access.offset * size_of(dtype), {}, schedule_.pitch_of(access)};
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

  const std::vector<Instruction>& code_;
  const Schedule& schedule_;
  Steps& out_;
  /// The innermost loop that has more than one iteration.
  int innermost_;
  std::vector<Result> results_;
  std::vector<Spare> spares_;
};

}  // namespace

Steps::Steps(const Kernel& kernel, const Schedule& schedule)
    : streams(stored_bytes(kernel) >= streaming_bytes) {
  const Builder builder(kernel, schedule, *this);
}

}  // namespace porcini::cpu
