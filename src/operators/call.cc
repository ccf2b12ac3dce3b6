#include "operators/call.h"

#include <algorithm>
#include <cctype>

#include "core/error.h"
#include "operators/promotion.h"
#include "primitives/pointwise.h"

namespace porcini {
namespace {

int64_t from_front(std::string_view name, int64_t axis, int64_t rank) {
  if (rank == 0) {
    fail(ErrorKind::value, '\'', name, "' is ", axis,
         ", but the input has rank 0; expected rank 1 or more.");
  }
  if (axis < -rank || axis >= rank) {
    fail(ErrorKind::value, '\'', name, "' is ", axis, "; expected an axis from ", -rank, " to ",
         rank - 1, '.');
  }
  return axis < 0 ? axis + rank : axis;
}

double as_real(const Argument& argument) {
  const auto* integer = argument.as<int64_t>();
  return integer != nullptr ? static_cast<double>(*integer) : std::get<double>(argument);
}

}  // namespace

const Argument& Call::operator[](std::string_view name) const {
  const Operator& definition = instance_.definition();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (definition.inputs[i].name == name) return inputs_[i];
  }
  const auto found = std::ranges::find(definition.attributes, name, &Parameter::name);
  return instance_.attributes().at(found - definition.attributes.begin());
}

bool Call::has_attribute(std::string_view name) const {
  return std::ranges::count(instance_.definition().attributes, name, &Parameter::name) > 0;
}

Value Call::operand(const Argument& argument) const {
  return operands_[std::get<OperandRef>(argument).position];
}

Dims Call::integers(std::string_view name) const {
  if (const auto* one = (*this)[name].as<int64_t>()) return {*one};
  Dims values;
  for (const Argument& item : get<Sequence>(name)) values.push_back(std::get<int64_t>(item));
  return values;
}

std::vector<std::pair<int64_t, int64_t>> Call::pairs(std::string_view name) const {
  std::vector<std::pair<int64_t, int64_t>> values;
  for (const Argument& item : get<Sequence>(name)) {
    const auto& pair = std::get<Sequence>(item);
    values.emplace_back(std::get<int64_t>(pair[0]), std::get<int64_t>(pair[1]));
  }
  return values;
}

double Call::real(std::string_view name) const { return as_real((*this)[name]); }

std::vector<double> Call::reals(std::string_view name) const {
  const auto* items = (*this)[name].as<Sequence>();
  if (items == nullptr) return {real(name)};
  std::vector<double> values(items->size());
  std::ranges::transform(*items, values.begin(), as_real);
  return values;
}

std::string_view Call::choice(std::string_view name,
                              const std::vector<std::string_view>& words) const {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<std::string> quoted;
  for (const std::string_view word : words) {
    if (std::ranges::equal(word, get<std::string>(name), {}, lower, lower)) return word;
    quoted.push_back(text('\'', word, '\''));
  }
  fail(ErrorKind::value, '\'', name, "' is ", (*this)[name], "; expected ", alternatives(quoted),
       '.');
}

void Call::require(std::string_view name, bool holds, std::string_view expected) const {
  if (holds) return;
  const Argument& given = (*this)[name];
  fail(ErrorKind::value, '\'', name,
       given.as<OperandRef>() != nullptr ? text("' has shape ", operand(given).shape())
                                         : text("' is ", given),
       "; expected ", expected, '.');
}

Value Call::tensor(std::string_view name, DTypeSet allowed) const {
  const Value value = operand((*this)[name]);
  if (!allowed.has(value.dtype())) {
    fail(ErrorKind::type, '\'', name, "' is ", value.dtype(), "; expected ", allowed, '.');
  }
  return value;
}

Values Call::tensors(std::string_view name) const {
  Values values;
  for (const Argument& item : get<Sequence>(name)) {
    values.push_back(operand(item));
    if (values.back().dtype() != values[0].dtype()) {
      fail(ErrorKind::type, '\'', name, '[', values.size() - 1, "]' is ", values.back().dtype(),
           "; expected ", values[0].dtype(), ", as the first is.");
    }
  }
  if (values.empty()) fail(ErrorKind::runtime, '\'', name, "' is empty; expected a Tensor in it.");
  return values;
}

Values Call::promoted(std::initializer_list<std::string_view> names) const {
  Values values;
  Promotion promotion;
  for (const std::string_view name : names) {
    values.push_back(tensor(name));
    promotion.add(values.back().dtype(), get<OperandRef>(name).is_number);
  }
  for (Value& value : values) value = cast(value, promotion.result());
  return values;
}

int64_t Call::axis(std::string_view name, int64_t rank) const {
  return from_front(name, get<int64_t>(name), rank);
}

Dims Call::axes(std::string_view name, int64_t rank, Repeats repeats) const {
  Dims axes;
  for (const int64_t given : integers(name)) {
    const int64_t axis = from_front(name, given, rank);
    if (std::ranges::count(axes, axis) == 0) {
      axes.push_back(axis);
    } else if (repeats == Repeats::raise) {
      fail(ErrorKind::value, '\'', name, "' is ", (*this)[name], "; expected no axis twice.");
    }
  }
  return axes;
}

void Call::expect_shape(std::string_view name,
                        const std::vector<std::variant<int64_t, const char*>>& pattern) const {
  const Shape& shape = tensor(name).shape();
  const auto fits = [](int64_t extent, const auto& entry) {
    return !std::holds_alternative<int64_t>(entry) || std::get<int64_t>(entry) == extent;
  };
  if (std::ranges::equal(shape, pattern, fits)) return;
  std::vector<std::string> expected;
  expected.reserve(pattern.size());
  for (const auto& entry : pattern) {
    expected.push_back(std::visit([](auto part) { return text(part); }, entry));
  }
  fail(ErrorKind::value, '\'', name, "' has shape ", shape, "; expected ", expected, '.');
}

}  // namespace porcini
