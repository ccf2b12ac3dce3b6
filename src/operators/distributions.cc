// Operators that fill a tensor with independent random numbers.

#include <cmath>
#include <numbers>

#include "operators/families.h"
#include "operators/generator.h"
#include "primitives/iterated.h"
#include "primitives/special.h"

namespace porcini {
namespace {

void check_seeds(const Call& call) {
  for (const char* name : {"seed", "seed2"}) {
    call.require(name, call.get<int64_t>(name) >= 0, "0 or more");
  }
}

/// Its inputs are `shape` and then `parameters`.
Operator distribution(std::string_view name, const char* doc, std::vector<Parameter> parameters,
                      std::function<Value(const Call&, Generator&, const Shape&)> sample) {
  parameters.insert(parameters.begin(), {"shape", Takes::integers});
  parameters.push_back({"generator"});
  const auto draw = [sample = std::move(sample)](const Call& call, Generator& generator) -> Values {
    return {sample(call, generator, call.integers("shape"))};
  };
  return {
      .name = name,
      .doc = doc,
      .attributes = with_seeds(),
      .inputs = std::move(parameters),
      .assigns = {"generator"},
      .validate = check_seeds,
      .body = drawing(draw),
  };
}

Value uniform(const Call& /*call*/, Generator& generator, const Shape& shape) {
  return generator.uniform(shape);
}

Value normal(const Call& /*call*/, Generator& generator, const Shape& shape) {
  return generator.normal(shape);
}

Value laplace(const Call& /*call*/, Generator& generator, const Shape& shape) {
  const Value size = generator.exponential(shape);
  return select(less(generator.uniform(shape), 0.5), -size, size);
}

/// `shape`, stretched to what it broadcasts to with the tensor `name`.
Shape stretched(const Call& call, std::string_view name, const Shape& shape) {
  check_size({DType::i64, shape});
  const std::optional<Shape> common = broadcast_shapes(shape, call.tensor(name).shape());
  call.require(name, common.has_value(), text("one that broadcasts with ", shape));
  return common.value_or(shape);
}

Value uniform_integer(const Call& call, Generator& generator, const Shape& shape) {
  const auto bound = [&](std::string_view name) {
    const Value given = call.tensor(name, dtypes::integers);
    call.require(name, given.size() == 1, "one element");
    return cast(cast(reshape(given, {}), DType::i32), DType::f64);
  };
  const Value low = bound("minval");
  const Value span = maximum(bound("maxval") - low, 0);
  return cast(low + pointwise(Op::floor, {generator.uniform(shape, DType::f64) * span}),
              DType::i32);
}

Value variate(Iterated::Function law, const Call& call, std::string_view name, Generator& generator,
              const Shape& shape) {
  const Value parameter = cast(call.tensor(name, dtypes::reals), DType::f64);
  return iterated(law, generator.bits(stretched(call, name, shape)), parameter);
}

Value gamma(const Call& call, Generator& generator, const Shape& shape) {
  const Value unit = variate(Iterated::Function::gamma_sample, call, "alpha", generator,
                             stretched(call, "beta", shape));
  return cast(unit * cast(call.tensor("beta", dtypes::reals), DType::f64), DType::f32);
}

Value poisson(const Call& call, Generator& generator, const Shape& shape) {
  return cast(variate(Iterated::Function::poisson_sample, call, "mean", generator, shape),
              DType::i32);
}

/// Inverts the distribution function on the part of it that is kept.
Values truncated_normal(const Call& call, Generator& generator) {
  using std::numbers::sqrt2;
  const DType dtype = call.get<DType>("dtype");
  const Value share = generator.uniform(call.integers("shape"), widened(dtype));
  const Value y = erfinv((2 * share - 1) * std::erf(sqrt2)) * sqrt2;
  return {cast(minimum(maximum(y, -2), 2), dtype)};
}

void check_float_dtype(const Call& call) {
  if (!dtypes::floats.has(call.get<DType>("dtype"))) {
    fail(ErrorKind::type, "'dtype' is ", call["dtype"], "; expected ", dtypes::floats, '.');
  }
}

Values bernoulli(const Call& call, Generator& generator) {
  const Value x = call.tensor("x");
  const Value chance = broadcast_to(cast(call.tensor("p", dtypes::floats), DType::f32), x.shape());
  return {cast(less(generator.uniform(x.shape()), chance), x.dtype())};
}

}  // namespace

void define_distributions(Registry& registry) {
  registry.insert(
      registry.end(),
      {
          distribution("UniformReal", "float32 values, uniform from 0 up to but not 1.", {},
                       uniform),
          distribution("StandardNormal", "Normal float32 values of mean 0 and deviation 1.", {},
                       normal),
          distribution("StandardLaplace", "float32 values of density exp(-|x|) / 2.", {}, laplace),
          distribution("UniformInt", "int32 values, uniform from `minval` up to but not `maxval`.",
                       {{"minval", tensor_or_number}, {"maxval", tensor_or_number}},
                       uniform_integer),
          distribution("Gamma",
                       "float32 values from the gamma distribution of shape `alpha` and scale "
                       "`beta`, which broadcast with `shape`.",
                       {{"alpha", tensor_or_number}, {"beta", tensor_or_number}}, gamma),
          distribution("Poisson",
                       "int32 counts from Poisson's distribution. `mean` broadcasts with `shape`.",
                       {{"mean", tensor_or_number}}, poisson),
      });
  registry.push_back({
      .name = "TruncatedNormal",
      .doc = "Standard normal values, but only those from -2 to 2.",
      .attributes = {{"seed", Takes::integer, 0},
                     {"dtype", Takes::dtype, DType::f32},
                     {"seed2", Takes::integer, 0}},
      .inputs = {{"shape", Takes::integers}, {"generator"}},
      .assigns = {"generator"},
      .validate = check_float_dtype,
      .body = drawing(truncated_normal),
  });
  registry.push_back({
      .name = "Bernoulli",
      .doc = "Ones with probability `p` and otherwise zeros, in the shape and dtype of `x`.",
      .attributes = {{"seed", Takes::integer, -1}},
      .inputs = {{"x"}, {"p", tensor_or_number}, {"generator"}},
      .assigns = {"generator"},
      .body = drawing(bernoulli),
  });
}

}  // namespace porcini
