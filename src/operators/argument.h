#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/dtype.h"

namespace porcini {

/// Stands for a tensor, or for a number that each run gives anew: the operand at `position`.
struct OperandRef {
  int position;
  bool is_number;
};

/// Python's `start:stop:step`.
struct SliceIndex {
  std::optional<int64_t> start, stop, step;
};

struct Ellipsis {};

/// A value that no operator takes. It is kept for the error message.
struct Unsupported {
  std::string type_name;
};

struct Argument;
using Sequence = std::vector<Argument>;

/// What a user passes to an operator, less the data: all that the operator's graph depends on,
/// besides the operands' types. `std::monostate` is None.
struct Argument : std::variant<std::monostate, bool, int64_t, double, std::string, DType,
                               OperandRef, SliceIndex, Ellipsis, Unsupported, Sequence> {
  using variant::variant;

  template <class T>
  const T* as() const {
    return std::get_if<T>(this);
  }

  /// Appends bytes that differ for different arguments.
  void append_to(std::string& key) const;
};

/// Appends the bytes of a number, a pointer or an enumerator.
template <class T>
requires std::is_scalar_v<T>
void append_bytes(std::string& key, T value) {
  key.append(reinterpret_cast<const char*>(&value),
             sizeof(T));  // NOLINT(bugprone-sizeof-expression)
}

std::ostream& operator<<(std::ostream& out, const Argument& argument);

}  // namespace porcini
