#include <algorithm>
#include <bitset>

#include "transforms/program.h"

namespace porcini {
namespace {

using Instructions = std::bitset<Kernel::max_instructions>;

/// Whether the loop of `op` reads each element just once, before it writes the result's.
bool is_plain(Op op) {
  return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::divide ||
         op == Op::maximum || op == Op::minimum || op == Op::negate || op == Op::select;
}

/// Whether nothing reads `load` once the value that `store` writes has been computed.
bool ends_before(const std::vector<Instruction>& code, size_t load, const Instruction& store) {
  const auto value = static_cast<size_t>(store.args[0]);
  if (code[value].opcode != Opcode::apply) return false;
  Instructions ancestors;
  ancestors[value] = true;
  for (size_t i = code.size(); i-- > 0;) {
    for (const size_t arg : code[i].args) {
      if (ancestors[i]) ancestors[arg] = true;
      if (arg == load && (!ancestors[i] || (i == value && !is_plain(code[i].op)))) return false;
    }
  }
  return ancestors[load];
}

class Planner {
 public:
  Planner(Program& program, const std::vector<bool>& expiring)
      : program_(program), expiring_(expiring), slots_(program.slots.size()) {
    for (size_t step = 0; step < program.steps.size(); ++step) {
      for (const auto [slot, writes] : program.steps[step].uses()) {
        Life& life = slots_[slot];
        if (!life.first && slot >= program.input_count) program.steps[step].acquire.push_back(slot);
        life.uses_at_last = life.first && life.last == step ? life.uses_at_last + 1 : 1;
        life.first = life.first.value_or(step);
        life.last = step;
        life.writes += writes ? 1 : 0;
      }
    }
    for (int slot = program.input_count; slot < std::ssize(slots_); ++slot) {
      if (slots_[slot].first && !program.slots[slot].is_output)
        program.steps[slots_[slot].last].release.push_back(slot);
    }
  }

  void hand_over() {
    for (size_t step = 0; step < program_.steps.size(); ++step) {
      if (Kernel* kernel = std::get_if<Kernel>(&program_.steps[step].work))
        hand_over(step, *kernel);
    }
  }

  // No routine may follow, since it could fail. And all the memory that later steps need is taken
  // at once, so the point is where that costs the least beside what the inputs save.
  void choose_commit() {
    int64_t saved = 0;
    int64_t most = 0;
    program_.commit = program_.steps.size();
    for (size_t step = program_.steps.size(); step-- > 0 && program_.steps[step].is_kernel();) {
      for (const int slot : program_.steps[step].acquire) {
        const Program::Slot& late = program_.slots[slot];
        saved -= late.is_output || late.offset ? 0 : late.bytes;
      }
      for (const auto [from, to] : program_.steps[step].handovers)
        saved += is_input(from) ? program_.slots[from].bytes : 0;
      if (saved > most) program_.commit = step;
      most = std::max(most, saved);
    }
  }

 private:
  struct Life {
    std::optional<size_t> first;
    size_t last = 0;
    int uses_at_last = 0;
    int writes = 0;
  };

  bool is_input(int slot) const { return slot < program_.input_count; }

  bool dies_at(size_t step, int slot) const {
    return slots_[slot].last == step && slots_[slot].uses_at_last == 1 &&
           !program_.slots[slot].is_output &&
           (!is_input(slot) || (slot < std::ssize(expiring_) && expiring_[slot]));
  }

  // Inputs are tried first: a parameter then stays where it is.
  void hand_over(size_t step, Kernel& kernel) {
    std::vector<Instruction>& code = kernel.instructions;
    for (const bool from_input : {true, false}) {
      for (Instruction& store : code) {
        if (store.opcode != Opcode::store || slots_[store.accesses[0].slot].writes != 1) continue;
        const Access& to = store.accesses[0];
        if (is_input(to.slot)) continue;
        for (size_t i = 0; i < code.size() && !store.is_in_place; ++i) {
          if (code[i].opcode != Opcode::load || code[i].dtype != store.dtype) continue;
          const Access& from = code[i].accesses[0];
          if (is_input(from.slot) != from_input || !dies_at(step, from.slot) ||
              from.offset != to.offset || from.strides != to.strides ||
              program_.slots[from.slot].bytes != program_.slots[to.slot].bytes ||
              !ends_before(code, i, store)) {
            continue;
          }
          store.is_in_place = true;
          slots_[from.slot].uses_at_last = 0;
          program_.steps[step].handovers.push_back({from.slot, to.slot});
          std::erase(program_.steps[step].acquire, to.slot);
        }
      }
    }
  }

  Program& program_;
  const std::vector<bool>& expiring_;
  std::vector<Life> slots_;
};

}  // namespace

void plan_memory(Program& program, const std::vector<bool>& expiring, Capabilities capabilities) {
  Planner planner(program, expiring);
  if (capabilities.in_place) planner.hand_over();
  if (capabilities.arena) place_in_arena(program);
  planner.choose_commit();
}

}  // namespace porcini
