#include "parallel/partition.h"

#include <algorithm>
#include <set>

#include "parallel/redistribution.h"
#include "primitives/collectives.h"
#include "primitives/pointwise.h"
#include "primitives/views.h"

namespace porcini::parallel {
namespace {

/// Whether it gives the sum of its results for the terms of a sum.
bool is_linear(const Node& node) {
  if (const auto* operation = node.as<Pointwise>()) {
    const bool is_float = dtypes::floats.has(node.inputs[0].dtype());
    if (operation->op == Op::cast) return is_float && dtypes::floats.has(operation->result);
    return operation->op == Op::add && node.inputs[0].shape() == node.inputs[1].shape();
  }
  return node.as<Enter>() != nullptr || node.as<Reshape>() != nullptr ||
         node.as<Transpose>() != nullptr || node.as<StopGradient>() != nullptr;
}

/// It walks the whole graph, the other stages' nodes too, so that all ranks choose alike.
class Partitioner {
 public:
  Partitioner(const Plan& plan, int64_t rank, Graph& program)
      : plan_(plan),
        rank_(rank),
        program_(program),
        mover_(program, rank, plan.settings.ranks, plan.settings.stages),
        uses_(count_uses(plan.graph)),
        readers_(plan.graph),
        parts_(plan.graph) {}

  void run() {
    const Graph& graph = plan_.graph;
    for (size_t i = 0; i < graph.inputs().size(); ++i) {
      const Value input = graph.inputs()[i];
      const Shape shape = has(input) ? tile(input, rank_).shape : Shape{0};
      parts_[input] = Part{program_.add_input({input.dtype(), shape})};
      if (plan_.settings.inputs[i].optimizer_shards > 1) gathered_twice_.insert(input.id());
    }
    for (const Node& node : graph.nodes()) {
      if (!is_used(node, uses_)) continue;
      for (const Value input : node.inputs) readers_[input] = &node;
    }
    for (const Node& node : graph.nodes()) {
      if (!parts_[node.result()] && is_used(node, uses_)) compute(node);
    }

    program_.origin = nullptr;
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const Placement& to = plan_.outputs[i];
      const Value output = added(delivered(graph.outputs[i], to, false), to.sharding);
      program_.outputs.push_back(
          output.node != nullptr
              ? output
              : program_.inputs()[plan_.settings.written[i - plan_.result_count()]]);
    }
    program_.outputs.insert(program_.outputs.end() - std::ssize(plan_.settings.written),
                            mover_.tokens().begin(), mover_.tokens().end());
  }

 private:
  /// What this rank has of a value.
  struct Part {
    /// A null value in another stage.
    Value tile;
    /// The ranks along these axes each have one term of the tile.
    Cut terms = {};
  };

  bool has(const Placement& placement) const {
    return placement.is_in(rank_ / plan_.settings.ranks);
  }
  bool has(Value value) const { return has(plan_.placements[value]); }
  Tile tile(Value value, int64_t rank) const {
    return tile_of(value.shape(), plan_.placements[value].sharding, rank);
  }

  void compute(const Node& node) {
    program_.origin = node.origin;
    if (node.as<Enter>() != nullptr) {
      const Value source = node.inputs[0];
      const bool is_apart = node.origin->is_gradient() && gathered_twice_.contains(source.id());
      parts_[node.result()] = delivered(source, plan_.placements[node.result()], is_apart);
    } else {
      compute_on_tiles(node);
    }
    // Terms are added as late as can be, and so for a sum of gradients only once. But that is done
    // now, so that no rank keeps them for long.
    const Value result = node.result();
    if (parts_[result]->terms.pieces() == 1) return;
    const Node* reader = uses_[result] == 1 ? readers_[result] : nullptr;
    if (uses_[result] > 1 || (reader != nullptr && !is_linear(*reader))) {
      add_terms(result);
    } else if (reader != nullptr && std::ranges::all_of(reader->inputs, [&](Value x) {
                 return parts_[x].has_value();
               })) {
      compute(*reader);
    }
  }

  void compute_on_tiles(const Node& node) {
    const auto terms_of = [&](Value input) { return parts_[input]->terms; };
    Cut terms = node.inputs.empty() ? Cut() : terms_of(node.inputs[0]);
    if (std::ranges::any_of(node.inputs, [&](Value x) { return terms_of(x) != terms; })) {
      for (const Value input : node.inputs) add_terms(input);
      terms = {};
    }
    std::vector<Cut> reduced;
    std::vector<Cut> summed{terms};
    for (const FactorRule::Factor& factor : node.primitive->factors(node).factors) {
      if (!factor.reduced) continue;
      const auto [input, axis] = factor.dimensions[0];
      (factor.summed ? summed : reduced)
          .push_back(plan_.placements[node.inputs[input]].sharding[axis]);
    }

    Values results(node.types.size());
    if (has(node.result())) {
      Values tiles;
      Share share{{}, tile(node.result(), rank_), joined(reduced).peers_of(rank_)};
      if (reduced.size() == 1) share.peers = reduced[0].peers_of(rank_);  // In the pieces' order.
      for (const Value input : node.inputs) {
        tiles.push_back(parts_[input]->tile);
        share.inputs.push_back(tile(input, rank_));
      }
      share.fetch = [&](size_t input, const Share::Reach& reach) {
        return fetched(node, node.inputs[input], reach);
      };
      results = node.primitive->on_tiles(program_, node, tiles, share);
    }
    for (const Value result : node.results()) {
      parts_[result] = Part{results[result.index], joined(summed)};
    }
  }

