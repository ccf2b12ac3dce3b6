#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "runtime/tape.h"

namespace porcini::bindings {
namespace {

nb::list to_list(const Tape::Gradients& gradients) {
  nb::list items;
  for (const auto& each : gradients) items.append(each ? to_python(*each) : nb::none());
  return items;
}

}  // namespace

void bind_tapes(nb::module_& module) {
  nb::class_<Tape>(module, "Tape",
                   "Operator calls, kept so that gradients can flow back through them.")
      .def(nb::init<>())
      .def(
          "record",
          [](Tape& self, const nb::callable& work) {
            return result_of(work, [&](const auto& run) { self.record(run); });
          },
          "Calls `work`, and returns its result.")
      .def(
          "gradients",
          [](const Tape& self, const Tensors& outputs, const Tensors& seeds,
             const Tensors& sources) { return to_list(self.gradients(outputs, seeds, sources)); },
          "For each of the last, its gradient or None, if the first have the second as theirs.");
  module.def("is_recording", Tape::is_recording);
  module.def("unrecorded", [](const nb::callable& work) { return result_of(work, Tape::hide); });
  module.def("recomputed", [](bool forgets, const nb::callable& work) {
    return result_of(work, std::bind_front(Tape::recompute, forgets));
  });
  module.def(
      "record_step",
      [](const Tensors& inputs, const Tensors& results, const nb::callable& pullback) {
        Tape::record_step(inputs, results,
                          [pullback](const Tape::Gradients& seeds, const auto& /*wanted*/) {
                            return nb::cast<Tape::Gradients>(call_python(pullback, to_list(seeds)));
                          });
      },
      "Records that the second came from the first. The last maps lists of gradients back.");
}

}  // namespace porcini::bindings
