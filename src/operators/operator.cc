#include "operators/operator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "operators/call.h"

namespace porcini {
namespace {

template <class T>
bool holds(const Argument& argument) {
  return argument.as<T>() != nullptr;
}

template <bool IsNumber>
bool is_operand(const Argument& argument) {
  return holds<OperandRef>(argument) && argument.as<OperandRef>()->is_number == IsNumber;
}

template <bool (*IsItem)(const Argument&)>
bool is_sequence_of(const Argument& argument) {
  return holds<Sequence>(argument) && std::ranges::all_of(*argument.as<Sequence>(), IsItem);
}

bool is_real(const Argument& argument) {
  return holds<double>(argument) || holds<int64_t>(argument);
}

bool is_pair(const Argument& argument) {
  return is_sequence_of<holds<int64_t>>(argument) && argument.as<Sequence>()->size() == 2;
}

struct Kind {
  Takes takes;
  std::string_view wording;
  std::string_view annotation;
  bool (*matches)(const Argument&);
};

constexpr std::array<Kind, 13> kinds{{
    {Takes::tensor, "a Tensor", "Tensor", is_operand<false>},
    {Takes::number, "a number", "complex", is_operand<true>},
    {Takes::tensors, "a tuple or list of Tensors", "Sequence[Tensor]",
     is_sequence_of<is_operand<false>>},
    {Takes::boolean, "a bool", "bool", holds<bool>},
    {Takes::integer, "an int", "int", holds<int64_t>},
    {Takes::integers, "a tuple or list of ints", "Sequence[int]", is_sequence_of<holds<int64_t>>},
    {Takes::pairs, "a tuple or list of pairs of ints", "Sequence[Sequence[int]]",
     is_sequence_of<is_pair>},
    {Takes::real, "a float", "float", holds<double>},
    {Takes::reals, "a tuple or list of floats", "Sequence[float]", is_sequence_of<is_real>},
    {Takes::string, "a str", "str", holds<std::string>},
    {Takes::dtype, "a dtype", "Type", holds<DType>},
    {Takes::none, "None", "None", holds<std::monostate>},
    {Takes::subscript, "a subscript", "tuple[object, ...]", holds<Sequence>},
}};

bool accepts(const Parameter& parameter, const Argument& argument) {
  return std::ranges::any_of(kinds, [&](const Kind& kind) {
    return includes(parameter.takes, kind.takes) && kind.matches(argument);
  });
}

/// In MindSpore's graphs one int over another is an int, so programs put such quotients in shapes.
Argument with_whole_floats_as_ints(Argument argument) {
  constexpr double exact_below = 0x1p53;
  if (auto* items = std::get_if<Sequence>(&argument)) {
    for (Argument& item : *items) {
      const auto* real = item.as<double>();
      const bool is_whole =
          real != nullptr && std::trunc(*real) == *real && std::abs(*real) < exact_below;
      item = is_whole ? Argument(static_cast<int64_t>(*real)) : with_whole_floats_as_ints(item);
    }
  }
  return argument;
}

Sequence checked(const std::vector<Parameter>& parameters, Sequence arguments) {
  if (arguments.size() != parameters.size()) {
    fail(ErrorKind::type, "got ", arguments.size(), " arguments; expected ", parameters.size(),
         '.');
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (accepts(parameters[i], arguments[i])) continue;
    Argument whole = with_whole_floats_as_ints(arguments[i]);
    if (accepts(parameters[i], whole)) arguments[i] = std::move(whole);
    parameters[i].check(arguments[i]);
  }
  return arguments;
}

void name_operands(const Argument& argument, const std::string& name,
                   std::vector<std::string>& names) {
  if (holds<OperandRef>(argument)) names.push_back(name);
  if (const auto* items = argument.as<Sequence>()) {
    for (size_t i = 0; i < items->size(); ++i) {
      name_operands((*items)[i], name + '[' + std::to_string(i) + ']', names);
    }
  }
}

}  // namespace

void Parameter::check(const Argument& argument) const {
  if (accepts(*this, argument)) return;
  std::vector<std::string> expected;
  for (const Kind& kind : kinds) {
    if (includes(takes, kind.takes)) expected.emplace_back(kind.wording);
  }
  fail(ErrorKind::type, '\'', name, "' is ", argument, "; expected ", alternatives(expected), '.');
}

std::string Parameter::annotation() const {
  std::string types;
  for (const Kind& kind : kinds) {
    if (includes(takes, kind.takes)) types.append(types.empty() ? "" : " | ") += kind.annotation;
  }
  return types;
}

OperatorInstance::OperatorInstance(const Operator& definition, Sequence attributes)
    : definition_(&definition), attributes_(std::move(attributes)), name_(definition.name) {
  blaming(definition.name, [&] {
    attributes_ = checked(definition.attributes, std::move(attributes_));
    Graph nothing;
    const Call call(*this, nothing, {}, {});
    if (definition.validate) definition.validate(call);
    if (!definition.assigns_if.empty() && !call.get<bool>(definition.assigns_if)) return;
    for (const std::string_view name : definition.assigns) {
      const auto& inputs = definition.inputs;
      assigned_.push_back(std::ranges::find(inputs, name, &Parameter::name) - inputs.begin());
    }
  });
  append_bytes(key_, definition_);
  for (const Argument& attribute : attributes_) attribute.append_to(key_);
}

Values OperatorInstance::apply(Graph& graph, const Sequence& inputs, const Values& operands) const {
  return blaming(name_, [&] {
    if (derived_body_) return derived_body_(operands);
    const Sequence arguments = checked(definition_->inputs, inputs);
    const Call call(*this, graph, arguments, operands);
    Values values = definition_->body(call);
    auto value = values.end() - std::ssize(assigned_);
    for (const size_t input : assigned_) {
      const TensorType& type = call.operand(inputs[input]).type();
      if (value->type() != type) {
        fail(value->dtype() == type.dtype ? ErrorKind::value : ErrorKind::runtime, '\'',
             definition_->inputs[input].name, "' would become ", value->type(),
             "; expected inputs that leave it ", type, '.');
      }
      ++value;
    }
    return values;
  });
}

std::vector<std::string> OperatorInstance::operand_names(const Sequence& inputs) const {
  std::vector<std::string> names;
  for (size_t i = 0; i < inputs.size(); ++i) {
    name_operands(inputs[i], std::string(definition_->inputs.at(i).name), names);
  }
  return names;
}

}  // namespace porcini
