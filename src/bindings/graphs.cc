// A graph of primitives in plain terms, for Python to write in another format.

#include "bindings/bindings.h"
#include "primitives/movement.h"
#include "primitives/ordering.h"
#include "primitives/patterns.h"
#include "primitives/pooling.h"
#include "primitives/products.h"
#include "primitives/regions.h"
#include "primitives/scan.h"
#include "primitives/special.h"
#include "primitives/statistics.h"
#include "transforms/loop.h"

namespace porcini::bindings {
namespace {

/// A name, and attributes.
using Description = std::pair<std::string, nb::dict>;

struct Attribute {
  const char* name;
  nb::object value;

  template <class T>
  Attribute(const char* name, T value) : name(name), value(nb::cast(std::move(value))) {}
};

Description described(std::string_view name, std::initializer_list<Attribute> attributes = {}) {
  nb::dict named;
  for (const Attribute& attribute : attributes) named[attribute.name] = attribute.value;
  return {std::string(name), named};
}

nb::dict attributes_of(const Sliding& x) {
  return described("", {{"size", x.size},
                        {"stride", x.stride},
                        {"dilation", x.dilation},
                        {"before", x.before},
                        {"after", x.after}})
      .second;
}

/// What the types of its results tell is left out. One with no case has only its own description.
Description description_of(const Node& node) {
  if (node.as<Enter>() != nullptr || node.as<StopGradient>() != nullptr ||
      node.as<Barrier>() != nullptr || node.as<Copy>() != nullptr ||
      node.as<WithSlope>() != nullptr) {
    return described("identity");
  }
  if (const auto* x = node.as<Number>()) {
    return described("number", {{"raw", nb::bytes(x->value.data(), size_of(x->value.dtype()))}});
  }
  if (const auto* x = node.as<Pointwise>()) {
    return described("pointwise", {{"op", info(x->op).name}});
  }
  if (const auto* x = node.as<Transpose>()) return described("transpose", {{"order", x->order}});
  if (const auto* x = node.as<Slice>()) {
    return described("slice", {{"start", x->window.start}, {"step", x->window.step}});
  }
  if (const auto* x = node.as<UpdateSlice>()) {
    return described("update_slice", {{"start", x->window.start}, {"step", x->window.step}});
  }
  if (const auto* x = node.as<Iota>()) return described("iota", {{"steps", x->steps}});
  if (const auto* x = node.as<Concatenate>()) return described("concatenate", {{"axis", x->axis}});
  if (const auto* x = node.as<Gather>()) return described("gather", {{"axis", x->axis}});
  if (const auto* x = node.as<Scatter>()) {
    return described("scatter", {{"axis", x->axis}, {"fold", x->fold ? info(*x->fold).name : ""}});
  }
  if (const auto* x = node.as<Reduce>()) {
    return described("reduce", {{"op", info(x->op).name}, {"axes", x->axes}});
  }
  if (const auto* x = node.as<ArgReduce>()) {
    return described("arg_reduce", {{"op", info(x->op).name}, {"axis", x->axis}});
  }
  if (const auto* x = node.as<Scan>()) {
    return described("scan",
                     {{"op", info(x->op).name}, {"axis", x->axis}, {"reverse", x->reverse}});
  }
  if (const auto* x = node.as<ArgSort>()) {
    return described("arg_sort", {{"descends", x->order == Order::descending}});
  }
  if (const auto* x = node.as<Softmax>()) {
    return described("softmax", {{"axes", x->axes}, {"is_log", x->is_log}});
  }
  if (const auto* x = node.as<Windows>()) {
    return described("windows", {{"sliding", attributes_of(x->sliding)}});
  }
  if (const auto* x = node.as<MaxPool>()) {
    return described("max_pool", {{"sliding", attributes_of(x->sliding)}});
  }
  if (const auto* x = node.as<Convolution>(); x != nullptr && x->finds != Convolution::filter) {
    return described(x->finds == Convolution::output ? "convolution" : "transposed_convolution",
                     {{"sliding", attributes_of(x->sliding)}, {"groups", x->groups}});
  }
  if (const auto* x = node.as<PoolRegions>(); x != nullptr && !x->spreads_over) {
    return described("pool_regions", {{"scale", x->bins.scale},
                                      {"samples", x->bins.samples},
                                      {"includes_end", x->bins.includes_end}});
  }
  if (const auto* x = node.as<Loop>()) {
    return described("loop", {{"body", x->body},
                              {"carries", x->carries},
                              {"sequences", x->sequences},
                              {"is_reversed", x->is_reversed}});
  }
  return described(node.primitive->describe());
}

/// From inputs like the node's to its results.
std::optional<std::shared_ptr<Graph>> definition_of(const Node& node) {
  const auto* definition = dynamic_cast<const Definition*>(node.primitive.get());
  const auto* operation = node.as<Pointwise>();
  if (definition == nullptr && (operation == nullptr || !is_pattern(operation->op))) return {};
  const auto graph = std::make_shared<Graph>();
  graph->origin = node.origin;
  Values inputs;
  for (const Value input : node.inputs) inputs.push_back(widen(graph->add_input(input.type())));
  const Values results = definition != nullptr ? definition->define(inputs)
                                               : Values{expand_pattern(operation->op, inputs)};
  for (size_t i = 0; i < results.size(); ++i) {
    graph->outputs.push_back(cast(results[i], node.types[i].dtype));
  }
  return graph;
}

/// Each as its id, its dtype's name and its shape.
nb::list listed(const Values& values) {
  nb::list items;
  for (const Value x : values) items.append(nb::make_tuple(x.id(), name_of(x.dtype()), x.shape()));
  return items;
}

}  // namespace

void bind_graphs(nb::module_& module) {
  nb::class_<Graph> graph(module, "Graph", "A function made of primitives.");
  nb::class_<Node>(module, "Node")
      .def_prop_ro("inputs", [](const Node& self) { return listed(self.inputs); })
      .def_prop_ro("results", [](const Node& self) { return listed(self.results()); })
      .def_prop_ro("call",
                   [](const Node& self) {
                     const Origin origin = self.origin ? *self.origin : Origin{};
                     return std::pair(origin.location, origin.name);
                   })
      .def("description", description_of)
      .def("definition", definition_of);
  graph.def_prop_ro("inputs", [](const Graph& self) { return listed(self.inputs()); })
      .def_prop_ro("outputs", [](const Graph& self) { return listed(self.outputs); })
      .def(
          "nodes",
          [](const Graph& self) {
            const ValueMap<int> uses = count_uses(self);
            std::vector<const Node*> nodes;
            for (const Node& node : self.nodes()) {
              if (node.as<Input>() == nullptr && is_used(node, uses)) nodes.push_back(&node);
            }
            return nodes;
          },
          nb::rv_policy::reference_internal, "Those that the outputs depend on, but the inputs.");
}

}  // namespace porcini::bindings
