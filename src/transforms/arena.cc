#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <utility>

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

/// A slot takes its memory at the first of its two events, and gives it back at the second.
class Timeline {
 public:
  Timeline(const Program& program, std::vector<int> events)
      : program_(program), events_(std::move(events)), ends_(program.slots.size()) {
    int64_t live = 0;
    int64_t most = 0;
    for (size_t time = 0; time < events_.size(); ++time) {
      const bool begins = std::exchange(ends_[events_[time]], time + 1) == 0;
      live += room(events_[time]) * (begins ? 1 : -1);
      if (live > most) peak_ = time + 1;
      most = std::max(most, live);
    }
  }

  struct Placement {
    std::vector<std::optional<int64_t>> offsets;
    int64_t bytes = 0;
  };

  /// Gaps matter most at the peak. But a second peak may be nearly as high.
  Placement place() const {
    const std::array each{place_from(peak_), place_from(0), place_from(events_.size())};
    return std::ranges::min(each, {}, &Placement::bytes);
  }

 private:
  int64_t room(int slot) const {
    return std::max<int64_t>(ceil_div(program_.slots[slot].bytes, alignment), 1) * alignment;
  }

  /// Packs what lives at `pivot` without gaps, the last to end first, and from there goes
  /// forwards and backwards in time.
  Placement place_from(size_t pivot) const {
    std::vector<int> first;
    for (size_t time = 0; time < pivot; ++time) {
      if (ends_[events_[time]] > pivot) first.push_back(events_[time]);
    }
    std::ranges::stable_sort(first, std::greater{}, [&](int slot) { return ends_[slot]; });
    Placement placement{std::vector<std::optional<int64_t>>(ends_.size())};
    const auto go = [&](Arena& arena, std::span<const int> events) {
      for (const int slot : events) {
        if (const std::optional<int64_t> offset = placement.offsets[slot]) {
          arena.give(*offset, room(slot));
        } else {
          placement.offsets[slot] = arena.take(room(slot));
        }
      }
      placement.bytes = std::max(placement.bytes, arena.size());
    };
    Arena later;
    go(later, first);
    Arena earlier = later;
    go(later, std::span(events_).subspan(pivot));
    go(earlier, std::vector(events_.rend() - static_cast<int64_t>(pivot), events_.rend()));
    return placement;
  }

  const Program& program_;
  std::vector<int> events_;
  /// For each slot, how many events it takes to end its life.
  std::vector<size_t> ends_;
  /// How many events come before the most memory is in use.
  size_t peak_ = 0;
};

}  // namespace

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
  const auto best = Timeline(program, std::move(events)).place();
  for (size_t slot = 0; slot < program.slots.size(); ++slot)
    program.slots[slot].offset = best.offsets[first_holder[slot]];
  program.arena_bytes = best.bytes;
}

}  // namespace porcini
