// Plans for spreading a function over ranks.

#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "bindings/bindings.h"
#include "core/error.h"
#include "parallel/footprint.h"
#include "parallel/partition.h"
#include "parallel/simulation.h"
#include "runtime/function.h"

namespace porcini::bindings {
namespace {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)
using parallel::Footprint;
using parallel::Placement;
using parallel::Settings;
using Kind = Settings::Input::Kind;

/// For each dimension the size and stride of each axis that cuts it, and then the stage.
using Cuts = std::vector<std::vector<std::pair<int64_t, int64_t>>>;
using PlainPlacement = std::pair<Cuts, std::optional<int>>;
/// A shape with its placement.
using Spread = std::tuple<Shape, Cuts, std::optional<int>>;
/// Its name, where it is held already, its optimizer shards, and whether its gradient is averaged.
using Described = std::tuple<Tensor, std::string, std::optional<PlainPlacement>, int64_t, bool>;

Spread spread_of(const Shape& shape, const Placement& placement) {
  Cuts cuts;
  for (const parallel::Cut& cut : placement.sharding) {
    auto& axes = cuts.emplace_back();
    for (const auto [size, stride] : cut.axes()) axes.emplace_back(size, stride);
  }
  return {shape, cuts, placement.stage};
}

Placement placement_from(const PlainPlacement& plain, const Shape& shape,
                         const Settings& settings) {
  Placement placement{{}, plain.second};
  std::optional<parallel::Cut> spare = parallel::Cut(settings.ranks, 1);
  bool fits = plain.first.size() == shape.size() && plain.second.value_or(0) < settings.stages;
  for (size_t i = 0; fits && i < shape.size(); ++i) {
    parallel::Cut& cut = placement.sharding.emplace_back();
    for (const auto& [size, stride] : plain.first[i]) {
      fits = fits && size > 0 && stride > 0 && (spare = spare->without({size, stride}));
      if (fits) cut = cut.then({size, stride});
    }
    fits = fits && shape[i] % cut.pieces() == 0;
  }
  if (!fits) {
    fail(ErrorKind::runtime,
         "it is held in slices that were cut for other ranks; expected those of ", settings.stages,
         " stages of ", settings.ranks, '.');
  }
  return placement;
}

/// A function with a plan for its graph.
class Sharded {
 public:
  Sharded(std::shared_ptr<const Function> function, Settings settings, const Strategy& arguments,
          const std::vector<Described>& parameters)
      : function_(std::move(function)),
        plan_(parallel::make_plan(function_->graph(),
                                  completed(std::move(settings), arguments, parameters))) {}

  const parallel::Plan& plan() const { return plan_; }

  std::shared_ptr<Function> own(int64_t rank) const {
    return std::make_shared<Function>(parallel::partition(plan_, checked(rank)),
                                      function_->closure());
  }

  std::shared_ptr<Function> simulated(std::optional<int64_t> rank) const {
    checked(rank.value_or(0));
    return std::make_shared<Function>(parallel::simulation(plan_, rank), function_->closure());
  }

  Footprint footprint(int64_t rank) const { return parallel::footprint_of(plan_, checked(rank)); }

  std::optional<Spread> spread_of_parameter(const Tensor& tensor) const {
    const auto found = positions_.find(tensor.identity());
    if (found == positions_.end()) return std::nullopt;
    const Value input = plan_.graph.inputs()[found->second];
    return spread_of(input.shape(), plan_.placements[input]);
  }

  int64_t optimizer_shards(const Tensor& tensor) const {
    const int input = positions_.at(tensor.identity());
    const parallel::Sharding& held = plan_.placements[plan_.graph.inputs()[input]].sharding;
    return plan_.copies_in_use[input] / parallel::copies_of(held, plan_.settings.ranks).pieces();
  }

  auto results() const {
    std::vector<Spread> found;
    for (size_t i = 0; i < plan_.result_count(); ++i) {
      found.push_back(spread_of(plan_.graph.outputs[i].shape(), plan_.outputs[i]));
    }
    return found;
  }

  auto calls(bool only_leaders) const {
    using Port = std::pair<int, Spread>;
    std::vector<
        std::tuple<std::string, std::string, bool, bool, std::vector<Port>, std::vector<Port>>>
        rows;
    for (const auto& [origin, operands, results, leads] : plan_.calls) {
      if (only_leaders && !leads) continue;
      auto& [name, location, is_leader, is_gradient, reads, gives] =
          rows.emplace_back(origin->name, origin->location, leads, !origin->twins.empty(),
                            std::vector<Port>(), std::vector<Port>());
      for (const Value x : operands) {
        reads.emplace_back(x.node->inputs[0].id(), spread_of(x.shape(), plan_.placements[x]));
      }
      for (const Value y : results) {
        gives.emplace_back(y.id(), spread_of(y.shape(), plan_.placement_after(y)));
      }
    }
    return rows;
  }

  auto problem() const {
    const parallel::Problem found = parallel::problem_of(plan_.graph, plan_.settings);
    std::vector<std::pair<std::vector<int>, std::vector<double>>> terms;
    for (const auto& [variables, costs] : found.terms) terms.emplace_back(variables, *costs);
    return std::pair(found.option_counts, terms);
  }

