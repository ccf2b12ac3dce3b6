#include <algorithm>

#include "ir/rewrite.h"
#include "primitives/collectives.h"
#include "primitives/patterns.h"
#include "primitives/special.h"
#include "primitives/views.h"
#include "transforms/program.h"
#include "transforms/steady.h"

namespace porcini {
namespace {

bool is_half(DType dtype) { return dtypes::halves.has(dtype); }

/// Every operation rounds its result to half precision, fused or not, so that graph mode gives
/// the bits that eager mode gives.
Value through_float32(const Pointwise& operation, Values inputs) {
  if (operation.op == Op::cast) return cast(cast(inputs[0], DType::f32), operation.result);
  for (Value& input : inputs) input = widen(input);
  return cast(pointwise(operation.op, inputs), operation.result);
}

/// The libraries take float32, with elements.
Values library_or_definition(Graph& graph, const Node& node, Values inputs, bool has_library) {
  for (Value& input : inputs) input = widen(input);
  const bool suits = inputs[0].dtype() == DType::f32 && std::ranges::all_of(inputs, &Value::size);
  Values results = has_library && as_routine(node) != nullptr && suits
                       ? replicate(graph, node, inputs)
                       : dynamic_cast<const Definition&>(*node.primitive).define(inputs);
  for (size_t i = 0; i < results.size(); ++i) results[i] = cast(results[i], node.types[i].dtype);
  return results;
}

/// MPI folds no half precision, and NCCL no 16-bit integers.
bool is_narrow_fold(const Node& node) {
  const bool folds = node.as<AllReduce>() != nullptr || node.as<ReduceScatter>() != nullptr;
  return folds && size_of(node.inputs[0].dtype()) < size_of(DType::f32);
}

}  // namespace

std::unique_ptr<Graph> legalize(const Graph& graph, Capabilities capabilities) {
  return rewritten(graph, [&](Graph& result, const Node& node, const Values& inputs) -> Values {
    if (node.as<Enter>() != nullptr || node.as<StopGradient>() != nullptr) return inputs;
    if (node.as<WithSlope>() != nullptr) return {inputs[0]};
    if (is_narrow_fold(node)) {
      const DType dtype = inputs[0].dtype();
      const Value wide = cast(inputs[0], is_half(dtype) ? DType::f32 : DType::i32);
      return {cast(replicate(result, node, {wide})[0], dtype)};
    }
    if (const auto* operation = node.as<Pointwise>()) {
      if (is_pattern(operation->op) && !capabilities.patterns) {
        return {expand_pattern(operation->op, inputs)};
      }
      if (operation->op != Op::select &&
          (is_half(inputs[0].dtype()) || is_half(operation->result))) {
        return {through_float32(*operation, inputs)};
      }
    } else if (dynamic_cast<const Definition*>(node.primitive.get()) != nullptr) {
      if (capabilities.adopt != nullptr) {
        if (auto own = capabilities.adopt(node, inputs)) return *std::move(own);
      }
      return library_or_definition(result, node, inputs, capabilities.library);
    }
    return replicate(result, node, inputs);
  });
}

std::unique_ptr<Graph> specialize(std::unique_ptr<Graph> graph, const std::vector<bool>& steady,
                                  Capabilities capabilities) {
  if (capabilities.specialize == nullptr || std::ranges::none_of(graph->nodes(), as_routine))
    return graph;
  const ValueMap<uint8_t> is_steady = find_steady(*graph, steady);
  return rewritten(*graph, [&](Graph& result, const Node& node, const Values& inputs) -> Values {
    if (as_routine(node) != nullptr && !inputs.empty()) {
      const bool is_last_steady =
          is_steady[node.inputs.back()] != 0 && is_steady[node.result()] == 0;
      if (const auto better = capabilities.specialize(node, inputs, is_last_steady))
        return {*better};
    }
    return replicate(result, node, inputs);
  });
}

}  // namespace porcini
