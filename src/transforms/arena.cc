#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "primitives/collectives.h"
#include "transforms/program.h"

namespace porcini {
namespace {

/// Enough for any vector load, and for NVIDIA's libraries.
constexpr int64_t alignment = 256;

/// Hands out the smallest gap that fits, and grows when none does.
class Arena {
 public:
  int64_t size() const { return size_; }

  int64_t take(int64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    const auto gap = fit != by_size_.end() ? by_start_.find(fit->second) : ending_at(size_);
    const auto [start, length] = gap != by_start_.end() ? remove(gap) : Gap{size_, 0};
    if (length > bytes) add(start + bytes, length - bytes);
    size_ = std::max(size_, start + bytes);
    return start;
  }

  void give(int64_t start, int64_t bytes) {
    if (const auto next = by_start_.find(start + bytes); next != by_start_.end())
      bytes += remove(next).second;
    const auto previous = ending_at(start);
    const auto [first, length] = previous != by_start_.end() ? remove(previous) : Gap{start, 0};
    add(first, length + bytes);
  }

 private:
  /// Its start and length.
  using Gap = std::pair<int64_t, int64_t>;
  using Gaps = std::map<int64_t, int64_t>;

  Gaps::iterator ending_at(int64_t end) {
    auto gap = by_start_.lower_bound(end);
    const bool abuts = gap != by_start_.begin() && (--gap, gap->first + gap->second == end);
    return abuts ? gap : by_start_.end();
  }

  void add(int64_t start, int64_t length) {
    by_start_.emplace(start, length);
    by_size_.emplace(length, start);
  }

  Gap remove(Gaps::iterator entry) {
    const Gap gap = *entry;
    by_size_.erase({gap.second, gap.first});
    by_start_.erase(entry);
    return gap;
  }

  Gaps by_start_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t size_ = 0;
};

/// For each slot, the first of those that hand its memory on.
std::vector<int> find_first_holders(const Program& program) {
  std::vector<int> first_holder(program.slots.size());
  std::iota(first_holder.begin(), first_holder.end(), 0);
  for (const Program::Step& step : program.steps) {
    for (const auto [from, to] : step.handovers) first_holder[to] = first_holder[from];
  }
  return first_holder;
}

/// The first holders that need buffers of their own, since their memory is in use beyond their
/// steps: by inputs, outputs, or the operands of collectives.
std::vector<bool> find_own(const Program& program, const std::vector<int>& first_holder) {
  std::vector<bool> is_own(program.slots.size());
  for (const Program::Step& step : program.steps) {
    const auto* call = std::get_if<RoutineCall>(&step.work);
    if (call == nullptr || call->as<Collective>() == nullptr) continue;
    for (const Program::Use use : step.uses()) is_own[first_holder[use.slot]] = true;
  }
  for (int slot = 0; slot < std::ssize(is_own); ++slot) {
    if (slot < program.input_count || program.slots[slot].is_output)
      is_own[first_holder[slot]] = true;
  }
  return is_own;
}

struct Placement {
  std::vector<std::optional<int64_t>> offsets;
  int64_t bytes;
};

/// A slot takes its memory at the first of its two `events`, and gives it back at the second.
Placement place(const Program& program, const std::vector<int>& events) {
  std::vector<std::optional<int64_t>> offsets(program.slots.size());
  Arena arena;
  for (const int slot : events) {
    const int64_t room =
        std::max<int64_t>(ceil_div(program.slots[slot].bytes, alignment), 1) * alignment;
    if (const std::optional<int64_t> offset = offsets[slot]) {
      arena.give(*offset, room);
    } else {
      offsets[slot] = arena.take(room);
    }
  }
  return {std::move(offsets), arena.size()};
}

}  // namespace

// The gaps that are left depend on the order, and time serves as well backwards.
void place_in_arena(Program& program) {
  if (program.steps.size() < 2) return;
  const std::vector<int> first_holder = find_first_holders(program);
  const std::vector<bool> is_own = find_own(program, first_holder);
  std::vector<int> events;
  for (const Program::Step& step : program.steps) {
    std::ranges::copy(step.acquire, std::back_inserter(events));
    for (const int slot : step.release) {
      if (std::ranges::count(step.handovers, slot, &Program::Handover::from) == 0)
        events.push_back(first_holder[slot]);
    }
  }
  std::erase_if(events, [&](int slot) { return is_own[slot]; });
  const Placement forwards = place(program, events);
  const Placement backwards = place(program, {events.rbegin(), events.rend()});
  const Placement& best = backwards.bytes < forwards.bytes ? backwards : forwards;
  for (size_t slot = 0; slot < program.slots.size(); ++slot)
    program.slots[slot].offset = best.offsets[first_holder[slot]];
  program.arena_bytes = best.bytes;
}

}  // namespace porcini
