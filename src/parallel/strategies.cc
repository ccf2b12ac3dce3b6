#include "parallel/strategies.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/error.h"
#include "primitives/views.h"

namespace porcini::parallel {
namespace {

/// Ways grow as a power of this.
constexpr int most_searched_factors = 6;

// Where MindSpore's strategy is not a tuple for each input.
constexpr std::array<std::string_view, 2> cut_by_result{"OneHot", "Tile"};
constexpr std::array<std::string_view, 1> cut_by_first_input{"DropoutDoMask"};

int64_t most_pieces(const CallRule::Factor& factor, int64_t ranks) {
  return factor.obstacle.empty() ? std::gcd(factor.extent, ranks) : 1;
}

std::string name_of(Value value) {
  const auto* enter = value.node->as<Enter>();
  return enter != nullptr ? "'" + enter->operand + "'" : "the result";
}

std::string name_of(Value value, int64_t axis) {
  return text("dimension ", axis, " of ", name_of(value));
}

/// Pairs the strategy's tuples with what they describe. A number may do without its `()`.
std::pair<Values, Strategy> described(const CallRule& rule) {
  const Origin& call = rule.origin();
  Values values = rule.operands();
  Strategy strategy = *call.strategy;
  const bool by_result = std::ranges::count(cut_by_result, call.name) > 0;
  if (!strategy.empty() && (by_result || std::ranges::count(cut_by_first_input, call.name) > 0)) {
    return {{by_result ? rule.results()[0] : values[0]}, {strategy[0]}};
  }
  if (strategy.size() != values.size()) {
    std::erase_if(values, [](Value value) { return value.rank() == 0; });
    std::erase(strategy, Dims{});
  }
  if (strategy.size() != values.size()) {
    fail(ErrorKind::runtime, "it has ", call.strategy->size(), " tuples; expected ",
         rule.operands().size(), ", one for each input.");
  }
  return {values, strategy};
}

void check_rank(Value value, const Dims& counts) {
  if (rank_of(counts) == value.rank()) return;
  fail(ErrorKind::runtime, "it gives ", counts, " for ", name_of(value),
       "; expected an entry for each dimension of the shape ", value.shape(), '.');
}

[[noreturn]] void refuse(Value value, int64_t axis, int64_t count, const auto&... reason) {
  fail(ErrorKind::runtime, name_of(value, axis), " cannot be cut into ", count,
       " pieces: ", reason..., '.');
}

void check_count(Value value, int64_t axis, int64_t count) {
  if (count < 1) refuse(value, axis, count, "a strategy's entries are 1 or more");
  if (value.shape()[axis] % count != 0) {
    refuse(value, axis, count, "its extent, ", value.shape()[axis], ", is not a multiple of that");
  }
}

void add_ways(const Dims& most, Dims& pieces, int64_t spare_ranks, std::vector<Dims>& ways) {
  if (pieces.size() == most.size()) return ways.push_back(pieces);
  const int64_t limit = std::gcd(most[pieces.size()], spare_ranks);
  for (int64_t count = limit; count >= 1; --count) {
    if (limit % count != 0) continue;
    pieces.push_back(count);
    add_ways(most, pieces, spare_ranks / count, ways);
    pieces.pop_back();
  }
}

}  // namespace

Dims given_pieces(const CallRule& rule, int64_t ranks) {
  const auto [values, strategy] = described(rule);
  Dims pieces(rule.factors().size(), 1);
  std::vector<std::optional<std::pair<Value, int64_t>>> set_by(pieces.size());
  int64_t tiles = 1;
  for (size_t i = 0; i < values.size(); ++i) {
    const Value value = values[i];
    // An operator may be called with a number where its strategy describes a tensor.
    if (value.rank() > 0) check_rank(value, strategy[i]);
    for (int64_t axis = 0; axis < value.rank(); ++axis) {
      const int64_t count = strategy[i][axis];
      const auto no = [&](const auto&... reason) { refuse(value, axis, count, reason...); };
      const int index = rule.factor_of(value, axis);
      const CallRule::Factor& factor = rule.factors()[index];
      if (count > 1 && !factor.obstacle.empty()) no(factor.obstacle);
      check_count(value, axis, count);
      if (factor.extent % count != 0) {
        no("what the operator makes of it stays in blocks only if they divide ", factor.extent);
      }
      if (ranks % count != 0) no("the ", ranks, " devices are not a multiple of that");
      if (const auto& other = set_by[index]; !other) {
        set_by[index] = {value, axis};
        pieces[index] = count;
        tiles *= count;
      } else if (pieces[index] != count) {
        no("it lines up with ", name_of(other->first, other->second), ", which is cut into ",
           pieces[index]);
      }
      if (ranks % tiles != 0) {
        no("that makes ", tiles, " tiles, and the ", ranks, " devices are not a multiple of that");
      }
    }
  }
  return pieces;
}

Sharding given_result(const CallRule& rule, size_t index, Sharding sharding, int64_t ranks) {
  const Value result = rule.results().at(index);
  const Dims& counts = rule.origin().out_strategy->at(index);
  check_rank(result, counts);
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    check_count(result, axis, counts[axis]);
    const int64_t computed = sharding[axis].pieces();
    const Cut copies = copies_of(sharding, ranks);
    if (counts[axis] % computed != 0 || copies.pieces() % (counts[axis] / computed) != 0) {
      refuse(result, axis, counts[axis], "it is computed in ", computed,
             ", and each can be dealt out only among its ", copies.pieces(), " copies");
    }
    sharding[axis] = sharding[axis].then(copies.outermost(counts[axis] / computed));
  }
  return sharding;
}

Dims batch_pieces(const CallRule& rule, int64_t ranks) {
  Dims pieces(rule.factors().size(), 1);
  std::vector<int> firsts;
  for (const Value operand : rule.operands()) {
    if (operand.rank() > 0) firsts.push_back(rule.factor_of(operand, 0));
  }
  if (firsts.empty()) return pieces;
  std::vector<int> kept;
  for (int64_t axis = 0; !rule.results().empty() && axis < rule.results()[0].rank(); ++axis) {
    kept.push_back(rule.factor_of(rule.results()[0], axis));
  }
  const bool is_table = !kept.empty() && std::ranges::count(kept, firsts[0]) == 0 &&
                        std::ranges::count(firsts, kept[0]) > 0;
  const int factor = is_table ? kept[0] : firsts[0];
  pieces[factor] = most_pieces(rule.factors()[factor], ranks);
  return pieces;
}

Dims searched_pieces(const CallRule& rule, int64_t ranks) {
  int64_t spare_ranks = ranks;
  for (const CallRule::Factor& factor : rule.factors()) {
    if (!factor.windowed) spare_ranks /= most_pieces(factor, spare_ranks);
  }
  Dims most;
  int searched = 0;
  for (const CallRule::Factor& factor : rule.factors()) {
    const bool is_tried = searched < most_searched_factors && (!factor.windowed || spare_ranks > 1);
    if (most.emplace_back(is_tried ? most_pieces(factor, ranks) : 1) > 1) ++searched;
  }
  return most;
}

std::vector<Dims> ways_within(const Dims& most, int64_t ranks, bool fully) {
  std::vector<Dims> ways;
  Dims pieces;
  add_ways(most, pieces, ranks, ways);
  const int64_t most_tiles = element_count(ways[0]);
  std::erase_if(ways, [&](const Dims& way) {
    return fully && element_count(way) != most_tiles && element_count(way) != 1;
  });
  return ways;
}

}  // namespace porcini::parallel
