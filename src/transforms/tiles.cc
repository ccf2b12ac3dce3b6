// The steps are taken in order. Each joins the open region if its tiles need only the same tiles of
// that, and a small kernel that cannot is moved before or after it. Anything else ends the region.
// The number of tiles depends on sizes alone, so results do not depend on the machine.

#include "transforms/tiles.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "core/text.h"
#include "transforms/cuts.h"

namespace porcini {
namespace {

/// A few tiles this large fit the second-level cache, and a few of the next size the third.
constexpr int64_t near_bytes = 192 << 10;
constexpr int64_t far_bytes = 8 << 20;
/// What every tile reads or writes whole may cost this much more than half of the rest.
constexpr int64_t slack_bytes = 512 << 10;

int64_t power_of_two_below(int64_t n) { return static_cast<int64_t>(std::bit_floor<uint64_t>(n)); }

/// The sizes that settle the number of tiles, which is a power of two.
struct Sizes {
  int64_t largest = 0;
  int64_t most_tiles = int64_t{1} << 30;

  Sizes with(const Program& program, const Cut& cut) const {
    Sizes both = *this;
    int64_t moving = 0;
    int64_t whole = 1;
    for (const Cut::Share& share : cut.shares) {
      const int64_t bytes = program.slots[share.slot].bytes;
      (share.travel == 0 ? whole : moving) += bytes;
      if (share.is_piecewise) both.largest = std::max(both.largest, bytes);
    }
    both.most_tiles = std::min({most_tiles, cut.extent & -cut.extent,
                                power_of_two_below((moving / 2 + slack_bytes) / whole)});
    return both;
  }

  int64_t tiles() const {
    return std::min(most_tiles, 2 * power_of_two_below(largest / near_bytes));
  }
};

/// What some steps do with a slot.
struct Traffic {
  int uses = 0;
  bool is_written = false;
  bool is_piecewise = true;

  void add(bool writes, bool in_pieces) {
    ++uses;
    is_written |= writes;
    is_piecewise &= in_pieces;
  }
  bool must_precede(bool writes) const { return is_written || (writes && uses > 0); }
};

class Tiler {
 public:
  Tiler(Program& program, const std::vector<bool>& expiring, Capabilities capabilities)
      : program_(program),
        expiring_(expiring),
        capabilities_(capabilities),
        uses_(program.slots.size()) {
    std::vector<Program::Step> steps = std::exchange(program.steps, {});
    for (const Program::Step& step : steps) {
      for (const Program::Use use : step.uses()) ++uses_[use.slot];
    }
    for (size_t i = 0; i < steps.size(); ++i) {
      const bool is_wanted = i + 1 < steps.size() && leads_back(steps[i], steps[i + 1]);
      place(std::move(steps[i]), is_wanted);
    }
    close();
  }

 private:
  struct Member {
    Program::Step step;
    Cut cut;
  };
  struct Region {
    std::vector<Member> members;
    Sizes sizes;
    std::map<int, Traffic> traffic;
    /// The small kernels that wait for its end.
    std::vector<Program::Step> deferred;
    std::map<int, Traffic> deferred_traffic;
  };

  /// Whether `next` reads both what `step` and what the open region write, as the gradient of
  /// weights does with a recomputed activation.
  bool leads_back(const Program::Step& step, const Program::Step& next) {
    const std::vector<Program::Use> uses = next.uses();
    const auto is_open = [&](Program::Use use) { return open_.traffic[use.slot].is_written; };
    return step.is_kernel() && std::ranges::any_of(uses, is_open) &&
           std::ranges::count(uses, step.uses().back().slot, &Program::Use::slot) > 0;
  }

  void place(Program::Step step, bool is_wanted) {
    std::vector<Cut> cuts = cuts_of(program_, step);
    std::erase_if(cuts, [&](const Cut& cut) { return cuts_expiring(cut); });
    if (!open_.members.empty()) {
      const auto fit = std::ranges::find_if(cuts, [&](const Cut& cut) {
        return admits(cut, is_wanted && cut.extent == open_.members.back().cut.extent);
      });
      if (fit != cuts.end()) return join(std::move(step), std::move(*fit));
      if (step.is_kernel() && step.kernel().bytes() < slack_bytes + open_.sizes.largest / 8)
        return move_aside(std::move(step));
      close();
    }
    const auto tiles = [&](const Cut& cut) { return Sizes().with(program_, cut).tiles(); };
    const auto best = std::ranges::max_element(cuts, {}, tiles);
    if (best != cuts.end() && tiles(*best) > 1) return join(std::move(step), std::move(*best));
    program_.steps.push_back(std::move(step));
  }

  /// An update stays a kernel, so that it can write over its parameter.
  bool cuts_expiring(const Cut& cut) const {
    return std::ranges::any_of(cut.shares, [&](const Cut::Share& share) {
      return share.travel != 0 && share.slot < std::ssize(expiring_) && expiring_[share.slot];
    });
  }

  bool admits(const Cut& cut, bool is_connected) {
    for (const Cut::Share& share : cut.shares) {
      const Traffic& traffic = open_.traffic[share.slot];
      const bool keeps_step = traffic.uses > 0 && traffic.is_piecewise && share.is_piecewise;
      if (open_.deferred_traffic[share.slot].must_precede(share.writes) ||
          (traffic.must_precede(share.writes) && !keeps_step)) {
        return false;
      }
      is_connected |= keeps_step;
    }
    const Sizes sizes = open_.sizes.with(program_, cut);
    return is_connected && sizes.tiles() > 1 &&
           (sizes.tiles() >= open_.sizes.tiles() || sizes.largest / sizes.tiles() <= far_bytes);
  }

