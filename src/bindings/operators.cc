#include <algorithm>
#include <array>

#include "bindings/bindings.h"
#include "core/error.h"
#include "runtime/tape.h"

namespace porcini::bindings {
namespace {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)

struct Instance : OperatorInstance {
  /// Unless it is set, the cell that calls it decides.
  std::optional<bool> is_recomputed = {};
};

/// Converts one object for each parameter. A null object, or one past the end, takes the default.
Inputs convert_all(const Operator& op, const std::vector<Parameter>& parameters,
                   std::span<PyObject* const> objects) {
  return blaming(op.name, [&] {
    if (objects.size() > parameters.size()) {
      fail(ErrorKind::type, "got ", objects.size(), " arguments; expected at most ",
           parameters.size(), '.');
    }
    Inputs inputs;
    inputs.arguments.reserve(parameters.size());
    inputs.operands.reserve(parameters.size());
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& parameter = parameters[i];
      if (i < objects.size() && objects[i] != nullptr) {
        inputs.arguments.push_back(to_argument(objects[i], parameter.takes, inputs));
      } else if (parameter.fallback) {
        inputs.arguments.push_back(*parameter.fallback);
      } else {
        fail(ErrorKind::type, "the argument '", parameter.name, "' is missing.");
      }
    }
    return inputs;
  });
}

std::span<PyObject* const> items_of(nb::handle tuple) {
  return {&PyTuple_GET_ITEM(tuple.ptr(), 0), static_cast<size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

/// Puts each keyword argument in its parameter's place.
std::vector<PyObject*> in_order(const Operator& op, const std::vector<Parameter>& parameters,
                                nb::handle args, nb::handle kwargs) {
  std::vector<PyObject*> objects(items_of(args).begin(), items_of(args).end());
  objects.resize(std::max(objects.size(), parameters.size()));
  for (const auto [key, value] : nb::borrow<nb::dict>(kwargs)) {
    const auto name = nb::cast<std::string_view>(key);
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found == parameters.end() || objects[found - parameters.begin()] != nullptr) {
      fail(ErrorKind::type, op.name, ": the argument '", name, "' is ",
           found == parameters.end() ? "unknown." : "given twice.");
    }
    objects[found - parameters.begin()] = value.ptr();
  }
  return objects;
}

OperatorInstance instantiate(const Operator& op, const nb::tuple& args, const nb::dict& kwargs) {
  return {op, convert_all(op, op.attributes, in_order(op, op.attributes, args, kwargs)).arguments};
}

PyObject* call_slot(PyObject* self, PyObject* args, PyObject* kwargs) {
  return guarded([&] {
    if (!nb::inst_ready(self)) {
      // It is none of the engine's operators, so Python must say what it does.
      const nb::object call = nb::handle(self).attr("_call_own");
      PyObject* const result = PyObject_Call(call.ptr(), args, kwargs);
      if (result == nullptr) throw nb::python_error();
      return nb::steal(result);
    }
    const auto& op = *nb::inst_ptr<Instance>(self);
    const auto call = [&] {
      if (kwargs == nullptr) return call_operator(op, items_of(args));
      return call_operator(op, in_order(op.definition(), op.definition().inputs, args, kwargs));
    };
    if (!op.is_recomputed) return call();
    nb::object result;
    Tape::recompute(*op.is_recomputed, [&] { result = call(); });
    return result;
  });
}

void bind_definitions(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_prop_ro("annotation", &Parameter::annotation)
      .def_prop_ro("has_default", [](const Parameter& self) { return self.fallback.has_value(); })
      .def_prop_ro("default",
                   [](const Parameter& self) { return to_python(self.fallback.value()); });
  nb::class_<Operator>(module, "Definition")
      .def_ro("name", &Operator::name)
      .def_ro("family", &Operator::family)
      .def_ro("doc", &Operator::doc)
      .def_ro("assigns", &Operator::assigns)
      .def_ro("deprecated_names", &Operator::deprecated_names)
      .def_ro("attributes", &Operator::attributes)
      .def_ro("inputs", &Operator::inputs)
      .def_ro("returns_tuple", &Operator::returns_tuple);
  module.def("definitions", all_operators, nb::rv_policy::reference);
}

}  // namespace

nb::object call_operator(const OperatorInstance& op, std::span<PyObject* const> objects) {
  Tensors results = dispatch(op, convert_all(op.definition(), op.definition().inputs, objects));
  if (op.definition().returns_tuple) return to_python(results);
  return results.empty() ? nb::none() : to_python(std::move(results[0]));
}

void bind_operators(nb::module_& module) {
  bind_definitions(module);
  static const std::array<PyType_Slot, 2> slots{{{Py_tp_call, reinterpret_cast<void*>(call_slot)}}};
  nb::class_<Instance>(module, "Operator", nb::type_slots(slots.data()),
                       "A registered operator with its attributes. Calling it runs it.")
      .def(
          "__init__",
          [](Instance* self, std::string_view name, const nb::tuple& args, const nb::dict& kwargs) {
            new (self) Instance{instantiate(find_operator(name), args, kwargs)};
          },
          "name"_a, "args"_a = nb::tuple(), "kwargs"_a = nb::dict())
      .def("_set_attributes",
           [](Instance& self, const nb::dict& kwargs) {
             OperatorInstance changed = instantiate(self.definition(), nb::tuple(), kwargs);
             changed.strategy = self.strategy;
             changed.out_strategy = self.out_strategy;
             self = {std::move(changed), self.is_recomputed};
           })
      .def_prop_ro("_attributes",
                   [](const Instance& self) {
                     nb::dict values;
                     for (size_t i = 0; i < self.attributes().size(); ++i) {
                       values[nb::cast(self.definition().attributes[i].name)] =
                           to_python(self.attributes()[i]);
                     }
                     return values;
                   })
      .def_rw("_is_recomputed", &Instance::is_recomputed)
      .def(
          "_set_strategy",
          [](Instance& self, std::optional<Strategy> in, std::optional<Strategy> out) {
            self.strategy = std::move(in);
            self.out_strategy = std::move(out);
          },
          "in_strategy"_a.none(), "out_strategy"_a.none() = nb::none());
}

}  // namespace porcini::bindings
