#include "backends/cpu/chain.h"

#include <algorithm>
#include <map>

namespace porcini::cpu {
namespace {

/// Shorter rows are better packed into whole vectors, and less work is not worth the start.
constexpr int64_t least_columns = 16;
constexpr int64_t least_points = 256;
constexpr int64_t long_row = 1024;

bool is_held(DType dtype) {
  return dtype == DType::f32 || dtype == DType::boolean || (dtype == DType::f16 && chains_halves());
}

/// The links for `op` with its first operand in the accumulator, and with its second.
std::optional<std::pair<Link::Code, Link::Code>> links_for(Op op, DType operands) {
  using enum Link::Code;
  static const std::map<Op, std::pair<Link::Code, Link::Code>> of_floats{
      {Op::negate, {negate, negate}},
      {Op::absolute, {absolute, absolute}},
      {Op::sqrt, {sqrt, sqrt}},
      {Op::add, {add, add}},
      {Op::subtract, {subtract, subtract_by}},
      {Op::multiply, {multiply, multiply}},
      {Op::divide, {divide, divide_by}},
      {Op::maximum, {maximum, maximum_by}},
      {Op::minimum, {minimum, minimum_by}},
      {Op::less, {less, less_by}},
      {Op::less_equal, {less_equal, less_equal_by}},
      {Op::equal, {equal, equal}},
      {Op::not_equal, {not_equal, not_equal}},
  };
  static const std::map<Op, std::pair<Link::Code, Link::Code>> of_bools{
      {Op::bit_and, {bit_and, bit_and}},
      {Op::bit_or, {bit_or, bit_or}},
      {Op::bit_xor, {bit_xor, bit_xor}},
      {Op::not_equal, {bit_xor, bit_xor}},
  };
  const auto& table = operands == DType::boolean ? of_bools : of_floats;
  const auto found = table.find(op);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

bool can_chain(const Kernel& kernel, const Instruction& instruction, int64_t columns) {
  if (instruction.args.empty() || !is_held(instruction.dtype)) return false;
  const DType operands = kernel.instructions[instruction.args.back()].dtype;
  if (instruction.writes()) {
    const bool is_sum =
        instruction.opcode == Opcode::reduce && instruction.op == Op::add && operands == DType::f32;
    return (is_sum || instruction.opcode == Opcode::store) &&
           instruction.accesses[0].strides[columns] == 1;
  }
  if (instruction.opcode != Opcode::apply || !is_held(operands)) return false;
  if (instruction.op == Op::select || instruction.op == Op::cast) return true;
  return operands == DType::f32 || links_for(instruction.op, operands).has_value();
}

/// A loop of its own is quicker for one operation on long rows, and for casts or bools alone.
bool pays(const Kernel& kernel, const std::vector<Stage>& stages, int64_t columns) {
  int operations = 0;
  bool has_floats = false;
  for (size_t i = 0; i < stages.size(); ++i) {
    const Instruction& each = kernel.instructions[i];
    if (stages[i] != Stage::chained || each.opcode == Opcode::store) continue;
    ++operations;
    has_floats |=
        each.op != Op::cast && kernel.instructions[each.args.back()].dtype != DType::boolean;
  }
  return has_floats &&
         (operations > 1 || (rank_of(kernel.domain) > 1 && kernel.domain[columns] < long_row));
}

class Writer {
 public:
  Writer(const Kernel& kernel, const std::vector<Stage>& stages, int64_t columns, bool streams,
         Chain& out)
      : code_(kernel.instructions),
        stages_(stages),
        columns_(columns),
        streams_(streams),
        out_(out),
        readers_(code_.size()),
        homes_(code_.size()) {
    for (int i = 0; i < std::ssize(code_); ++i) {
      for (const int arg : code_[i].args) readers_[arg].push_back(i);
    }
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (stages[i] != Stage::chained || code_[i].writes()) continue;
      next_ = i;
      compute(code_[i]);
      held_ = i;
      next_ = i + 1;
      deliver(i);
    }
    out_.links.push_back({Link::end});
  }

 private:
  void compute(const Instruction& apply) {
    const std::vector<int>& args = apply.args;
    const DType operands = code_[args.back()].dtype;
    if (apply.op == Op::cast) {
      hold(args[0]);
      if (apply.dtype == DType::f16) emit(Link::round_to_half);
      if (operands == DType::boolean) emit(Link::bool_to_float);
    } else if (apply.op == Op::select) {
      const int chosen = port_of(args[1]);
      const int otherwise = port_of(args[2]);
      hold(args[0]);
      emit(Link::select, chosen, otherwise);
    } else if (const auto links = links_for(apply.op, operands); !links) {
      const int first = dense_port_of(args.front());
      const int second = dense_port_of(args.back());
      keep_if_needed(next_ + 1);
      const MapLoop tuned = find_tuned_map(apply.op, operands, apply.dtype);
      out_.links.push_back(
          {Link::call, first, second,
           tuned != nullptr ? tuned : find_map(apply.op, operands, apply.dtype, 0)});
    } else if (args.size() == 1) {
      hold(args[0]);
      emit(links->first);
    } else {
      const bool is_turned = held_ == args[1] && held_ != args[0];
      const int other = port_of(args[is_turned ? 0 : 1]);
      hold(args[is_turned ? 1 : 0]);
      emit(is_turned ? links->second : links->first, other);
    }
  }

  /// Does the writes of the value that was just computed.
  void deliver(int value) {
    const DType dtype = code_[value].dtype;
    const Link::Code store = dtype == DType::f32
                                 ? Link::store
                                 : (dtype == DType::f16 ? Link::store_half : Link::store_bool);
    bool is_read_after = false;
    for (const int reader : readers_[value]) {
      is_read_after |= stages_[reader] == Stage::after;
      const Instruction& write = code_[reader];
      if (stages_[reader] != Stage::chained || !write.writes()) continue;
      const bool streams = streams_ && store == Link::store && !write.is_in_place;
      const int port = add_port(Chain::Binding::write, reader);
      emit(write.reduces() ? Link::add_to : (streams ? Link::stream : store), port);
      if (out_.links.back().code == Link::store) homes_[value] = port;
    }
    if (is_read_after) emit(store, add_port(Chain::Binding::output, value));
  }

  /// Puts `value` in the accumulator, for an instruction that will replace it there.
  void hold(int value) {
    keep_if_needed(held_ == value ? next_ + 1 : next_);
    if (held_ == value) return;
    const DType dtype = code_[value].dtype;
    if (homes_[value] || dtype == DType::f32) {
      emit(Link::load, port_of(value));
    } else {
      emit(dtype == DType::f16 ? Link::load_half : Link::load_bool,
           add_port(Chain::Binding::input, value));
    }
    held_ = value;
    keep_if_needed(next_ + 1);
  }

  /// Saves the accumulator in a tile, if a computation from `first` on will want it.
  void keep_if_needed(int first) {
    if (!held_ || homes_[*held_]) return;
    const auto wants = [&](int reader) {
      return reader >= first && stages_[reader] == Stage::chained && !code_[reader].writes();
    };
    if (std::ranges::any_of(readers_[*held_], wants)) keep();
  }

  int keep() {
    homes_[*held_] = add_port(Chain::Binding::tile, *held_);
    emit(Link::store, *homes_[*held_]);
    return *homes_[*held_];
  }

  /// A port with `value` as the accumulator would hold it.
  int port_of(int value) {
    if (homes_[value]) return *homes_[value];
    if (stages_[value] == Stage::before && code_[value].dtype == DType::f32) {
      return homes_[value].emplace(add_port(Chain::Binding::input, value));
    }
    if (held_ != value) hold(value);
    return homes_[value] ? *homes_[value] : keep();
  }

  int dense_port_of(int value) {
    const int port = port_of(value);
    const Instruction& source = code_[value];
    const bool is_dense =
        source.opcode == Opcode::load && source.accesses[0].strides[columns_] == 1;
    if (is_dense || out_.ports[port].kind != Chain::Binding::input) return port;
    hold(value);
    return keep();
  }

  int add_port(Chain::Binding::Kind kind, int instruction) {
    out_.ports.push_back({kind, instruction});
    return static_cast<int>(out_.ports.size()) - 1;
  }

  void emit(Link::Code code, int first = 0, int second = 0) {
    out_.links.push_back({code, first, second});
  }

  const std::vector<Instruction>& code_;
  const std::vector<Stage>& stages_;
  int64_t columns_;
  bool streams_;
  Chain& out_;
  std::vector<std::vector<int>> readers_;
  /// The port in which each value can be found.
  std::vector<std::optional<int>> homes_;
  /// The value in the accumulator, and the instruction that is being computed.
  std::optional<int> held_;
  int next_ = 0;
};

}  // namespace

bool is_read_in_place(const Instruction& instruction, int64_t columns) {
  if (instruction.opcode != Opcode::load) return false;
  const int64_t stride = instruction.accesses[0].strides[columns];
  return stride == 1 || (stride == 0 && instruction.dtype == DType::f32);
}

std::vector<Stage> stages_of(const Kernel& kernel, int64_t columns) {
  const std::vector<Instruction>& code = kernel.instructions;
  std::vector<Stage> stages(code.size(), Stage::before);
  const auto is_overlap = [](const Instruction& each) { return is_pattern(each.op); };
  if (kernel.domain[columns] < least_columns || element_count(kernel.domain) < least_points ||
      std::ranges::any_of(code, is_overlap)) {
    return stages;
  }
  // What is the same at every point is computed once, before.
  std::vector<bool> varies(code.size());
  const auto is_moving = [](int64_t stride) { return stride != 0; };
  for (size_t i = 0; i < code.size(); ++i) {
    const Instruction& each = code[i];
    Stage latest = Stage::before;
    varies[i] = !each.accesses.empty() && std::ranges::any_of(each.accesses[0].strides, is_moving);
    for (const int arg : each.args) {
      latest = std::max(latest, stages[arg]);
      varies[i] = varies[i] || varies[arg];
    }
    if (latest != Stage::after && varies[i] && can_chain(kernel, each, columns) &&
        (latest == Stage::chained || !each.writes())) {
      stages[i] = Stage::chained;
    } else if (latest != Stage::before) {
      stages[i] = Stage::after;
    }
  }
  if (!pays(kernel, stages, columns)) std::ranges::fill(stages, Stage::before);
  return stages;
}

Chain::Chain(const Kernel& kernel, const std::vector<Stage>& stages, int64_t columns,
             bool streams) {
  const Writer writer(kernel, stages, columns, streams, *this);
}

}  // namespace porcini::cpu