  Value fetched(const Node& node, Value input, const Share::Reach& reach) {
    return mover_.fetch(parts_[input]->tile, input.shape(), plan_.placements[input].sharding,
                        [&](int64_t rank) {
                          std::vector<Tile> tiles;
                          for (const Value each : node.inputs) tiles.push_back(tile(each, rank));
                          tiles.push_back(tile(node.result(), rank));
                          return reach(tiles);
                        });
  }

  void add_terms(Value value) {
    parts_[value] = Part{added(*parts_[value], plan_.placements[value].sharding)};
  }

  Value added(const Part& part, Sharding sharding) const { return added(part, sharding, sharding); }

  /// The sum of the terms. Each rank gets only the pieces of it that `wanted` gives it, as far as
  /// that is along the terms' axes, and `sharding` is changed to say so.
  Value added(const Part& part, Sharding& sharding, const Sharding& wanted) const {
    if (part.terms.pieces() == 1) return part.tile;
    const bool is_here = part.tile.node != nullptr;
    const Op op = is_here && part.tile.dtype() == DType::boolean ? Op::maximum : Op::add;
    Value sum = is_here && plan_.settings.sums_in_float32 ? widen(part.tile) : part.tile;
    Cut terms = part.terms;
    for (int64_t axis = 0; axis < std::ssize(sharding); ++axis) {
      if (!wanted[axis].refines(sharding[axis])) continue;
      const Cut more = wanted[axis].beyond(sharding[axis]);
      const std::optional<Cut> rest = terms.without(more);
      if (!rest) continue;
      if (is_here) sum = reduce_scatter(op, sum, axis, more.peers_of(rank_));
      terms = *rest;
      sharding[axis] = wanted[axis];
    }
    return is_here ? cast(all_reduce(op, sum, terms.peers_of(rank_)), part.tile.dtype()) : sum;
  }

  Part moved(const Part& part, const TensorType& type, Placement from, const Placement& to) {
    if (from == to) return part;
    const Value sum = added(part, from.sharding, to.sharding);
    return {mover_.move(sum, type, from, to)};
  }

  /// A result as it leaves its call.
  Part departed(Value value) {
    const auto found = plan_.departures.find(value.id());
    if (found == plan_.departures.end()) return *parts_[value];
    const auto [entry, is_new] = departed_.try_emplace(value.id(), *parts_[value]);
    if (!is_new) return entry->second;
    Part& part = entry->second;
    const auto& [placement, divisor] = found->second;
    if (divisor > 1 && has(value)) part.tile = part.tile / divisor;
    return part = moved(part, value.type(), plan_.placements[value], placement);
  }

  /// Readers that want a value alike share one move, unless one `is_apart` and the other is not.
  Part delivered(Value value, const Placement& to, bool is_apart) {
    const Placement& from = plan_.placement_after(value);
    Part part = departed(value);
    if (from == to) return part;
    const auto [entry, is_new] = deliveries_.try_emplace({value.id(), to, is_apart});
    if (!is_new) return entry->second;
    if (is_apart && has(from)) part.tile = program_.add<Barrier>({part.tile}).result();
    return entry->second = moved(part, value.type(), from, to);
  }

  const Plan& plan_;
  int64_t rank_;
  Graph& program_;
  Mover mover_;
  ValueMap<int> uses_;
  /// The last node that reads each value.
  ValueMap<const Node*> readers_;
  ValueMap<std::optional<Part>> parts_;
  /// The parameters that are gathered again for the gradients, rather than kept whole till then.
  std::set<int> gathered_twice_;
  std::map<int, Part> departed_;
  std::map<std::tuple<int, Placement, bool>, Part> deliveries_;
};

}  // namespace

std::unique_ptr<Graph> partition(const Plan& plan, int64_t rank) {
  auto program = std::make_unique<Graph>();
  Partitioner(plan, rank, *program).run();
  return program;
}

// Only an exchange within a stage gives two of its ranks other nodes or other shapes.
int64_t partition_all(const Plan& plan) {
  const int64_t ranks = plan.settings.ranks;
  int64_t built = 0;
  for (int64_t rank = 0; rank < plan.all_ranks(); ++built) {
    const auto is_irregular = [&](const Node& node) {
      const auto* exchange = node.as<Exchange>();
      if (exchange == nullptr) return false;
      const Ranks peers = exchange->sends.empty() ? exchange->sources() : exchange->targets();
      return peers.empty() || peers[0] / ranks == rank / ranks;
    };
    rank += std::ranges::any_of(partition(plan, rank)->nodes(), is_irregular) ? 1 : ranks;
  }
  return built;
}

}  // namespace porcini::parallel
