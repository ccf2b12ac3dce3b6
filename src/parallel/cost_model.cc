#include "parallel/cost_model.h"

#include <algorithm>
#include <bit>
#include <set>

#include "parallel/redistribution.h"
#include "primitives/products.h"

namespace porcini::parallel {
namespace {

// Round figures for GPUs in one machine. Only their ratios matter.
constexpr double operations_per_second = 5e13;
constexpr double memory_bytes_per_second = 1e12;
constexpr double link_bytes_per_second = 1e11;
constexpr double collective_latency = 1e-5;
/// A halo's size, beside its tile's.
constexpr double halo_share = 0.125;
/// Of a byte that one call needs, beside one that is kept for the whole run.
constexpr double passing_weight = 0.125;

using Seat = Decisions::Seat;
using Table = Decisions::Table;
using Team = Decisions::Team;
using Costs = std::vector<double>;
/// A set of a team's cuts.
using Mask = uint64_t;

double exchange_seconds(double bytes) {
  return bytes > 0 ? collective_latency + bytes / link_bytes_per_second : 0;
}

double bytes_of(Value value) { return static_cast<double>(value.type().bytes()); }

double operations_of(const Node& node) {
  const auto size = [](Value value) { return static_cast<double>(value.size()); };
  if (node.as<MatMul>() != nullptr) {
    return 2 * size(node.result()) * static_cast<double>(node.inputs[0].shape().back());
  }
  const auto* convolution = node.as<Convolution>();
  if (convolution == nullptr) return 0;
  const Values all{node.inputs[0], node.inputs[1], node.result()};
  const Value filter = all[convolution->place_of(Convolution::filter)];
  return 2 * size(all[convolution->place_of(Convolution::output)]) * size(filter) /
         static_cast<double>(std::max<int64_t>(filter.shape()[0], 1));
}

Mask bit(int cut) { return cut >= 0 && cut < 64 ? Mask{1} << cut : 0; }

double pieces_in(Mask mask, const std::vector<Cut>& cuts) {
  int64_t pieces = 1;
  for (; mask != 0; mask &= mask - 1) pieces *= cuts[std::countr_zero(mask)].pieces();
  return static_cast<double>(pieces);
}

/// What the calls of one team cost by themselves.
struct Load {
  struct Meeting {
    Mask tile;
    Mask peers;
    double bytes;
  };

  /// Seconds on one rank, by the cuts that divide them.
  std::map<Mask, double> work;
  std::vector<Meeting> meetings;

  double seconds(const std::vector<Cut>& cuts) const {
    double total = 0;
    for (const auto& [mask, seconds] : work) total += seconds / pieces_in(mask, cuts);
    for (const auto& [tile, peers, bytes] : meetings) {
      total += exchange_seconds(bytes / pieces_in(tile, cuts) * (1 - 1 / pieces_in(peers, cuts)));
    }
    return total;
  }
};

class Estimate {
 public:
  Estimate(const Graph& graph, const Decisions& decisions)
      : decisions_(decisions), uses_(count_uses(graph)), own_(decisions.option_counts().size()) {
    problem_.option_counts = decisions.option_counts();
    for (size_t i = 0; i < own_.size(); ++i) own_[i].resize(problem_.option_counts[i]);
  }

  void add_call(int index) {
    const CallRule& call = decisions_.calls()[index];
    const Seat& seat = decisions_.seat_of(index);
    const auto mask_of = [&](Value value) {
      Mask mask = 0;
      for (int64_t axis = 0; axis < value.rank(); ++axis) {
        if (const int factor = call.factor_of(value, axis); factor >= 0)
          mask |= bit(seat.follows[factor]);
      }
      return mask;
    };
    const auto [entry, is_new] = load_of_.try_emplace(seat.team, loads_.size());
    if (is_new) loads_.emplace_back(seat.team, Load{});
    Load& load = loads_[entry->second].second;

    for (const Node* node : call.nodes()) {
      if (node->inputs.empty() || !is_used(*node, uses_)) continue;
      if (node->as<Enter>() != nullptr) {
        add_move(node->inputs[0], node->result(), decisions_.seat_of(node->result()));
      } else if (as_view(*node) == nullptr) {
        Mask all = 0;
        for (const Values& values : {node->inputs, node->results()}) {
          for (const Value value : values) {
            load.work[mask_of(value)] += bytes_of(value) / memory_bytes_per_second;
            all |= mask_of(value);
          }
        }
        load.work[all] += operations_of(*node) / operations_per_second;
      }
    }
    const auto meet = [&](const CallRule::Meeting& meeting, Value value, double share) {
      Mask peers = 0;
      for (const int factor : meeting.factors) peers |= bit(seat.follows[factor]);
      if (peers == 0 || !is_used(*meeting.node, uses_)) return;
      load.meetings.push_back({mask_of(value), peers, share * bytes_of(value)});
    };
    // A ring all-reduce sends each element twice.
    for (const auto& each : call.reductions()) meet(each, each.node->result(), 2);
    for (const auto& each : call.halos()) meet(each, each.node->inputs[0], halo_share);
  }

