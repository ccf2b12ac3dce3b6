#include "bindings/bindings.h"
#include "runtime/profile.h"

namespace porcini::bindings {

void bind_profiles(nb::module_& module) {
  nb::class_<StepProfile>(module, "StepProfile")
      .def_ro("operators", &StepProfile::operators)
      .def_ro("lines", &StepProfile::lines)
      .def_ro("work", &StepProfile::work)
      .def_ro("bytes", &StepProfile::bytes)
      .def_ro("operations", &StepProfile::operations)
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
  module.def("start_profiling", [](const nb::callable& locate) {
    // Kept alive by its module, as in `choose_later`.
    start_profiling([function = nb::handle(locate)] { return nb::cast<std::string>(function()); });
  });
  module.def("stop_profiling", stop_profiling);
}

}  // namespace porcini::bindings
