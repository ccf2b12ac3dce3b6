#include "parallel/simulation.h"

#include <algorithm>
#include <map>
#include <queue>

#include "core/error.h"
#include "ir/rewrite.h"
#include "parallel/partition.h"
#include "primitives/collectives.h"
#include "primitives/movement.h"
#include "transforms/merge_repeats.h"

namespace porcini::parallel {
namespace {

std::vector<int> ids_of(const Values& values) {
  std::vector<int> ids;
  for (const Value value : values) ids.push_back(value.id());
  return ids;
}

/// The graph of all the ranks. Those that do the same to the same values share the work.
class Common {
 public:
  explicit Common(Graph& graph) : graph_(graph) {}

  Graph& graph() const { return graph_; }

  /// What one rank repeats stays repeated, as it would when it runs.
  Values copy(const Node& node, const Values& inputs) {
    const auto [entry, is_new] =
        copies_.try_emplace({node.first_id, signature(node, ids_of(inputs))});
    if (is_new) entry->second = replicate(graph_, node, inputs);
    return entry->second;
  }

  Value tile(Value whole, const Tile& tile) {
    return once(text(tile.start, tile.shape), {whole},
                [&] { return slice(whole, Window::of(tile)); });
  }

  Value combine(const Collective& collective, const Values& parts) {
    return once(collective.describe(), parts, [&] { return collective.combine(parts); });
  }

 private:
  Value once(std::string work, const Values& inputs, const std::function<Value()>& make) {
    const auto [entry, is_new] = made_.try_emplace({std::move(work), ids_of(inputs)});
    if (is_new) entry->second = make();
    return entry->second;
  }

  Graph& graph_;
  std::map<std::pair<int, std::string>, Values> copies_;
  std::map<std::pair<std::string, std::vector<int>>, Value> made_;
};

/// The parts that are on their way from one rank to another.
class Network {
 public:
  void send(const Collective& collective, int64_t rank, Value x) {
    const Ranks targets = collective.targets();
    for (size_t i = 0; i < targets.size(); ++i) {
      queues_[{rank, targets[i]}].push(collective.part(x, i));
    }
  }

  /// Nothing, while a part has yet to be sent.
  std::optional<Values> receive(const Collective& collective, int64_t rank) {
    const Ranks sources = collective.sources();
    const auto is_late = [&](int64_t source) { return queues_[{source, rank}].empty(); };
    if (std::ranges::any_of(sources, is_late)) return std::nullopt;
    Values parts;
    for (const int64_t source : sources) {
      parts.push_back(queues_[{source, rank}].front());
      queues_[{source, rank}].pop();
    }
    return parts;
  }

 private:
  std::map<std::pair<int64_t, int64_t>, std::queue<Value>> queues_;
};

/// Copies one rank's program into the common graph, a stretch at a time.
class Runner {
 public:
  Runner(const Plan& plan, int64_t rank, Common& common)
      : rank_(rank), common_(common), program_(partition(plan, rank)), values_(*program_) {
    for (size_t i = 0; i < program_->inputs().size(); ++i) {
      const Value own = program_->inputs()[i];
      const Value given = common.graph().inputs()[i];
      const Placement& placement = plan.placements[plan.graph.inputs()[i]];
      if (given.shape() == own.shape()) {
        values_[own] = given;
      } else if (placement.is_in(rank / plan.settings.ranks)) {
        values_[own] = common.tile(given, tile_of(given.shape(), placement.sharding, rank));
      } else {
        values_[own] = full(common.graph(), own.type(), 0);
      }
    }
  }

  /// Goes on until it must wait for another rank. Returns whether it got any further.
  bool run(Network& network) {
    const std::pair before{next_, has_sent_};
    while (!has_ended() && take_step(program_->nodes()[next_], network)) ++next_;
    return before != std::pair{next_, has_sent_};
  }

  bool has_ended() const { return next_ == program_->nodes().size(); }

  /// Of the plan's outputs, between which the program has some of its own.
  Value output(const Plan& plan, size_t index) const {
    const size_t skipped =
        index < plan.result_count() ? 0 : program_->outputs.size() - plan.outputs.size();
    return values_[program_->outputs[index + skipped]];
  }

 private:
  bool take_step(const Node& node, Network& network) {
    if (node.as<Input>() != nullptr) return true;
    common_.graph().origin = node.origin;
    const Collective* collective = as_collective(node);
    if (collective == nullptr) {
      values_.set(node, common_.copy(node, values_[node.inputs]));
      return true;
    }
    if (!has_sent_) network.send(*collective, rank_, values_[node.inputs[0]]);
    const std::optional<Values> parts = network.receive(*collective, rank_);
    has_sent_ = !parts;
    if (!parts) return false;
    for (const Value result : node.results()) {
      values_[result] = result.index == 0 && !parts->empty()
                            ? common_.combine(*collective, *parts)
                            : full(common_.graph(), result.type(), 0);
    }
    return true;
  }

  int64_t rank_;
  Common& common_;
  std::unique_ptr<Graph> program_;
  ValueMap<Value> values_;
  size_t next_ = 0;
  bool has_sent_ = false;
};

void run_all(std::vector<Runner>& runners) {
  Network network;
  while (!std::ranges::all_of(runners, &Runner::has_ended)) {
    bool has_moved = false;
    for (Runner& runner : runners) has_moved |= runner.run(network);
    if (!has_moved) fail(ErrorKind::runtime, "the ranks' programs wait for each other forever.");
  }
}

/// Joins the tiles that differ from `rank`'s only from dimension `axis` on.
Value assemble(const Values& tiles, const Sharding& sharding, int64_t axis, int64_t rank) {
  if (axis == std::ssize(sharding)) return tiles[rank];
  Values parts;
  for (const int64_t peer : sharding[axis].peers_of(rank)) {
    parts.push_back(assemble(tiles, sharding, axis + 1, peer));
  }
  return parts.size() == 1 ? parts[0] : concatenate(parts, axis);
}

}  // namespace

std::unique_ptr<Graph> simulation(const Plan& plan, std::optional<int64_t> rank) {
  auto common = std::make_unique<Graph>();
  for (const Value input : plan.graph.inputs()) {
    const Settings::Input& given = plan.settings.inputs[common->inputs().size()];
    const bool is_tile = rank && given.kind == Settings::Input::Kind::argument;
    const Sharding& sharding = plan.placements[input].sharding;
    common->add_input(
        {input.dtype(), is_tile ? tile_of(input.shape(), sharding, *rank).shape : input.shape()});
  }
  Common shared(*common);
  std::vector<Runner> runners;
  runners.reserve(plan.all_ranks());
  for (int64_t each = 0; each < plan.all_ranks(); ++each) runners.emplace_back(plan, each, shared);
  run_all(runners);

  common->origin = nullptr;
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    Values tiles;
    for (const Runner& runner : runners) tiles.push_back(runner.output(plan, i));
    const auto& [sharding, stage] = plan.outputs[i];
    common->outputs.push_back(
        rank && i < plan.result_count()
            ? tiles[*rank]
            : assemble(tiles, sharding, 0, stage.value_or(0) * plan.settings.ranks));
  }
  return common;
}

}  // namespace porcini::parallel
