// Kernels arrive with one write each. Each gets a level, counted back from the end, as late as its
// readers allow. A reader shares its writer's level if it reads each point just where it was
// written, and is at least one level later otherwise. So the kernels of one level that have one
// domain can merge in any number, and never form a cycle. A routine is a
// group of its own. The work is about linear in the program.

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "primitives/collectives.h"
#include "transforms/program.h"

namespace porcini {
namespace {

const Instruction& write_of(const Kernel& kernel) { return kernel.instructions.back(); }

/// Who writes and reads each slot.
class Traffic {
 public:
  explicit Traffic(const Program& program) : program_(program), slots_(program.slots.size()) {
    for (int step = 0; step < std::ssize(program.steps); ++step) {
      for (const auto [slot, writes] : program.steps[step].uses()) {
        ++(writes ? slots_[slot].writes : slots_[slot].reads);
        if (writes) slots_[slot].writer = step;
      }
    }
  }

  /// The step whose stored register `read` could use instead of memory.
  std::optional<int> source(const Kernel& reader, const Instruction& read) const {
    if (read.opcode != Opcode::load) return std::nullopt;
    const Use& use = slots_[read.accesses[0].slot];
    if (use.writes != 1 || !program_.steps[use.writer].is_kernel()) return std::nullopt;
    const Kernel& writer = program_.steps[use.writer].kernel();
    const bool same_points = write_of(writer).opcode == Opcode::store &&
                             writer.domain == reader.domain &&
                             write_of(writer).accesses == read.accesses;
    return same_points ? std::optional(use.writer) : std::nullopt;
  }

  /// The same for all that `step` loads, if that is one value and its own is read just once.
  std::optional<int> only_source(int step) const {
    const Kernel& kernel = program_.steps[step].kernel();
    const std::vector<Program::Use> uses = program_.steps[step].uses();
    if (uses.size() != 2 || slots_[uses.back().slot].reads != 1) return std::nullopt;
    const auto load = std::ranges::find(kernel.instructions, Opcode::load, &Instruction::opcode);
    return load == kernel.instructions.end() ? std::nullopt : source(kernel, *load);
  }

  /// The routine whose result, as it left it, `read` loads.
  std::optional<int> routine_behind(const Instruction& read) const {
    if (read.opcode != Opcode::load) return std::nullopt;
    const Use& use = slots_[read.accesses[0].slot];
    return use.writes == 1 && !program_.steps[use.writer].is_kernel() ? std::optional(use.writer)
                                                                      : std::nullopt;
  }

  /// Notes that one read of `slot` now uses a register. Returns whether memory is still needed.
  bool bypass(int slot) { return --slots_[slot].reads > 0 || program_.slots[slot].is_output; }

 private:
  struct Use {
    int reads = 0;
    int writes = 0;
    int writer = 0;
  };

