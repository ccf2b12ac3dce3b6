// Tracing, compiled functions and their plans.

#include <nanobind/stl/tuple.h>

#include "bindings/bindings.h"
#include "core/error.h"
#include "parallel/partition.h"
#include "parallel/simulation.h"
#include "runtime/precision.h"
#include "runtime/rollback.h"
#include "runtime/trace.h"

namespace porcini::bindings {
namespace {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)
using parallel::Settings;

constexpr const char* returns_tensors = "tuple[mindspore.common.tensor.Tensor, ...]";

std::optional<std::shared_ptr<Function>> trace_function(const nb::callable& body, Walk& walk,
                                                        const nb::callable& locate) {
  Trace trace([&] { return nb::cast<std::string>(locate()); }, &walk);
  Tensors arguments;
  for (const Tensor& each : walk.arguments()) arguments.push_back(trace.add_argument(each.type()));
  const auto [results, ending] = nb::cast<std::pair<Tensors, int>>(body(to_python(arguments)));
  return trace.finish(results, ending);
}

void bind_branches(nb::module_& module) {
  static const std::string finish_signature =
      text("def finish(self, /) -> tuple[int, ", returns_tensors, ']');
  nb::class_<Branches>(module, "Branches", "The courses that a function has been seen to take.")
      .def(nb::init<>())
      .def_prop_ro("location", &Branches::location)
      .def("is_current", &Branches::is_current);
  nb::class_<Walk>(module, "Walk", "One call's way through the branches.")
      .def(nb::init<std::shared_ptr<Branches>, Tensors>())
      .def("replay", &Walk::replay, "Follows the guards. False if a trace must go on.")
      .def(
          "finish",
          [](Walk& self) {
            const auto [ending, results] = self.finish();
            return nb::make_tuple(ending, to_python(results));
          },
          nb::sig(finish_signature.c_str()));
}

/// A function with a plan for its graph.
struct Sharded {
  std::shared_ptr<const Function> function;
  parallel::Plan plan;

  std::shared_ptr<Function> simulated(std::optional<int64_t> rank) const {
    const int own_outputs = rank ? function->result_count() : 0;
    return std::make_shared<Function>(
        parallel::simulation(plan, own_outputs, checked(rank.value_or(0))), function->closure());
  }

  int64_t checked(int64_t rank) const {
    if (rank < 0 || rank >= plan.ranks) {
      fail(ErrorKind::value, "the rank is ", rank, "; expected from 0 to ", plan.ranks - 1, '.');
    }
    return rank;
  }

  auto choices() const {
    std::vector<std::tuple<std::string, std::string, Strategy>> rows;
    for (const auto& [call, strategy] : plan.choices)
      rows.emplace_back(call->name, call->location, strategy);
    return rows;
  }
};

void bind_plans(nb::module_& module) {
  nb::enum_<Settings::Delivery>(module, "Delivery")
      .value("AS_COMPUTED", Settings::Delivery::as_computed)
      .value("BY_BATCH", Settings::Delivery::by_batch)
      .value("WHOLE", Settings::Delivery::whole);
  nb::class_<Sharded>(module, "Plan", "Where each value of a function lies among the ranks.")
      .def(
          "__init__",
          [](Sharded* self, const std::shared_ptr<Function>& function, int64_t ranks, bool searches,
             bool fully_uses_ranks, Strategy arguments, Settings::Delivery delivery) {
            const Settings settings{
                ranks,   searches, fully_uses_ranks, std::move(arguments), function->result_count(),
                delivery};
            new (self) Sharded{function, parallel::make_plan(function->graph(), settings)};
          },
          "function"_a, "ranks"_a, "searches"_a, "fully_uses_ranks"_a, "arguments"_a, "delivery"_a)
      .def("choices", &Sharded::choices, "Each call's operator, source line and strategy.")
      .def("program",
           [](const Sharded& self, int64_t rank) {
             return text(*parallel::partition(self.plan, self.checked(rank)));
           })
      .def("simulated", &Sharded::simulated, "rank"_a.none(),
           "All ranks as one function of the global inputs. It returns what `rank` would, or the "
           "global outputs for None.");
}

}  // namespace

void bind_functions(nb::module_& module) {
  static const std::string call_signature = text(
      "def __call__(self, arguments: collections.abc.Sequence[Tensor], /) -> ", returns_tensors);
  nb::class_<Function>(module, "Function", "A traced graph.")
      .def(
          "__call__",
          [](const Function& self, const Tensors& arguments) { return to_python(self(arguments)); },
          nb::sig(call_signature.c_str()))
      .def("is_current", &Function::is_current)
      .def(
          "kernels",
          [](const Function& self, const Tensors& arguments) {
            return text(self.executable_for(arguments)->program());
          },
          "Compiles it for these arguments, and returns its kernel programs as text.");
  bind_branches(module);
  module.def("trace", trace_function, "body"_a, "walk"_a, "locate"_a,
             "Calls `body` with a tuple of stand-ins for the walk's arguments. It returns a list "
             "of tensors, and a number for its ending. With guards, there is no one function.");
  module.def("with_rollback",
             [](const nb::callable& work) { return result_of(work, with_rollback); });
  module.def("with_precision", [](int code, const nb::callable& work) {
    return result_of(work, std::bind_front(with_precision, type_from(code, {}).dtype));
  });
  bind_plans(module);
}

}  // namespace porcini::bindings
