#include "parallel/simulation.h"

#include "ir/rewrite.h"
#include "parallel/partition.h"
#include "primitives/collectives.h"
#include "primitives/movement.h"

namespace porcini::parallel {
namespace {

/// Copies one rank's program into the common graph, a stretch at a time.
class Runner {
 public:
  Runner(const Plan& plan, int64_t rank, Graph& common)
      : common_(common), program_(partition(plan, rank)), values_(*program_) {
    for (size_t i = 0; i < common.inputs().size(); ++i) {
      const Value global = plan.graph.inputs()[i];
      const Tile tile = tile_of(global.shape(), plan.shardings[global], rank);
      values_[program_->inputs()[i]] = slice(common.inputs()[i], Window::of(tile));
    }
  }

  /// Returns the collective at which the rank now waits, or null at its end.
  const Collective* run_until_collective() {
    for (; next_ < program_->nodes().size(); ++next_) {
      const Node& node = current();
      common_.origin = node.origin;
      if (const auto* collective = dynamic_cast<const Collective*>(node.primitive.get())) {
        return collective;
      }
      if (node.as<Input>() == nullptr)
        values_.set(node, replicate(common_, node, values_[node.inputs]));
    }
    return nullptr;
  }

  Value contribution() const { return values_[current().inputs[0]]; }

  void receive(Value result) {
    values_[current().result()] = result;
    ++next_;
  }

  Value output(size_t index) const { return values_[program_->outputs[index]]; }

 private:
  const Node& current() const { return program_->nodes()[next_]; }

  Graph& common_;
  std::unique_ptr<Graph> program_;
  ValueMap<Value> values_;
  size_t next_ = 0;
};

/// Runs every rank up to and through the next collective. Returns false once they have all ended.
bool run_round(std::vector<Runner>& runners) {
  std::vector<const Collective*> waiting;
  waiting.reserve(runners.size());
  for (Runner& runner : runners) waiting.push_back(runner.run_until_collective());
  if (waiting[0] == nullptr) return false;
  for (int64_t rank = 0; rank < std::ssize(runners); ++rank) {
    const Ranks& group = waiting[rank]->group;
    if (group[0] != rank) continue;
    Values contributions;
    for (const int64_t peer : group) contributions.push_back(runners[peer].contribution());
    const Value result = waiting[rank]->combine(contributions);
    for (const int64_t peer : group) runners[peer].receive(result);
  }
  return true;
}

/// Joins the tiles that differ from `rank`'s only from dimension `axis` on.
Value assemble(const Values& tiles, const Sharding& sharding, int64_t axis, int64_t rank) {
  if (axis == std::ssize(sharding)) return tiles[rank];
  Values parts;
  for (const int64_t peer : peers_along({sharding[axis]}, rank)) {
    parts.push_back(assemble(tiles, sharding, axis + 1, peer));
  }
  return parts.size() == 1 ? parts[0] : concatenate(parts, axis);
}

}  // namespace

std::unique_ptr<Graph> simulation(const Plan& plan, int own_outputs, int64_t rank) {
  auto common = std::make_unique<Graph>();
  for (const Value input : plan.graph.inputs()) common->add_input(input.type());
  std::vector<Runner> runners;
  runners.reserve(plan.ranks);
  for (int64_t each = 0; each < plan.ranks; ++each) runners.emplace_back(plan, each, *common);
  while (run_round(runners)) {
  }

  common->origin = nullptr;
  for (int i = 0; i < std::ssize(plan.outputs); ++i) {
    Values tiles;
    for (const Runner& runner : runners) tiles.push_back(runner.output(i));
    common->outputs.push_back(i < own_outputs ? tiles[rank]
                                              : assemble(tiles, plan.outputs[i], 0, 0));
  }
  return common;
}

}  // namespace porcini::parallel
