#include "operators/generator.h"

#include <numbers>
#include <utility>

#include "operators/families.h"

namespace porcini {
namespace {

/// From the low half of `bits`.
Value uniform_of(Value bits) {
  const Value top = binary(Op::shift_right, cast(bits, DType::u32), 8);
  return cast(cast(top, DType::i32), DType::f32) * 0x1p-24;
}

/// From the high half of `bits`. The tail keeps all 32 of them, since floats are dense near zero.
Value exponential_of(Value bits) {
  const Value high = cast(cast(binary(Op::shift_right, bits, 32), DType::u32), DType::f32);
  return -pointwise(Op::log, {minimum((high + 0.5) * 0x1p-32, 1 - 0x1p-24)});
}

}  // namespace

Value Generator::bits(const Shape& shape) {
  const Value counters = cast(positions(key_.graph(), shape), DType::u64);
  return binary(Op::threefry, std::exchange(key_, key_ + 1), counters);
}

Value Generator::uniform(const Shape& shape, DType dtype) {
  if (dtype == DType::f32) return uniform_of(bits(shape));
  return cast(cast(binary(Op::shift_right, bits(shape), 11), DType::i64), DType::f64) * 0x1p-53;
}

Value Generator::exponential(const Shape& shape) { return exponential_of(bits(shape)); }

// Box and Muller's transform.
Value Generator::normal(const Shape& shape) {
  const Value both = bits(shape);
  return pointwise(Op::sqrt, {2 * exponential_of(both)}) *
         pointwise(Op::cos, {uniform_of(both) * (2 * std::numbers::pi)});
}

std::function<Values(const Call&)> drawing(std::function<Values(const Call&, Generator&)> draw) {
  return [draw = std::move(draw)](const Call& call) {
    call.expect_shape("generator", {});
    Generator generator(call.tensor("generator", dtypes::words));
    Values results = draw(call, generator);
    results.push_back(generator.key());
    return results;
  };
}

std::vector<Parameter> with_seeds(std::vector<Parameter> attributes, std::string_view first,
                                  std::string_view second) {
  attributes.push_back({first, Takes::integer, 0});
  attributes.push_back({second, Takes::integer, 0});
  return attributes;
}

}  // namespace porcini
