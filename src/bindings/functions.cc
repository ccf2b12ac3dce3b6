// Tracing and compiled functions.

#include <nanobind/stl/tuple.h>

#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "core/error.h"
#include "core/scoped.h"
#include "runtime/precision.h"
#include "runtime/rollback.h"
#include "runtime/trace.h"

namespace porcini::bindings {
namespace {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)

constexpr const char* returns_tensors = "tuple[mindspore.common.tensor.Tensor, ...]";

std::optional<std::shared_ptr<Function>> trace_function(const nb::callable& body, Walk& walk,
                                                        const nb::callable& locate) {
  Trace trace([&] { return nb::cast<std::string>(locate()); }, &walk);
  Tensors arguments;
  for (const Tensor& each : walk.arguments()) arguments.push_back(trace.add_argument(each.type()));
  const auto [results, ending] =
      nb::cast<std::pair<Tensors, int>>(call_python(body, to_python(arguments)));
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
  module.def(
      "in_stage",
      [](int stage, const nb::callable& work) {
        if (Trace::running() == nullptr) return work();
        const Scoped scope(Trace::running()->stage, stage);
        return work();
      },
      "Calls `work`. A trace notes that its operators are in that stage of a pipeline.");
  module.def(
      "with_reader",
      [](const nb::callable& reader, const nb::callable& work) {
        if (Trace::running() == nullptr) return work();
        const Scoped scope(Trace::running()->reader, [&](const Tensor& tensor) {
          return nb::cast<Tensor>(call_python(reader, to_python(tensor)));
        });
        return work();
      },
      "Calls `work`. Where it reads a traced tensor, `reader` gives a tensor with the elements.");
}

}  // namespace porcini::bindings