  /// Of `source`, to lie as `target` does in `to`.
  void add_move(Value source, Value target, const Seat& to) {
    if (source.rank() == 0) return;
    const Seat from = decisions_.seat_after(source);
    const int u = from.team->decision;
    const int v = to.team->decision;
    const Table& before = decisions_.shardings(source, from);
    const Table& after = decisions_.shardings(target, to);
    if ((u == v && &before == &after) || !moves_.emplace(source.id(), v, &after).second) return;

    const double bytes = bytes_of(source);
    const auto seconds = [&](size_t i, size_t j) {
      return exchange_seconds(bytes * share_received(before[i], after[j]));
    };
    if (u == v || after.size() == 1) {
      for (size_t i = 0; i < before.size(); ++i) own_[u][i] += seconds(i, u == v ? i : 0);
    } else if (before.size() == 1) {
      for (size_t j = 0; j < after.size(); ++j) own_[v][j] += seconds(0, j);
    } else {
      std::shared_ptr<const Costs>& table = tables_[{&before, &after, bytes}];
      if (!table) {
        Costs costs;
        for (size_t i = 0; i < before.size(); ++i) {
          for (size_t j = 0; j < after.size(); ++j) costs.push_back(seconds(i, j));
        }
        table = std::make_shared<const Costs>(std::move(costs));
      }
      if (std::ranges::any_of(*table, [](double cost) { return cost > 0; })) {
        problem_.terms.push_back({{u, v}, table});
      }
    }
  }

  /// Of `source`, to lie as `to` says whatever is decided.
  void add_move(Value source, const Sharding& to) {
    const Seat from = decisions_.seat_after(source);
    const Table& before = decisions_.shardings(source, from);
    for (size_t i = 0; i < before.size(); ++i) {
      own_[from.team->decision][i] +=
          exchange_seconds(bytes_of(source) * share_received(before[i], to));
    }
  }

  Problem finish() {
    for (const auto& [team, load] : loads_) {
      Costs& costs = own_[team->decision];
      for (size_t i = 0; i < costs.size(); ++i) costs[i] += load.seconds((*team->cuts)[i]);
    }
    for (int i = 0; i < std::ssize(own_); ++i) {
      problem_.terms.push_back({{i}, std::make_shared<const Costs>(std::move(own_[i]))});
    }
    return std::move(problem_);
  }

 private:
  const Decisions& decisions_;
  ValueMap<int> uses_;
  Problem problem_;
  /// What depends on one decision alone.
  std::vector<Costs> own_;
  /// In the order of the calls and not of addresses, so that every rank rounds its sums alike.
  std::vector<std::pair<const Team*, Load>> loads_;
  std::map<const Team*, size_t> load_of_;
  /// A value is moved only once for all the readers that want it alike.
  std::set<std::tuple<int, int, const Table*>> moves_;
  std::map<std::tuple<const Table*, const Table*, double>, std::shared_ptr<const Costs>> tables_;
};

}  // namespace

Problem seconds_of(const Graph& graph, const Settings& settings, const Decisions& decisions) {
  Estimate estimate(graph, decisions);
  for (int call = 0; call < std::ssize(decisions.calls()); ++call) estimate.add_call(call);
  const size_t results = graph.outputs.size() - settings.written.size();
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const Value output = graph.outputs[i];
    if (i >= results) {
      const Value parameter = graph.inputs()[settings.written[i - results]];
      estimate.add_move(output, parameter, decisions.seat_of(parameter));
    } else if (const auto sharding = settings.delivery_of(i, output.shape())) {
      estimate.add_move(output, *sharding);
    }
  }
  return estimate.finish();
}

Problem with_memory_price(Problem problem, const Graph& graph, const Decisions& decisions,
                          double price) {
  const auto add = [&](Value value, double weight) {
    const Seat seat = decisions.seat_of(value);
    Costs costs;
    for (const Sharding& sharding : decisions.shardings(value, seat)) {
      costs.push_back(weight * price * bytes_of(value) /
                      static_cast<double>(element_count(pieces_of(sharding))));
    }
    problem.terms.push_back({{seat.team->decision}, std::make_shared<const Costs>(costs)});
  };
  for (const Value input : graph.inputs()) add(input, 1);
  const ValueMap<int> uses = count_uses(graph);
  for (int index = 0; index < std::ssize(decisions.calls()); ++index) {
    const CallRule& call = decisions.calls()[index];
    for (const Value operand : call.operands()) {
      const int source = decisions.call_of(operand.node->inputs[0]);
      const bool is_forward = source >= 0 && !decisions.calls()[source].origin().is_gradient();
      if (call.origin().is_gradient() && is_forward && uses[operand] > 0) add(operand, 1);
    }
    if (!decisions.leads(index)) continue;
    for (const Values* values : {&call.operands(), &call.results()}) {
      for (const Value value : *values) add(value, passing_weight);
    }
  }
  return problem;
}

}  // namespace porcini::parallel