  const Program& program_;
  std::vector<Use> slots_;
};

std::vector<int> assign_levels(const Program& program, const Traffic& traffic) {
  std::vector<int> levels(program.steps.size());
  std::vector<int> due(program.slots.size());  // The level by which each slot must be written.
  for (size_t step = program.steps.size(); step-- > 0;) {
    const std::vector<Program::Use> uses = program.steps[step].uses();
    int& level = levels[step];
    for (const auto [slot, writes] : uses) level = std::max(level, writes ? due[slot] : 0);
    if (!program.steps[step].is_kernel()) {
      for (const auto [slot, writes] : uses) due[slot] = std::max(due[slot], level + 1);
      continue;
    }
    const Kernel& kernel = program.steps[step].kernel();
    for (const Instruction& instruction : kernel.instructions) {
      for (const Access& access : instruction.accesses) {
        if (instruction.writes() && !program.slots[access.slot].is_overwritten) continue;
        const int gap = traffic.source(kernel, instruction) ? 0 : 1;
        due[access.slot] = std::max(due[access.slot], level + gap);
      }
    }
  }
  // A reduction gains nothing by waiting: beside its producer it finds the values in registers, and
  // just after a routine it finds them in the cache, and lets their memory go. It takes along a
  // function that only it reads, such as a square.
  for (size_t step = 0; step < levels.size(); ++step) {
    if (!program.steps[step].is_kernel()) continue;
    const Kernel& kernel = program.steps[step].kernel();
    if (!write_of(kernel).reduces() || kernel.instructions.size() != 2) continue;
    if (const auto source = traffic.source(kernel, kernel.instructions[0])) {
      levels[step] = levels[*source] = levels[traffic.only_source(*source).value_or(*source)];
    } else if (const auto routine = traffic.routine_behind(kernel.instructions[0])) {
      levels[step] = levels[*routine] - 1;
    }
  }
  return levels;
}

/// Numbers the steps so that large kernels agree only if more than a number links them. Others
/// would gain nothing by merging: their orders in memory may differ, and the earlier one's inputs
/// would have to wait.
std::vector<size_t> find_families(const Program& program, const std::vector<int>& levels) {
  constexpr int64_t large = 1 << 16;
  const size_t small = program.steps.size();
  std::vector<size_t> parents(small + 1);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](size_t step) {
    while (parents[step] != step) step = parents[step] = parents[parents[step]];
    return step;
  };
  std::map<std::pair<int, int>, size_t> first_users;
  for (size_t step = 0; step < small; ++step) {
    if (!program.steps[step].is_kernel()) continue;
    if (element_count(program.steps[step].kernel().domain) < large) {
      parents[step] = small;
      continue;
    }
    for (const Program::Use use : program.steps[step].uses()) {
      if (program.slots[use.slot].bytes <= size_of(DType::f64)) continue;
      const size_t first = first_users.try_emplace({levels[step], use.slot}, step).first->second;
      parents[root(step)] = root(first);
    }
  }
  for (size_t step = 0; step < small; ++step) parents[step] = root(step);
  return parents;
}

size_t access_count(const std::vector<Instruction>& instructions) {
  size_t count = 0;
  for (const Instruction& instruction : instructions) count += instruction.accesses.size();
  return count;
}

bool same_reduced_axes(const Instruction& a, const Instruction& b) {
  const auto is_reduced = [](int64_t stride) { return stride == 0; };
  return std::ranges::equal(a.accesses[0].strides, b.accesses[0].strides, {}, is_reduced,
                            is_reduced);
}

/// A kernel that is being merged. Its writes wait apart, since a store may yet prove needless.
struct Group {
  int level;
  /// The last of the steps that it stands for.
  size_t last_step;
  Kernel body;
  std::vector<Instruction> writes = {};
  std::vector<std::shared_ptr<const Origin>> origins = {};

  bool admits(const Kernel& kernel, Capabilities capabilities) const {
    const Instruction& write = write_of(kernel);
    const auto conflicts = [&](const Instruction& other) {
      return write.opcode == Opcode::scatter || other.opcode == Opcode::scatter ||
             (write.reduces() && other.reduces() && !capabilities.mixed_reductions &&
              !same_reduced_axes(write, other));
    };
    const size_t accesses =
        access_count(body.instructions) + access_count(writes) + access_count(kernel.instructions);
    const size_t length = body.instructions.size() + writes.size() + kernel.instructions.size();
    return std::ranges::none_of(writes, conflicts) && accesses <= Kernel::max_accesses &&
           length <= Kernel::max_instructions;
  }

  void merge(const Kernel& kernel, Traffic& traffic) {
    std::vector<int> renamed;
    for (Instruction instruction : kernel.instructions) {
      for (int& arg : instruction.args) arg = renamed[arg];
      if (instruction.writes()) {
        writes.push_back(std::move(instruction));
        continue;
      }
      const auto stored = std::ranges::find(writes, instruction.accesses, &Instruction::accesses);
      if (stored == writes.end()) {
        renamed.push_back(body.add(std::move(instruction)));
        continue;
      }
      renamed.push_back(stored->args[0]);
      if (!traffic.bypass(stored->accesses[0].slot)) writes.erase(stored);
    }
  }

