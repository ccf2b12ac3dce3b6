#pragma once

#include <type_traits>
#include <utility>

namespace porcini {

/// Gives a variable another value for as long as it lives.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, std::type_identity_t<T> value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(before_); }

 private:
  T& variable_;
  T before_;
};

}  // namespace porcini
