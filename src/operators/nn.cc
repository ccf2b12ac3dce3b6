#include "operators/nn.h"

#include <algorithm>

#include "primitives/special.h"

namespace porcini::nn {

Value clamp(Value x, const Term& low, const Term& high) { return minimum(high, maximum(low, x)); }

Value softplus_excess(Value x) {
  return pointwise(Op::log1p, {pointwise(Op::exp, {minimum(-x, x)})});
}

Value softplus(Value x) {
  return with_slope(maximum(x, 0) + softplus_excess(x), x,
                    [](Value /*x*/, Value y) { return -pointwise(Op::expm1, {-y}); });
}

Value shrink(Value x, const Term& distance) {
  return maximum(0, x - distance) + minimum(0, x + distance);
}

Value moving_average(Value old, Value latest, Value decay) {
  return old * decay + latest * (1 - decay);
}

Value total(Value x) { return reshape(reduce(Op::add, x, first_axes(x.rank())), {}); }

Value mean(Value x, const Dims& axes) {
  return reduce(Op::add, x, axes) / element_count(pick(x.shape(), axes));
}

Dims axes_besides(Value x, int64_t axis) { return splice(first_axes(x.rank()), axis, {}); }

void require_positive(const Call& call, std::string_view name) {
  call.require(name, call.real(name) > 0, "a positive float");
}

void require_fraction(const Call& call, std::string_view name) {
  call.require(name, call.real(name) >= 0 && call.real(name) <= 1, "from 0 to 1");
}

Dims image_size(const Call& call, std::string_view name) {
  Dims size = call.integers(name);
  call.require(name, size.size() == 2 && size[0] > 0 && size[1] > 0, "two positive ints");
  return size;
}

Value like(const Call& call, std::string_view name, Value x) {
  call.expect_shape(name, {x.shape().begin(), x.shape().end()});
  return cast(call.tensor(name, dtypes::floats), widened(x.dtype()));
}

Value single(const Call& call, std::string_view name, Value x) {
  const DType dtype = widened(x.dtype());
  if (call[name].as<OperandRef>() == nullptr) return number(call.graph(), call.real(name), dtype);
  const Value given = call.tensor(name, dtypes::reals);
  call.require(name, given.size() == 1, "one element");
  return cast(reshape(given, {}), dtype);
}

Value per_channel(const Call& call, std::string_view name, Value x, int64_t axis) {
  const Value given = call.tensor(name, dtypes::floats);
  if (given.shape() == Shape{1}) return single(call, name, x);
  call.require(name, axis < x.rank(), text("(1,), since the input has no axis ", axis));
  call.expect_shape(name, {x.shape()[axis]});
  return cast(reshape(given, splice(Shape(x.rank(), 1), axis, given.shape())), widened(x.dtype()));
}

Operator gradient_operator(const Operator& forward, std::string_view name,
                           const std::vector<std::string_view>& inputs,
                           const std::vector<std::string_view>& wanted) {
  Operator derived{
      .name = name,
      .doc = text("The gradient of ", forward.name, ", whose result has the gradient `dy`."),
      .attributes = forward.attributes,
      .inputs = {},
      .returns_tuple = wanted.size() > 1,
      .validate = forward.validate,
      .body =
          [body = forward.body, wanted](const Call& call) {
            Values varied;
            for (const std::string_view input : wanted) varied.push_back(call.tensor(input));
            return gradient_through([&](const Values& /*varied*/) { return body(call); }, varied,
                                    {call.tensor("dy", dtypes::reals)});
          },
  };
  for (const std::string_view input : inputs) {
    const auto same = std::ranges::find(forward.inputs, input, &Parameter::name);
    derived.inputs.push_back(same == forward.inputs.end() ? Parameter{input} : *same);
  }
  return derived;
}

}  // namespace porcini::nn
