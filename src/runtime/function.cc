#include "runtime/function.h"

#include <algorithm>

#include "core/error.h"
#include "operators/argument.h"

namespace porcini {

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

std::shared_ptr<const Executable> Function::compiled(const Arrays& inputs) const {
  Backend& backend = current_backend();
  std::string key;
  append_bytes(key, &backend);
  for (const Array& input : inputs) append_layout(key, input);
  return executables_.get(key, [&] {
    if (!std::ranges::equal(inputs, graph_->inputs(), {}, &Array::type, &Value::type)) {
      fail(ErrorKind::type, "a graph was called with other types than it was traced for.");
    }
    return std::make_shared<const Executable>(backend, *graph_, inputs);
  });
}

std::shared_ptr<const Executable> Function::executable_for(const Tensors& arguments) const {
  return compiled(inputs_for(arguments));
}

Tensors Function::operator()(const Tensors& arguments) const {
  const Arrays inputs = inputs_for(arguments);
  Arrays outputs = execute(*compiled(inputs), inputs);
  Tensors results;
  auto output = outputs.begin();
  for (int i = 0; i < result_count(); ++i) results.emplace_back(std::move(*output++));
  for (const Tensor& parameter : closure_.written) parameter.assign(Tensor(std::move(*output++)));
  return results;
}

}  // namespace porcini
