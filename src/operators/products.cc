// The parts of a dense layer.

#include "primitives/products.h"

#include "operators/families.h"
#include "operators/images.h"

namespace porcini {
namespace {

Operator product(std::string_view name, const char* doc, bool is_batched) {
  return {
      .name = name,
      .doc = text(doc, " Either may first have its last two axes swapped."),
      .attributes = {{"transpose_a", Takes::boolean, false},
                     {"transpose_b", Takes::boolean, false}},
      .inputs = {{"x1"}, {"x2"}},
      .body = [is_batched](const Call& call) -> Values {
        const auto matrices = [&](std::string_view input, std::string_view flag) {
          const Value x = call.tensor(input, dtypes::numbers);
          call.require(input, is_batched ? x.rank() >= 2 : x.rank() == 2,
                       is_batched ? "rank 2 or more" : "rank 2");
          return call.get<bool>(flag) ? transpose_matrices(x) : x;
        };
        const Value a = matrices("x1", "transpose_a");
        return {matmul(a, matrices("x2", "transpose_b"))};
      },
  };
}

/// The shape in which a vector of the channels of the input `name` broadcasts against it.
Shape channels_of(const Call& call, std::string_view name) {
  const Value x = call.tensor(name, dtypes::numbers);
  call.require(name, x.rank() >= 2, "rank 2 or more");
  const int64_t axis = has_channels_last(call) ? x.rank() - 1 : 1;
  return splice(Shape(x.rank() - axis, 1), 0, {x.shape()[axis]});
}

Values add_bias(const Call& call) {
  const Shape shape = channels_of(call, "input_x");
  call.expect_shape("bias", {shape[0]});
  return {call.tensor("input_x") + reshape(call.tensor("bias"), shape)};
}

Values bias_gradient(const Call& call) {
  const Shape shape = channels_of(call, "dout");
  return {reshape(sum_to(call.tensor("dout"), shape), {shape[0]})};
}

}  // namespace

void define_products(Registry& registry) {
  registry.push_back(product("MatMul", "The product of two matrices.", false));
  registry.push_back(
      product("BatchMatMul",
              "The products of two stacks of matrices, whose leading axes broadcast.", true));
  registry.push_back({
      .name = "BiasAdd",
      .doc = "Adds the vector `bias` along the channels.",
      .attributes = {data_format(2)},
      .inputs = {{"input_x"}, {"bias"}},
      .validate = has_channels_last,
      .body = add_bias,
  });
  registry.push_back({
      .name = "BiasAddGrad",
      .doc = "The sum along every axis but the channels.",
      .attributes = {data_format(2)},
      .inputs = {{"dout"}},
      .validate = has_channels_last,
      .body = bias_gradient,
  });
}

}  // namespace porcini
