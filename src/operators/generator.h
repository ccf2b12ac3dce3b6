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

using Draw = std::function<Values(const Call&, Generator&)>;

/// `definition` with `draw` as its body, and with one more input, `generator`: the key, which each
/// call moves on. The Python class supplies that.
Operator drawing(Draw draw, Operator definition);

/// `attributes`, and then those two.
std::vector<Parameter> with_seeds(std::vector<Parameter> attributes = {},
                                  std::string_view first = "seed",
                                  std::string_view second = "seed2");

}  // namespace porcini
