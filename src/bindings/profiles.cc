// Timing and watching what runs.

#include "bindings/bindings.h"
#include "runtime/profile.h"
#include "runtime/watch.h"

namespace porcini::bindings {
namespace {

/// Its module keeps the function alive, as in `choose_later`.
Locator locator(nb::handle function) {
  return [function] { return nb::cast<std::string>(function()); };
}

/// All the tensors and floats that a call is given. Some of those lie in tuples.
nb::list given_to(const OperatorInstance& op, const Inputs& inputs) {
  nb::list given;
  for (const Operand& operand : inputs.operands) {
    if (const auto* tensor = std::get_if<Tensor>(&operand)) {
      given.append(to_python(*tensor));
    } else if (const Scalar number = std::get<Scalar>(operand); number.dtype() == DType::f64) {
      given.append(number.as<double>());
    }
  }
  given.append(to_python(Argument(inputs.arguments)));
  given.append(to_python(Argument(op.attributes())));
  return given;
}

void start_watching(nb::handle watcher, nb::handle locate) {
  watch_calls(
      [watcher, locate = locator(locate)](const auto& op, const auto& inputs, const auto& results) {
        watcher(op.name(), call_line(locate), given_to(op, inputs), to_python(results));
      });
}

}  // namespace

void bind_profiles(nb::module_& module) {
  nb::class_<StepProfile>(module, "StepProfile")
      .def_ro("operators", &StepProfile::operators)
      .def_ro("lines", &StepProfile::lines)
      .def_ro("work", &StepProfile::work)
      .def_ro("bytes", &StepProfile::bytes)
      .def_ro("operations", &StepProfile::operations)
      .def_ro("is_on_host", &StepProfile::is_on_host)
      .def_ro("runs", &StepProfile::runs)
      .def_ro("seconds", &StepProfile::seconds);
  nb::class_<Profile::Event>(module, "ProfileEvent")
      .def_ro("step", &Profile::Event::step)
      .def_ro("thread", &Profile::Event::thread)
      .def_ro("start", &Profile::Event::start)
      .def_ro("seconds", &Profile::Event::seconds);
  nb::class_<Profile>(module, "Profile")
      .def_ro("steps", &Profile::steps)
      .def_ro("events", &Profile::events);
  module.def("start_profiling", [](nb::handle locate) { start_profiling(locator(locate)); });
  module.def("stop_profiling", stop_profiling);
  module.def("start_watching", start_watching,
             "Has the first get each eager call's name, line, inputs and results.");
  module.def("stop_watching", [] { watch_calls({}); });
  module.def("is_watching", is_watching);
}

}  // namespace porcini::bindings