 private:
  Settings completed(Settings settings, const Strategy& arguments,
                     const std::vector<Described>& parameters) {
    if (settings.ranks < 1 || settings.stages < 1 ||
        std::ssize(arguments) != function_->argument_count()) {
      fail(ErrorKind::value, "a plan needs a rank, a stage, and the pieces of each argument.");
    }
    const Values& inputs = function_->graph().inputs();
    for (const Dims& pieces : arguments) {
      const Placement arriving{
          parallel::arriving_in(pieces, inputs[settings.inputs.size()].shape())};
      settings.inputs.push_back({Kind::argument, "", arriving});
    }
    for (const Tensor& tensor : function_->closure().captured) {
      positions_[tensor.identity()] = static_cast<int>(settings.inputs.size());
      settings.inputs.push_back({Kind::constant});
    }
    for (const auto& [tensor, name, held, shards, averages] : parameters) {
      const auto found = positions_.find(tensor.identity());
      if (found == positions_.end()) continue;
      Settings::Input& input =
          settings.inputs[found->second] = {Kind::parameter, name, {}, shards, averages};
      const Shape& shape = inputs[found->second].shape();
      if (held) {
        input.placement =
            blaming(name, [&, &held = held] { return placement_from(*held, shape, settings); });
      }
    }
    for (const Tensor& tensor : function_->closure().written) {
      settings.written.push_back(positions_.at(tensor.identity()));
    }
    return settings;
  }

  int64_t checked(int64_t rank) const {
    if (rank < 0 || rank >= plan_.all_ranks()) {
      fail(ErrorKind::value, "the rank is ", rank, "; expected from 0 to ", plan_.all_ranks() - 1,
           '.');
    }
    return rank;
  }

  std::shared_ptr<const Function> function_;
  /// Of each captured tensor, among the graph's inputs.
  std::unordered_map<const void*, int> positions_;
  parallel::Plan plan_;
};

void bind_footprints(nb::module_& module) {
  using Message = Footprint::Message;
  nb::class_<Message>(module, "Message", "A collective in one rank's program.")
      .def_ro("collective", &Message::collective)
      .def_ro("peers", &Message::peers)
      .def_ro("bytes", &Message::bytes)
      .def_prop_ro("operator", [](const Message& self) { return self.call ? self.call->name : ""; })
      .def_prop_ro("location",
                   [](const Message& self) { return self.call ? self.call->location : ""; });
  nb::class_<Footprint>(module, "Footprint", "The memory and the messages of one rank's program.")
      .def_ro("rank", &Footprint::rank)
      .def_ro("parameter_bytes", &Footprint::parameter_bytes)
      .def_ro("peak_bytes", &Footprint::peak_bytes)
      .def_ro("messages", &Footprint::messages);
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_footprints(module);
  nb::enum_<Settings::Delivery>(module, "Delivery")
      .value("AS_COMPUTED", Settings::Delivery::as_computed)
      .value("BY_BATCH", Settings::Delivery::by_batch)
      .value("WHOLE", Settings::Delivery::whole);
  nb::class_<Sharded>(module, "Plan", "Where each value of a function lies among the ranks.")
      .def(
          "__init__",
          [](Sharded* self, const std::shared_ptr<Function>& function,
             const std::vector<Described>& parameters, int64_t ranks, int stages, bool searches,
             bool fully_uses_ranks, std::optional<int64_t> memory_limit, bool sums_in_float32,
             const Strategy& arguments, Settings::Delivery delivery, size_t whole_results) {
            const Settings settings{ranks,        stages,          searches, fully_uses_ranks,
                                    memory_limit, sums_in_float32, {},       {},
                                    delivery,     whole_results};
            new (self) Sharded(function, settings, arguments, parameters);
          },
          "function"_a, "parameters"_a, "ranks"_a, "stages"_a, "searches"_a, "fully_uses_ranks"_a,
          "memory_limit"_a.none(), "sums_in_float32"_a, "arguments"_a, "delivery"_a,
          "whole_results"_a)
      .def_prop_ro("seconds", [](const Sharded& self) { return self.plan().seconds; })
      .def_prop_ro("least_seconds", [](const Sharded& self) { return self.plan().least_seconds; })
      .def("calls", &Sharded::calls,
           "Each call's operator and source line, whether it leads and whether it is a gradient, "
           "and a number, shape, cuts and stage for each operand and each result.")
      .def("parameter", &Sharded::spread_of_parameter,
           "Its shape, cuts and stage, if the function reads it.")
      .def("optimizer_shards", &Sharded::optimizer_shards,
           "Among how many of its copies such a parameter is dealt out again.")
      .def("results", &Sharded::results, "The shape, cuts and stage of each.")
      .def("footprint", &Sharded::footprint, "rank"_a)
      .def("problem", &Sharded::problem,
           "What the search minimised: each decision's number of options, and the terms.")
      .def("program",
           [](const Sharded& self, int64_t rank) { return text(self.own(rank)->graph()); })
      .def(
          "partition_all", [](const Sharded& self) { return parallel::partition_all(self.plan()); },
          "Builds every distinct rank's program, and returns how many there are.")
      .def("own", &Sharded::own, "rank"_a,
           "One rank's program, over its tiles of the arguments and of the parameters. It returns "
           "its tiles of the results, and then some tensors of no meaning.")
      .def("simulated", &Sharded::simulated, "rank"_a.none(),
           "All ranks as one function: from the global inputs to the global outputs, or from the "
           "arguments of `rank`, which every rank then has, to its results.");
}

}  // namespace porcini::bindings
