#pragma once

#include <stdexcept>
#include <string>

#include "core/text.h"

namespace porcini {

/// Each kind becomes the Python exception of that name.
enum class ErrorKind {
  type,
  value,
  index,
  key,
  runtime,
  memory,
  not_implemented,
  /// The elements of a tensor were asked for while it stands for any value in a trace.
  traced_value,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <class... Parts>
[[noreturn]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, text(parts...));
}

/// Runs `work`. An error that leaves it has `subject` put before its message.
template <class Subject, class Work>
auto blaming(const Subject& subject, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.kind(), subject, ": ", error.what());
  }
}

}  // namespace porcini
