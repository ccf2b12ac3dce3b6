#include "runtime/function.h"

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "operators/argument.h"
#include "runtime/rollback.h"

namespace porcini {

Function::Function(std::shared_ptr<const Graph> graph, Closure closure)
    : graph_(std::move(graph)), closure_(std::move(closure)) {
  if (closure_.captured.empty()) return;
  std::unordered_set<const void*> written;
  for (const Tensor& parameter : closure_.written) written.insert(parameter.identity());
  arguments_.expiring = arguments_.steady = std::vector(argument_count(), false);
  for (const Tensor& tensor : closure_.captured) {
    arguments_.expiring.push_back(written.contains(tensor.identity()));
    arguments_.steady.push_back(!arguments_.expiring.back());
  }
}

int Function::argument_count() const {
  return static_cast<int>(graph_->inputs().size() - closure_.captured.size());
}

int Function::result_count() const {
  return static_cast<int>(graph_->outputs.size() - closure_.written.size());
}

bool Function::is_current() const {
  const auto traced = std::span(graph_->inputs()).subspan(argument_count());
  return std::ranges::equal(closure_.captured, traced, {}, &Tensor::type, &Value::type);
}

Arrays Function::inputs_for(const Tensors& arguments) const {
  Arrays inputs;
  inputs.reserve(graph_->inputs().size());
  for (const Tensors* tensors : {&arguments, &closure_.captured}) {
    for (const Tensor& tensor : *tensors) inputs.push_back(tensor.array_on(current_backend()));
  }
  return inputs;
}

Occasion Function::occasion_for(const Arrays& inputs) const {
  Occasion occasion{"stamp", arguments_.expiring};
  bool is_known = true;
  size_t i = argument_count();
  for (const Tensor& tensor : closure_.captured) {
    if (arguments_.expiring[i]) {
      occasion.expired[i] = is_expendable(inputs[i]);
    } else {
      is_known &= !inputs[i].buffer->is_exposed();
      append_bytes(occasion.stamp, tensor.version());
      append_bytes(occasion.stamp, tensor.exposures());
    }
    ++i;
  }
  if (!is_known) occasion.stamp.clear();
  return occasion;
}

std::shared_ptr<const Executable> Function::compiled(const Arrays& inputs) const {
  Backend& backend = current_backend();
  std::string key;
  append_bytes(key, &backend);
  for (const Array& input : inputs) append_layout(key, input);
  return executables_.get(key, [&] {
    if (!std::ranges::equal(inputs, graph_->inputs(), {}, &Array::type, &Value::type)) {
      fail(ErrorKind::type, "a graph was called with other types than it was traced for.");
    }
    return std::make_shared<const Executable>(backend, *graph_, inputs, arguments_);
  });
}

std::shared_ptr<const Executable> Function::executable_for(const Tensors& arguments) const {
  return compiled(inputs_for(arguments));
}

Tensors Function::operator()(const Tensors& arguments) const {
  for (const Tensor& parameter : closure_.written) note_write(parameter);
  const Arrays inputs = inputs_for(arguments);
  Arrays outputs = execute(*compiled(inputs), inputs, {}, nullptr, occasion_for(inputs));
  Tensors results;
  auto output = outputs.begin();
  for (int i = 0; i < result_count(); ++i) results.emplace_back(std::move(*output++));
  for (const Tensor& parameter : closure_.written) parameter.assign(Tensor(std::move(*output++)));
  return results;
}

}  // namespace porcini
