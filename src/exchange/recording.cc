// From a trace to a model.

#include <algorithm>
#include <set>

#include "core/error.h"
#include "exchange/model.h"
#include "primitives/pointwise.h"
#include "runtime/trace.h"

namespace porcini {
namespace {

using Role = Model::Held::Role;

/// A step, with its operands and results still those of the traced graph.
struct Seen {
  Model::Step step;
  Values operands;
  std::vector<int> results;
};

std::vector<bool> flags_of(const Argument& flags) {
  std::vector<bool> found;
  for (const Argument& flag : std::get<Sequence>(flags)) found.push_back(std::get<bool>(flag));
  return found;
}

Model::Step step_of(const OperatorInstance& op, const Sequence& arguments) {
  if (op.twins.empty()) return {op, arguments, {}, {}, 0};
  const Sequence& lineage = op.attributes();
  Model::Step step{
      {find_operator(std::get<std::string>(lineage[0])), std::get<Sequence>(lineage[1])},
      std::get<Sequence>(lineage[2]),
      {},
      {},
      0};
  for (size_t i = 3; i < lineage.size(); i += 2) {
    step.gradients.push_back({flags_of(lineage[i]), flags_of(lineage[i + 1])});
  }
  return step;
}

/// Drops the calls that no output depends on. Returns, by id, which values are still read.
std::vector<bool> prune(std::vector<Seen>& calls, const Graph& graph) {
  std::vector<bool> is_read(graph.value_count());
  for (const Value output : graph.outputs) is_read[output.id()] = true;
  const auto is_needed = [&](const Seen& call) {
    return std::ranges::any_of(call.results, [&](int id) -> bool { return is_read[id]; });
  };
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    if (!is_needed(*call)) continue;
    for (const Value operand : call->operands) is_read[operand.id()] = true;
  }
  std::erase_if(calls, std::not_fn(is_needed));
  return is_read;
}

/// Gives each captured tensor its role, and a name of its own.
class Naming {
 public:
  explicit Naming(const std::vector<Model::Held>& known) {
    for (const Model::Held& each : known) known_.emplace(each.tensor.identity(), &each);
  }

  Model::Held held(const Tensor& tensor) {
    const auto found = known_.find(tensor.identity());
    Model::Held held = found != known_.end()   ? *found->second
                       : tensor.is_parameter() ? Model::Held{"state", Role::state, tensor}
                                               : Model::Held{"constant", Role::constant, tensor};
    const std::string stem = held.name;
    while (!taken_.insert(held.name).second) held.name = text(stem, '_', ++repeats_[stem]);
    return held;
  }

 private:
  std::map<const void*, const Model::Held*> known_;
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

Model numbered(const Function& function, std::vector<Seen> calls, Naming naming) {
  const Graph& graph = function.graph();
  const std::vector<bool> is_read = prune(calls, graph);
  std::map<int, int> numbers;
  const auto add = [&](int id) { numbers.emplace(id, static_cast<int>(numbers.size())); };
  const auto number_of = [&](Value value) {
    if (numbers.contains(value.id())) return numbers[value.id()];
    fail(ErrorKind::not_implemented, value.node->origin->location, ": ", value.node->origin->name,
         " runs Python, which a file cannot hold; expected built-in operators.");
  };

  Model model;
  auto input = graph.inputs().begin();
  for (int i = 0; i < function.argument_count(); ++i, ++input) {
    model.inputs.push_back(input->type());
    add(input->id());
  }
  std::set<const void*> written;
  for (const Tensor& tensor : function.closure().written) written.insert(tensor.identity());
  std::map<const void*, int> positions;
  for (const Tensor& tensor : function.closure().captured) {
    const int id = input++->id();
    if (!is_read[id] && !written.contains(tensor.identity())) continue;
    positions[tensor.identity()] = static_cast<int>(model.held.size());
    model.held.push_back(naming.held(tensor));
    add(id);
  }
  for (Seen& call : calls) {
    for (const Value operand : call.operands) {
      const auto* number = operand.node->as<Number>();
      if (number != nullptr && !operand.node->origin) {
        call.step.operands.emplace_back(std::in_place_type<Scalar>, number->value);
      } else {
        call.step.operands.emplace_back(number_of(operand));
      }
    }
    std::ranges::for_each(call.results, add);
    model.steps.push_back(std::move(call.step));
  }
  auto output = graph.outputs.begin();
  for (int i = 0; i < function.result_count(); ++i) model.outputs.push_back(number_of(*output++));
  for (const Tensor& tensor : function.closure().written) {
    model.updates.emplace_back(positions.at(tensor.identity()), number_of(*output++));
  }
  return model;
}

}  // namespace

Model record_model(const Types& inputs, const std::function<Tensors(const Tensors&)>& function,
                   const std::vector<Model::Held>& known, const Locator& locate) {
  std::vector<Seen> calls;
  Trace trace(locate);
  trace.observer = [&](const OperatorInstance& op, const Sequence& arguments,
                       const Values& operands, const Origin& origin) {
    Seen call{step_of(op, arguments), {}, origin.results};
    for (const Value entered : operands) call.operands.push_back(entered.node->inputs[0]);
    call.step.result_count = static_cast<int>(origin.results.size());
    call.step.location = origin.location;
    calls.push_back(std::move(call));
  };
  Tensors arguments;
  for (const TensorType& type : inputs) arguments.push_back(trace.add_argument(type));
  const std::shared_ptr<Function> traced = trace.finish(function(arguments));
  return numbered(*traced, std::move(calls), Naming(known));
}

}  // namespace porcini