  Kernel finish() {
    std::ranges::move(writes, std::back_inserter(body.instructions));
    return std::move(body);
  }
};

struct Ranked {
  Program::Step step;
  size_t rank;
};

/// Gives the first rank to each `AllReduce`, and to the two rounds of kernels that pack its input.
/// So a bucket of gradients leaves as soon as it is full, though the graph has it after them all.
void hasten_sums(std::vector<Ranked>& steps, size_t slot_count) {
  constexpr int packing_rounds = 2;
  std::vector<int> haste(slot_count);
  for (auto each = steps.rbegin(); each != steps.rend(); ++each) {
    if (const auto* call = std::get_if<RoutineCall>(&each->step.work)) {
      if (call->as<AllReduce>() == nullptr) continue;
      each->rank = 0;
      haste[call->inputs[0].slot] = packing_rounds;
      continue;
    }
    const std::vector<Program::Use> uses = each->step.uses();
    int rounds = 0;
    for (const auto [slot, writes] : uses) rounds = std::max(rounds, writes ? haste[slot] : 0);
    if (rounds == 0) continue;
    each->rank = 0;
    for (const auto [slot, writes] : uses) haste[slot] = std::max(haste[slot], rounds - 1);
  }
}

/// The steps, which come in an order that works, with the lowest rank first wherever the slots
/// allow. By levels alone, all that nothing waits for would run last, and keep its inputs till
/// then.
std::vector<Program::Step> by_rank(std::vector<Ranked> steps, size_t slot_count) {
  std::vector<std::optional<size_t>> last_writer(slot_count);
  std::vector<std::vector<size_t>> followers(steps.size());
  std::vector<int> awaited(steps.size());
  using Entry = std::pair<size_t, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const auto [slot, writes] : steps[i].step.uses()) {
      if (last_writer[slot].value_or(i) != i) {
        followers[*last_writer[slot]].push_back(i);
        ++awaited[i];
      }
      if (writes) last_writer[slot] = i;
    }
    if (awaited[i] == 0) ready.emplace(steps[i].rank, i);
  }
  std::vector<Program::Step> ordered;
  while (!ready.empty()) {
    const size_t next = ready.top().second;
    ready.pop();
    ordered.push_back(std::move(steps[next].step));
    for (const size_t i : followers[next]) {
      if (--awaited[i] == 0) ready.emplace(steps[i].rank, i);
    }
  }
  return ordered;
}

}  // namespace

void fuse(Program& program, Capabilities capabilities) {
  if (program.steps.size() < 2) return;
  Traffic traffic(program);
  const std::vector<int> levels = assign_levels(program, traffic);
  const std::vector<size_t> families = find_families(program, levels);

  std::vector<Group> groups;
  std::map<std::tuple<int, size_t, Shape>, size_t> open;
  for (size_t step = 0; step < levels.size(); ++step) {
    if (!program.steps[step].is_kernel()) {
      groups.push_back({levels[step], step, {}});
      continue;
    }
    const Kernel& kernel = program.steps[step].kernel();
    const auto [entry, is_first] = open.try_emplace({levels[step], families[step], kernel.domain});
    if (is_first || !groups[entry->second].admits(kernel, capabilities)) {
      entry->second = groups.size();
      groups.push_back({levels[step], step, {kernel.domain}});
    }
    Group& group = groups[entry->second];
    group.merge(kernel, traffic);
    group.last_step = step;
    std::ranges::copy(program.steps[step].origins, std::back_inserter(group.origins));
  }

  std::ranges::stable_sort(groups, std::greater{}, &Group::level);
  std::vector<Ranked> steps;
  for (Group& group : groups) {
    Program::Step& last = program.steps[group.last_step];
    steps.push_back(
        {last.is_kernel() ? Program::Step{group.finish(), group.origins} : std::move(last),
         group.last_step});
  }
  hasten_sums(steps, program.slots.size());
  program.steps = by_rank(std::move(steps), program.slots.size());
}

}  // namespace porcini
