#include "runtime/trace.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "core/scoped.h"
#include "primitives/pointwise.h"
#include "primitives/views.h"

namespace porcini {
namespace {

constexpr int64_t largest_guard_bytes = 4096;

thread_local Trace* running_trace = nullptr;

bool is_same(const Array& a, const Array& b) {
  return a.buffer == b.buffer && a.layout == b.layout && a.byte_offset == b.byte_offset;
}

}  // namespace

Trace::Trace(Locator locate, Walk* walk)
    : locate_(std::move(locate)), walk_(walk), outer_(std::exchange(running_trace, this)) {}

Trace::~Trace() { running_trace = outer_; }

Trace* Trace::running() { return running_trace; }

void Trace::pause(const std::function<void()>& work) {
  const Scoped paused(running_trace, nullptr);
  work();
}

Tensor Trace::add_argument(const TensorType& type) { return stand_in(graph_->add_input(type)); }

Tensor Trace::stand_in(Value value) {
  Tensor tensor(Array{nullptr, std::make_shared<Layout>(Layout{value.type(), {}})});
  bindings_.emplace(tensor.identity(), Binding{tensor, value, tensor.state_->version, true});
  return tensor;
}

bool Trace::defines(const Tensor& tensor) const {
  const auto found = bindings_.find(tensor.identity());
  return found != bindings_.end() && found->second.is_defined;
}

Tensor::Version Trace::version_of(const Tensor& tensor) const {
  return defines(tensor) ? bindings_.at(tensor.identity()).version : tensor.state_->version;
}

Tensor Trace::frozen(const Tensor& tensor) {
  Tensor twin = stand_in(binding_of(tensor).value);
  binding_of(twin).version = version_of(tensor);
  return twin;
}

Trace::Binding& Trace::binding_of(const Tensor& tensor) {
  const auto found = bindings_.find(tensor.identity());
  if (found != bindings_.end()) {
    Binding& binding = found->second;
    // Python may give a constant other contents between two uses.
    if (tensor.is_traced() || is_same(*binding.captured, tensor.array())) return binding;
  }
  closure_.captured.push_back(tensor.is_parameter() ? tensor : tensor.frozen());
  graph_->origin = nullptr;
  Binding binding{tensor, graph_->add_input(tensor.type()), tensor.state_->version, false};
  if (!tensor.is_parameter()) binding.captured = tensor.array();
  return bindings_.insert_or_assign(tensor.identity(), std::move(binding)).first->second;
}

Origin& Trace::enter_call(Origin origin, const std::vector<std::string>& names, Values& operands) {
  origin.stage = stage;
  const auto shared = std::make_shared<Origin>(std::move(origin));
  graph_->origin = shared;
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = graph_->add<Enter>({operands[i]}, names[i]).result();
  }
  return *shared;
}

// No two results are one value, so that a plan can treat each in its own way.
Tensors Trace::leave_call(Origin& origin, const Values& results) {
  Tensors tensors;
  std::unordered_set<int> seen;
  for (Value value : results) {
    if (!seen.insert(value.id()).second) value = graph_->add<StopGradient>({value}).result();
    origin.results.push_back(value.id());
    tensors.push_back(stand_in(value));
  }
  return tensors;
}

Tensors Trace::record(const OperatorInstance& op, const Inputs& inputs, const Tensors& targets) {
  graph_->origin = nullptr;
  Values operands;
  for (const Operand& operand : inputs.operands) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    operands.push_back(tensor != nullptr
                           ? binding_of(*tensor).value
                           : graph_->add<Number>({}, std::get<Scalar>(operand)).result());
  }
  Origin& origin = enter_call({op.name(), location(), op.strategy, op.out_strategy, {}, op.twins},
                              op.operand_names(inputs.arguments), operands);

  const Values values = op.apply(*graph_, inputs.arguments, operands);
  Tensors results = leave_call(origin, values);
  if (observer) observer(op, inputs.arguments, operands, origin);
  size_t next = values.size() - targets.size();
  for (const Tensor& target : targets) {
    Binding& binding = binding_of(target);
    if (target.is_parameter() && !binding.is_defined) closure_.written.push_back(target);
    binding.value = binding_of(results[next]).value;
    binding.version = results[next++].version();
    binding.is_defined = true;
  }
  return results;
}

Tensors Trace::record(const std::string& name, Callback::Function function, const Tensors& operands,
                      Types results) {
  Values values;
  std::vector<std::string> names;
  for (const Tensor& operand : operands) {
    names.push_back(text("inputs[", values.size(), ']'));
    values.push_back(binding_of(operand).value);
  }
  Origin& origin = enter_call({name, location()}, names, values);
  const Node& node =
      graph_->add<Callback>(values, std::move(function), std::move(results), graph_->value_count());
  return leave_call(origin, node.results());
}

Tensor Trace::read(const Tensor& tensor) {
  const TensorType& type = tensor.type();
  if (const auto origin = walk_ == nullptr ? binding_of(tensor).value.node->origin : nullptr) {
    fail(ErrorKind::traced_value, "the elements of the result of ", origin->name,
         " are needed, but are unknown while its graph is traced.");
  }
  const bool is_discrete = type.dtype == DType::boolean || dtypes::integers.has(type.dtype);
  if (walk_ == nullptr || !is_discrete || type.bytes() > largest_guard_bytes) {
    tensor.require_untraced();
  }
  if (reader) return reader(tensor);
  const Value value = binding_of(tensor).value;
  if (!outcomes_.contains(value.id())) {
    pause([&] {
      std::string outcome = walk_->guard(graph_, closure_.captured, value, location());
      outcomes_.emplace(value.id(), std::move(outcome));
    });
  }
  Array elements = allocate_array(backend_of(Device::cpu), type);
  std::ranges::copy(outcomes_.at(value.id()), reinterpret_cast<char*>(elements.data()));
  return Tensor(std::move(elements));
}

std::shared_ptr<Function> Trace::finish(const Tensors& results, int ending) {
  for (const Tensor& result : results) graph_->outputs.push_back(binding_of(result).value);
  for (const Tensor& written : closure_.written) {
    graph_->outputs.push_back(binding_of(written).value);
  }
  if (walk_ == nullptr || !walk_->has_met_guard()) {
    return std::make_shared<Function>(graph_, closure_);
  }
  walk_->end(graph_, closure_, ending);
  return nullptr;
}

}  // namespace porcini
