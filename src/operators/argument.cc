#include "operators/argument.h"

#include <iomanip>

#include "core/overloaded.h"
#include "core/text.h"

namespace porcini {

void Argument::append_to(std::string& key) const {
  key.push_back(static_cast<char>(index()));
  std::visit(Overloaded{
                 [&](const OperandRef& operand) { key.push_back(operand.is_number ? 'n' : 't'); },
                 [&](const std::string& word) {
                   append_bytes(key, word.size());
                   key += word;
                 },
                 [&](const SliceIndex& slice) {
                   for (const auto& part : {slice.start, slice.stop, slice.step}) {
                     append_bytes(key, part.has_value());
                     append_bytes(key, part.value_or(0));
                   }
                 },
                 [&](const Sequence& items) {
                   append_bytes(key, items.size());
                   for (const Argument& item : items) item.append_to(key);
                 },
                 [&]<class T>(const T& value) {
                   if constexpr (std::is_scalar_v<T>) append_bytes(key, value);
                 },
             },
             *this);
}

std::ostream& operator<<(std::ostream& out, const Argument& argument) {
  std::visit(
      Overloaded{
          [&](std::monostate) { out << "None"; },
          [&](bool flag) { out << (flag ? "True" : "False"); },
          [&](double real) { out << "the float " << real; },
          [&](const std::string& word) { out << std::quoted(word, '\''); },
          [&](const OperandRef& operand) { out << (operand.is_number ? "a number" : "a Tensor"); },
          [&](const SliceIndex&) { out << "a slice"; },
          [&](Ellipsis) { out << "..."; },
          [&](const Unsupported& value) { out << "of type " << value.type_name; },
          [&](const auto& value) { out << value; },
      },
      argument);
  return out;
}

}  // namespace porcini
