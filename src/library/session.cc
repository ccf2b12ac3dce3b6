#include "library/session.h"

#include <algorithm>

#include "backends/cpu/cpu_backend.h"
#include "core/error.h"
#include "exchange/model_file.h"
#include "runtime/function.h"

namespace porcini {
namespace {

Function::Closure closure_of(const Model& model) {
  Function::Closure closure;
  for (const Model::Held& held : model.held) closure.captured.push_back(held.tensor);
  for (const auto& update : model.updates) {
    closure.written.push_back(closure.captured[update.first]);
  }
  return closure;
}

HostTensor zeros(const TensorType& type) {
  return {std::string(name_of(type.dtype)), type.shape, std::vector<std::byte>(type.bytes())};
}

Tensor copied(const HostTensor& given, const TensorType& type) {
  if (given.dtype != name_of(type.dtype) || given.shape != type.shape ||
      std::ssize(given.bytes) != type.bytes()) {
    fail(ErrorKind::value, "got ", given.dtype, given.shape, " in ", given.bytes.size(),
         " bytes; expected ", type, " in ", type.bytes(), '.');
  }
  Array array = allocate_array(cpu::backend(), type);
  std::ranges::copy(given.bytes, array.data());
  return Tensor(std::move(array));
}

}  // namespace

struct Session::Loaded {
  Types inputs;
  Function function;

  explicit Loaded(const Model& model)
      : inputs(model.inputs), function(model.graph(), closure_of(model)) {}
};

Session::Session(const std::filesystem::path& path) {
  use_backend(cpu::backend());
  loaded_ = blaming(path.string(), [&] { return std::make_unique<Loaded>(read_model(path)); });
}

Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

std::vector<HostTensor> Session::make_inputs() const {
  std::vector<HostTensor> inputs;
  std::ranges::transform(loaded_->inputs, std::back_inserter(inputs), zeros);
  return inputs;
}

std::vector<HostTensor> Session::run(const std::vector<HostTensor>& inputs) {
  const Types& types = loaded_->inputs;
  if (inputs.size() != types.size()) {
    fail(ErrorKind::type, "got ", inputs.size(), " inputs; expected ", types.size(), '.');
  }
  Tensors arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    arguments.push_back(blaming(text("input ", i), [&] { return copied(inputs[i], types[i]); }));
  }
  std::vector<HostTensor> outputs;
  for (const Tensor& result : loaded_->function(arguments)) {
    std::vector<std::byte>& bytes = outputs.emplace_back(zeros(result.type())).bytes;
    std::copy_n(result.exposable_array().data(), bytes.size(), bytes.begin());
  }
  return outputs;
}

}  // namespace porcini