  void join(Program::Step step, Cut cut) {
    open_.sizes = open_.sizes.with(program_, cut);
    for (const Cut::Share& share : cut.shares)
      open_.traffic[share.slot].add(share.writes, share.is_piecewise);
    open_.members.push_back({std::move(step), std::move(cut)});
  }

  void move_aside(Program::Step step) {
    const std::vector<Program::Use> uses = step.uses();
    const bool waits = std::ranges::any_of(uses, [&](Program::Use use) {
      return open_.traffic[use.slot].must_precede(use.writes) ||
             open_.deferred_traffic[use.slot].must_precede(use.writes);
    });
    if (!waits) return program_.steps.push_back(std::move(step));
    for (const auto [slot, writes] : uses) open_.deferred_traffic[slot].add(writes, false);
    open_.deferred.push_back(std::move(step));
  }

  void close() {
    if (open_.members.size() == 1) program_.steps.push_back(std::move(open_.members[0].step));
    if (open_.members.size() > 1) emit(open_.sizes.tiles());
    std::ranges::move(open_.deferred, std::back_inserter(program_.steps));
    open_ = {};
  }

  /// Whether the slot is needed only a tile at a time.
  bool is_local(int slot) {
    const Traffic& traffic = open_.traffic[slot];
    return traffic.uses == uses_[slot] && traffic.is_written && traffic.is_piecewise &&
           slot >= program_.input_count && !program_.slots[slot].is_output;
  }

  void emit(int64_t count) {
    // A slot of the body is one of the program's, with a travel. Inputs come first, then results.
    enum Kind { input, result, local };
    using Key = std::tuple<Kind, int, int64_t>;
    const auto key_of = [&](const Cut::Share& share) {
      const Kind outer = open_.traffic[share.slot].is_written ? result : input;
      return Key{is_local(share.slot) ? local : outer, share.slot, share.travel};
    };
    std::map<Key, Cut::Share> shares;
    for (const Member& member : open_.members) {
      for (const Cut::Share& share : member.cut.shares) shares.try_emplace(key_of(share), share);
    }

    const auto tiled = std::make_shared<Tiled>();
    tiled->count = count;
    RoutineCall call{tiled, {}, {}};
    std::map<Key, int> body_slots;
    std::vector<Program::Step> folds;
    for (const auto& [key, share] : shares) {
      body_slots[key] = static_cast<int>(tiled->body.slots.size());
      const int64_t bytes = program_.slots[share.slot].bytes;
      tiled->body.slots.push_back({share.is_piecewise ? bytes / count : bytes});
      const Kind kind = std::get<Kind>(key);
      if (kind == local) continue;
      const bool is_partial = kind == result && share.travel == 0;
      const int slot = is_partial ? add_partials(share, count, folds) : share.slot;
      tiled->pitches.push_back(is_partial ? bytes : share.travel / count);
      (kind == input ? call.inputs : call.results)
          .push_back({slot, 0, {DType::u8, {program_.slots[slot].bytes}}, {1}});
    }
    tiled->body.input_count = static_cast<int>(tiled->pitches.size());

    Program::Step whole{std::move(call)};
    for (auto& [step, cut] : open_.members) {
      std::ranges::copy(step.origins, std::back_inserter(whole.origins));
      tiled->all_operations +=
          std::visit([](const auto& work) { return work.operations(); }, step.work);
      std::vector<int> slots;
      for (const Cut::Share& share : cut.shares) slots.push_back(body_slots[key_of(share)]);
      tiled->body.steps.push_back(tile_of(std::move(step), cut, count, slots));
    }
    plan_memory(tiled->body, {}, {.in_place = capabilities_.in_place, .arena = true});
    for (Program::Step& fold : folds) fold.origins = whole.origins;
    program_.steps.push_back(std::move(whole));
    std::ranges::move(folds, std::back_inserter(program_.steps));
  }

  /// A slot for each tile's part of a result, and the kernel that folds them.
  int add_partials(const Cut::Share& share, int64_t count, std::vector<Program::Step>& folds) {
    const int64_t bytes = program_.slots[share.slot].bytes;
    const int64_t size = bytes / size_of(share.dtype);
    const int slot = static_cast<int>(program_.slots.size());
    program_.slots.push_back({count * bytes});
    Kernel kernel{{count, size},
                  {{Opcode::load, share.dtype, Op::cast, {}, {{slot, 0, {size, 1}}}},
                   {Opcode::reduce, share.dtype, share.fold, {0}, {{share.slot, 0, {0, 1}}}}}};
    drop_unit_axes(kernel);
    folds.push_back({std::move(kernel)});
    return slot;
  }

  Program& program_;
  const std::vector<bool>& expiring_;
  Capabilities capabilities_;
  std::vector<int> uses_;
  Region open_;
};

}  // namespace

std::string Tiled::describe() const { return text("in ", count, " tiles {\n", body, '}'); }

void tile(Program& program, const std::vector<bool>& expiring, Capabilities capabilities) {
  if (program.steps.size() < 2 ||
      std::ranges::max(program.slots, {}, &Program::Slot::bytes).bytes < near_bytes)
    return;
  const Tiler tiler(program, expiring, capabilities);
}

}  // namespace porcini
