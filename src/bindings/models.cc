// Exported models, and the files that hold them.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "bindings/bindings.h"
#include "exchange/model_file.h"

namespace porcini::bindings {
namespace {

using Role = Model::Held::Role;

/// The tensors by name, and the metadata.
using Contents = std::pair<Named<nb::object>, Metadata>;

Contents contents_of(const Archive& archive) {
  Contents contents{{}, archive.metadata};
  for (const auto& [name, x] : archive.tensors) contents.first.emplace_back(name, to_python(x));
  return contents;
}

void bind_safetensors(nb::module_& module) {
  module.def("read_safetensors", [](const std::filesystem::path& path,
                                    const std::function<bool(const std::string&)>& is_wanted) {
    return contents_of(read_safetensors(path, is_wanted));
  });
  module.def("safetensors_header",
             [](const Named<std::pair<int, Shape>>& codes_and_shapes, const Metadata& metadata) {
               Named<TensorType> types;
               for (const auto& [name, type] : codes_and_shapes) {
                 types.emplace_back(name, type_from(type.first, type.second));
               }
               const std::string header = safetensors_header(types, metadata);
               return nb::bytes(header.data(), header.size());
             });
}

Model record(const nb::callable& body, const Tensors& examples,
             const std::vector<std::tuple<std::string, Role, Tensor>>& parameters,
             const nb::callable& locate) {
  Types inputs;
  for (const Tensor& example : examples) inputs.push_back(example.type());
  std::vector<Model::Held> known;
  known.reserve(parameters.size());
  for (const auto& [name, role, tensor] : parameters) known.push_back({name, role, tensor});
  return record_model(
      inputs,
      [&](const Tensors& arguments) { return nb::cast<Tensors>(body(to_python(arguments))); },
      known, [&] { return nb::cast<std::string>(locate()); });
}

}  // namespace

void bind_models(nb::module_& module) {
  bind_safetensors(module);
  nb::enum_<Role>(module, "Role")
      .value("constant", Role::constant)
      .value("state", Role::state)
      .value("trainable", Role::trainable);
  nb::class_<Model>(module, "Model", "A traced function as its calls of operators.")
      .def("__init__",
           [](Model* self, const Named<Tensor>& tensors, const Metadata& metadata) {
             new (self) Model(from_archive({tensors, metadata}));
           })
      .def_static("read", read_model)
      .def_static("record", record, "Traces a function from a tuple of tensors to a list of them.")
      .def("contents", [](const Model& self) { return contents_of(to_archive(self)); })
      .def("graph", &Model::graph)
      .def("call", [](const Model& self, const Tensors& arguments,
                      const Tensors& held) { return to_python(self.call(arguments, held)); })
      .def_rw("outline", &Model::outline)
      .def_ro("outputs", &Model::outputs)
      .def_ro("updates", &Model::updates)
      .def_prop_ro("held", [](const Model& self) {
        std::vector<std::tuple<std::string, Role, nb::object>> held;
        held.reserve(self.held.size());
        for (const auto& [name, role, x] : self.held) held.emplace_back(name, role, to_python(x));
        return held;
      });
}

}  // namespace porcini::bindings
