#include "runtime/dispatch.h"

#include <algorithm>

#include "core/bounded_cache.h"
#include "core/error.h"
#include "primitives/pointwise.h"
#include "runtime/precision.h"
#include "runtime/profile.h"
#include "runtime/rollback.h"
#include "runtime/tape.h"
#include "runtime/trace.h"
#include "runtime/watch.h"

namespace porcini {
namespace {

constexpr size_t cached_calls = 4096;

bool joins_trace(const OperatorInstance& op, const Inputs& inputs) {
  if (Trace::running() == nullptr) return false;
  // A write must not reach a constant that the graph captured.
  return !op.assigned().empty() || std::ranges::any_of(inputs.operands, [](const Operand& operand) {
    return std::holds_alternative<Tensor>(operand) && std::get<Tensor>(operand).is_traced();
  });
}

std::shared_ptr<const Executable> compile(Backend& backend, const OperatorInstance& op,
                                          const Inputs& inputs, const Arrays& arrays, bool donates,
                                          std::vector<bool> expiring) {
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
  const Arguments arguments{.number_count = numbers,
                            .donated = donates ? std::optional(0) : std::nullopt,
                            .expiring = std::move(expiring)};
  return blaming(op.name(),
                 [&] { return std::make_shared<Executable>(backend, graph, arrays, arguments); });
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

Arrays run_now(const OperatorInstance& op, const Inputs& inputs, const Tensors& targets,
               bool updates) {
  static BoundedCache<std::shared_ptr<const Executable>> executables(cached_calls);
  thread_local std::string reused_key;
  Backend& backend = current_backend();

  Arrays arrays;
  arrays.reserve(inputs.operands.size());
  std::vector<Scalar> numbers;
  std::vector<bool> expiring;
  for (const Operand& operand : inputs.operands) {
    if (const auto* tensor = std::get_if<Tensor>(&operand)) {
      arrays.push_back(tensor->array_on(backend));
      if (!targets.empty())
        expiring.push_back(!updates &&
                           std::ranges::count(targets, tensor->identity(), &Tensor::identity) > 0);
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
      executables.get(key, [&] { return compile(backend, op, inputs, arrays, donates, expiring); });
  Occasion occasion{.expired = std::move(expiring)};
  for (size_t i = 0; i < occasion.expired.size(); ++i)
    occasion.expired[i] = occasion.expired[i] && is_expendable(arrays[i]);
  const auto run = [&] {
    return execute(*executable, arrays, numbers, donates ? arrays[0].buffer.get() : nullptr,
                   occasion);
  };
  return blaming(op.name(), [&] { return is_profiling() ? profile_call(op.name(), run) : run(); });
}

Tensors run_and_assign(const OperatorInstance& op, const Inputs& inputs, const Tensors& targets) {
  std::ranges::for_each(targets, note_write);
  const bool in_place = op.definition().assigns_in_place && !targets.empty();
  if (in_place) detach_views_of(targets[0], inputs);
  Arrays arrays = run_now(op, inputs, targets, in_place);
  if (in_place && targets[0].array().buffer->is_exposed()) {
    const Array& own = targets[0].array();
    if (arrays.back().data() != own.data()) copy_into(own, arrays.back());
    arrays.back() = own;
  }
  Tensors results;
  results.reserve(arrays.size());
  for (Array& array : arrays) results.emplace_back(std::move(array));
  auto value = results.end() - std::ssize(targets);
  for (const Tensor& target : targets) target.assign(*value++);
  return results;
}

/// The results, and then the targets' new values.
Tensors run_or_trace(const OperatorInstance& op, const Inputs& inputs, const Tensors& targets) {
  if (joins_trace(op, inputs)) return Trace::running()->record(op, inputs, targets);
  const auto run = [&] { return run_and_assign(op, inputs, targets); };
  return is_watching() ? watch_call(op, inputs, run) : run();
}

}  // namespace

Tensors targets_of(const OperatorInstance& op, const Inputs& inputs) {
  Tensors targets;
  for (const size_t input : op.assigned()) {
    const auto* given = inputs.arguments.at(input).as<OperandRef>();
    if (given != nullptr && !given->is_number) {
      targets.push_back(std::get<Tensor>(inputs.operands[given->position]));
    }
  }
  return targets;
}

Tensors dispatch(const OperatorInstance& op, const Inputs& inputs) {
  if (const std::optional<Inputs> cast = cast_to_precision(op, inputs)) return dispatch(op, *cast);
  const Tensors targets = targets_of(op, inputs);
  const auto run = [&] { return run_or_trace(op, inputs, targets); };
  Tensors results = Tape::is_recording() ? Tape::record_call(op, inputs, targets, run) : run();
  results.erase(results.end() - std::ssize(targets), results.end());
  return results;
}

}  // namespace porcini
