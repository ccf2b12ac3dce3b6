#pragma once

#include <ostream>
#include <sstream>
#include <string>
#include <vector>

namespace porcini {

/// Prints as Python prints a tuple: `()`, `(3,)`, `(2, 3)`.
template <class T>
std::ostream& operator<<(std::ostream& out, const std::vector<T>& items) {
  out << '(';
  for (size_t i = 0; i < items.size(); ++i) out << (i == 0 ? "" : ", ") << items[i];
  return out << (items.size() == 1 ? ",)" : ")");
}

/// The parts, printed one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

/// "a", "a or b", "a, b or c".
std::string alternatives(const std::vector<std::string>& words);

}  // namespace porcini
