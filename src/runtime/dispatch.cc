#include "runtime/dispatch.h"

#include <algorithm>

#include "core/bounded_cache.h"
#include "core/error.h"
#include "primitives/pointwise.h"
#include "runtime/tape.h"
#include "runtime/trace.h"

namespace porcini {
namespace {

constexpr size_t cached_calls = 4096;

bool joins_trace(const OperatorInstance& op, const Inputs& inputs) {
  if (Trace::running() == nullptr) return false;
  // A write must not reach a constant that the graph captured.
  return op.definition().effect != Operator::Effect::none ||
         std::ranges::any_of(inputs.operands, [](const Operand& operand) {
           return std::holds_alternative<Tensor>(operand) && std::get<Tensor>(operand).is_traced();
         });
}

std::shared_ptr<const Executable> compile(Backend& backend, const OperatorInstance& op,
                                          const Inputs& inputs, const Arrays& arrays,
                                          bool donates) {
  Graph graph;
  Values operands;
  int numbers = 0;
  for (const Operand& operand : inputs.operands) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    operands.push_back(tensor != nullptr
                           ? graph.add_input(tensor->type())
                           : graph.add<Number>({}, std::get<Scalar>(operand), numbers++).result());
  }
  graph.outputs = op.apply(graph, inputs.arguments, operands);
  return std::make_shared<Executable>(backend, graph, arrays, numbers,
                                      donates ? std::optional(0) : std::nullopt);
}

/// The tensor that the call writes, if any.
const Tensor* target_of(const OperatorInstance& op, const Inputs& inputs) {
  const bool writes = op.definition().effect != Operator::Effect::none && !inputs.operands.empty();
  return writes ? std::get_if<Tensor>(&inputs.operands.front()) : nullptr;
}

/// In `x[i] = x[j]`, the value is a view that keeps `x` from being written in place. It is cheaper
/// to copy the value than all of `x`.
void detach_views_of(const Tensor& target, const Inputs& inputs) {
  for (const Operand& operand : inputs.operands) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    if (tensor != nullptr && tensor->array().buffer == target.array().buffer &&
        tensor->type().bytes() < target.type().bytes()) {
      tensor->rebind(copy_of(Array(tensor->array())));
    }
  }
}

/// Whether nothing else reads the memory of the target, which is first. Its only views must be its
/// own and that one. Two buffers that are exposed may overlap, for all that the engine knows.
bool can_write_in_place(const Arrays& arrays) {
  const auto is_exposed = [](const Array& array) { return array.buffer->is_exposed(); };
  return arrays[0].view_count() <= 2 &&
         !(is_exposed(arrays[0]) && std::any_of(arrays.begin() + 1, arrays.end(), is_exposed));
}

Arrays run_now(const OperatorInstance& op, const Inputs& inputs, bool updates) {
  static BoundedCache<std::shared_ptr<const Executable>> executables(cached_calls);
  thread_local std::string reused_key;
  Backend& backend = current_backend();

  Arrays arrays;
  arrays.reserve(inputs.operands.size());
  std::vector<Scalar> numbers;
  for (const Operand& operand : inputs.operands) {
    if (const auto* tensor = std::get_if<Tensor>(&operand)) {
      arrays.push_back(tensor->array_on(backend));
    } else {
      numbers.push_back(std::get<Scalar>(operand));
    }
  }
  const bool donates = updates && can_write_in_place(arrays);

  std::string& key = reused_key = op.key();
  append_bytes(key, &backend);
  append_bytes(key, donates);
  for (const Argument& argument : inputs.arguments) argument.append_to(key);
  for (const Array& array : arrays) append_layout(key, array);
  for (const Scalar& number : numbers) append_bytes(key, number.dtype());
  const auto executable =
      executables.get(key, [&] { return compile(backend, op, inputs, arrays, donates); });
  return blaming(op.name(), [&] {
    return execute(*executable, arrays, numbers, donates ? arrays[0].buffer.get() : nullptr);
  });
}

Tensors run_or_trace(const OperatorInstance& op, const Inputs& inputs, const Tensor* target) {
  if (joins_trace(op, inputs)) return Trace::running()->record(op, inputs, target);

  const bool updates = target != nullptr && op.definition().effect == Operator::Effect::updates;
  if (updates) detach_views_of(*target, inputs);
  Arrays arrays = run_now(op, inputs, updates);
  if (updates && target->array().buffer->is_exposed()) {
    if (arrays[0].data() != target->array().data()) copy_into(target->array(), arrays[0]);
    arrays[0] = target->array();
  }
  Tensors results;
  results.reserve(arrays.size());
  for (Array& array : arrays) results.emplace_back(std::move(array));
  if (target != nullptr) target->assign(results[0]);
  return updates ? Tensors{*target} : std::move(results);
}

}  // namespace

Tensors dispatch(const OperatorInstance& op, const Inputs& inputs) {
  const Tensor* target = target_of(op, inputs);
  if (!Tape::is_recording()) return run_or_trace(op, inputs, target);
  return Tape::record_call(op, inputs, target, [&] { return run_or_trace(op, inputs, target); });
}

}  // namespace porcini
