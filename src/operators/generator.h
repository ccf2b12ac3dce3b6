#pragma once

#include "operators/call.h"

namespace porcini {

/// The random numbers of one call. Each is a hash of a key and its own position, so none depends on
/// threads, devices or sharding. Each draw takes the next key.
class Generator {
 public:
  /// `key` is one uint64.
  explicit Generator(Value key) : key_(key) {}

  /// The key that the next draw takes.
  Value key() const { return key_; }
  void rewind(Value key) { key_ = key; }

  /// uint64.
  Value bits(const Shape& shape);
  /// From [0, 1), in float32 or float64.
  Value uniform(const Shape& shape, DType dtype = DType::f32);
  /// The float32 exponential distribution of mean 1. It is finite and above zero.
  Value exponential(const Shape& shape);
  /// float32.
  Value normal(const Shape& shape);

 private:
  Value key_;
};

/// The body of an operator whose last input is `generator`, the key, which it assigns. The Python
/// class supplies that input.
std::function<Values(const Call&)> drawing(std::function<Values(const Call&, Generator&)> draw);

/// `attributes`, and then those two.
std::vector<Parameter> with_seeds(std::vector<Parameter> attributes = {},
                                  std::string_view first = "seed",
                                  std::string_view second = "seed2");

}  // namespace porcini
