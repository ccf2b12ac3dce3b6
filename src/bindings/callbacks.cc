// Python functions as nodes of a graph.

#include <algorithm>

#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "core/error.h"
#include "runtime/tape.h"
#include "runtime/trace.h"

namespace porcini::bindings {
namespace {

/// A graph may run, and be dropped, while its thread does not hold the interpreter lock.
std::shared_ptr<const nb::callable> shared_without_lock(const nb::callable& function) {
  return {new nb::callable(function), [](const nb::callable* held) {
            const nb::gil_scoped_acquire locked;
            delete held;
          }};
}

/// The function gets copies, since it may keep them and the graph reuses its memory.
void call_back(const nb::callable& function, const Types& inputs, const Types& results,
               std::span<std::byte* const> addresses) {
  const nb::gil_scoped_acquire locked;
  auto address = addresses.begin();
  Tensors operands;
  for (const TensorType& type : inputs) {
    const Array copy = allocate_array(backend_of(Device::cpu), type);
    std::copy_n(*address++, type.bytes(), copy.data());
    operands.emplace_back(copy);
  }
  Tensors found;
  Tape::hide([&] { found = nb::cast<Tensors>(call_python(function, to_python(operands))); });
  if (!std::ranges::equal(found, results, {}, &Tensor::type)) {
    fail(ErrorKind::runtime, "a callback returned other types than it was traced with.");
  }
  for (const Tensor& result : found) {
    std::copy_n(result.exposable_array().data(), result.type().bytes(), *address++);
  }
}

nb::tuple record_callback(const std::string& name, const nb::callable& function,
                          const Tensors& operands,
                          const std::vector<std::pair<int, Shape>>& result_types) {
  if (Trace::running() == nullptr) fail(ErrorKind::runtime, name, ": no graph is being traced.");
  Types inputs;
  Types results;
  for (const Tensor& operand : operands) inputs.push_back(operand.type());
  for (const auto& [code, shape] : result_types) results.push_back(type_from(code, shape));
  const auto callback = [held = shared_without_lock(function), inputs,
                         results](std::span<std::byte* const> addresses) {
    call_back(*held, inputs, results, addresses);
  };
  return to_python(Trace::running()->record(name, callback, operands, results));
}

}  // namespace

void bind_callbacks(nb::module_& module) {
  module.def("record_callback", record_callback,
             "Has the graph call a function, from a tuple of tensors to a list of them. Their "
             "types are given as dtype codes and shapes.");
}

}  // namespace porcini::bindings
