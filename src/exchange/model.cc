#include "exchange/model.h"

#include <algorithm>
#include <span>

#include "core/error.h"
#include "primitives/pointwise.h"
#include "primitives/views.h"
#include "transforms/gradient.h"

namespace porcini {
namespace {

/// The step's operator, differentiated `order` times.
OperatorInstance operator_of(const Model::Step& step, size_t order) {
  OperatorInstance op = step.op;
  for (size_t i = 0; i < order; ++i) {
    op = op.gradient(i == 0 ? step.arguments : Sequence(), step.gradients[i]);
  }
  return op;
}

Values apply_step(Graph& graph, const Model::Step& step, size_t order, Values operands);

/// A gradient trusts its caller: to give it the results of the call, and gradients of their types.
void check_gradient(const Model::Step& step, size_t order, const Values& all) {
  const OperatorInstance::Activity& activity = step.gradients[order - 1];
  Graph scratch;
  Values operands;
  auto given = all.begin() + std::ranges::count(activity.results, true);
  bool fits = true;
  for (const bool is_active : activity.operands) {
    fits &= !is_active || has_gradient(given->dtype());
    operands.push_back(scratch.add_input(given++->type()));
  }
  const Values results = apply_step(scratch, step, order - 1, operands);
  fits &= std::ranges::equal(results, std::span(given, all.end()), {}, &Value::type, &Value::type);
  auto seed = all.begin();
  for (size_t i = 0; fits && i < results.size(); ++i) {
    if (!activity.results[i]) continue;
    fits = has_gradient(seed->dtype()) && seed->type() == results[i].type();
    ++seed;
  }
  if (!fits) {
    fail(ErrorKind::value, step.op.name(),
         ": its gradient has operands of other types; expected those of the call.");
  }
}

Values apply_step(Graph& graph, const Model::Step& step, size_t order, Values operands) {
  if (order > 0) check_gradient(step, order, operands);
  const OperatorInstance op = operator_of(step, order);
  graph.origin = std::make_shared<const Origin>(Origin{op.name(), step.location});
  // As in a trace, so that a gradient can tell two uses of one value apart.
  for (Value& operand : operands) operand = graph.add<Enter>({operand}, "").result();
  return op.apply(graph, step.arguments, operands);
}

/// A step writes variables of its own, since a later one may read what they held before.
Tensors dispatch_step(const Model::Step& step, const Tensors& values) {
  const OperatorInstance op = operator_of(step, step.gradients.size());
  Inputs inputs;
  Sequence references;
  for (const auto& operand : step.operands) {
    const int* value = std::get_if<int>(&operand);
    references.emplace_back(inputs.add_operand(value != nullptr ? Operand(values[*value].frozen())
                                                                : std::get<Scalar>(operand)));
  }
  inputs.arguments = step.gradients.empty() ? step.arguments : Sequence(1, Argument(references));
  Tensors results = dispatch(op, inputs);
  std::ranges::copy(targets_of(op, inputs), std::back_inserter(results));
  return results;
}

void check_type(const std::string& subject, const TensorType& given, const TensorType& expected) {
  if (given == expected) return;
  fail(given.dtype == expected.dtype ? ErrorKind::value : ErrorKind::type, subject, " is ", given,
       "; expected ", expected, ", as when the model was exported.");
}

}  // namespace

std::shared_ptr<Graph> Model::graph() const {
  auto graph = std::make_shared<Graph>();
  for (const TensorType& type : inputs) graph->add_input(type);
  for (const Held& each : held) graph->add_input(each.tensor.type());
  Values values = graph->inputs();
  for (const Step& step : steps) {
    Values operands;
    for (const auto& operand : step.operands) {
      const int* value = std::get_if<int>(&operand);
      operands.push_back(value != nullptr
                             ? values[*value]
                             : graph->add<Number>({}, std::get<Scalar>(operand)).result());
    }
    const Values results = apply_step(*graph, step, step.gradients.size(), operands);
    if (std::ssize(results) != step.result_count) {
      fail(ErrorKind::value, step.op.name(), ": the step has ", step.result_count,
           " results; expected ", results.size(), '.');
    }
    values.insert(values.end(), results.begin(), results.end());
  }
  for (const int output : outputs) graph->outputs.push_back(values[output]);
  for (const auto& [position, value] : updates) {
    check_type(text("the update of '", held[position].name, '\''), values[value].type(),
               held[position].tensor.type());
    graph->outputs.push_back(values[value]);
  }
  return graph;
}

Tensors Model::call(const Tensors& arguments, const Tensors& tensors) const {
  if (arguments.size() != inputs.size()) {
    fail(ErrorKind::type, "the model got ", arguments.size(), " tensors; expected ", inputs.size(),
         '.');
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    check_type(text("input ", i), arguments[i].type(), inputs[i]);
  }
  Tensors values = arguments;
  for (size_t i = 0; i < held.size(); ++i) {
    check_type(text('\'', held[i].name, '\''), tensors.at(i).type(), held[i].tensor.type());
    values.push_back(tensors[i]);
  }
  for (const Step& step : steps) {
    std::ranges::move(dispatch_step(step, values), std::back_inserter(values));
  }

  Tensors results;
  for (const int output : outputs) results.push_back(values[output].frozen());
  Tensors updated;
  for (const auto& update : updates) updated.push_back(values[update.second].frozen());
  static const OperatorInstance assign(find_operator("Assign"), {});
  for (size_t i = 0; i < updates.size(); ++i) {
    Inputs sides;
    sides.arguments = {sides.add_operand(tensors[updates[i].first]), sides.add_operand(updated[i])};
    dispatch(assign, sides);
  }
  return results;
}

}  // namespace porcini
