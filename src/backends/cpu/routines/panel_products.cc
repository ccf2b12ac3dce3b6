#include "backends/cpu/routines/panel_products.h"

#include "backends/cpu/routines/native.h"
#include "backends/cpu/routines/panels.h"
#include "core/strides.h"

namespace porcini::cpu {
namespace {

using Operand = RoutineCall::Operand;

Block matrix_size(const Shape& shape) { return {shape.end()[-2], shape.back()}; }
Pitch matrix_pitch(const Operand& operand) {
  return {operand.strides.end()[-2], operand.strides.back()};
}

/// With the last panel filled up, but the elements in another order.
Value in_panels(Value b) {
  Shape shape = b.shape();
  shape.back() = ceil_div(shape.back(), panel_width()) * panel_width();
  const auto compile = [](const RoutineCall& call) -> Runner {
    return [from = call.inputs[0], to = call.results[0]](Addresses at) {
      for (int64_t i = 0; i < from.matrix_count(); ++i) {
        pack_panels(at.result() + to.matrix_offset(i), at.at<float>(0) + from.matrix_offset(i),
                    matrix_pitch(from), matrix_size(from.type.shape));
      }
    };
  };
  return native({.name = "pack panels",
                 .result = TensorType{DType::f32, shape},
                 .orders = {{}, first_axes(b.rank())},
                 .takes_gaps = true,
                 .compile = compile},
                {b});
}

Runner multiplier(const RoutineCall& call, int64_t columns, std::optional<int64_t> b_pitch = {}) {
  return [=, a = call.inputs[0], b = call.inputs[1]](Addresses at) {
    const Block size{matrix_size(a.type.shape).rows, columns};
    multiply_all(a.matrix_count(), [&](int64_t i) {
      const auto row_at = [first = at.at<float>(0) + a.matrix_offset(i),
                           pitch = matrix_pitch(a).row](int64_t row, int64_t /*run*/) {
        return first + row * pitch;
      };
      return Product{.size = size,
                     .run_length = a.type.shape.back(),
                     .a = row_at,
                     .a_step = matrix_pitch(a).column,
                     .b = at.at<float>(1) + b.matrix_offset(i),
                     .b_pitch = b_pitch,
                     .c = at.result() + i * size.size(),
                     .finish = at.finish};
    });
  };
}

/// A row of the product for each place of the window, and a run of channels for each of its taps.
Runner convolver(const RoutineCall& call, const Sliding& sliding) {
  const Operand& image = call.inputs[0];
  const Shape& output = call.results[0].type.shape;
  return [=, zeros = std::vector<float>(image.type.shape[1])](Addresses at) {
    const auto find_run = [&](int64_t place, int64_t tap) -> const float* {
      int64_t offset = 0;
      for (int64_t i = sliding.rank(); i-- > 0; place /= output[2 + i], tap /= sliding.size[i]) {
        const int64_t index = place % output[2 + i] * sliding.stride[i] +
                              tap % sliding.size[i] * sliding.dilation[i] - sliding.before[i];
        if (index < 0 || index >= image.type.shape[2 + i]) return zeros.data();
        offset += index * image.strides[2 + i];
      }
      return at.at<float>(0) + place * image.strides[0] + offset;
    };
    multiply_all(1, [&](int64_t /*index*/) {
      return Product{.size = {element_count(output) / output[1], output[1]},
                     .run_length = std::ssize(zeros),
                     .runs = element_count(sliding.size),
                     .a = find_run,
                     .b = at.at<float>(1),
                     .c = at.result(),
                     .finish = at.finish};
    });
  };
}

/// The product lies in memory as a tensor of that `shape` and `order` does.
Value multiplied(Value a, Value weights, const Shape& shape, const Dims& order) {
  return native({.name = "packed matmul",
                 .result = TensorType{DType::f32, shape},
                 .orders = {{}, first_axes(a.rank()), order},
                 .takes_gaps = true,
                 .operations = MatMul().operations({a.type(), weights.type()}),
                 .finishes = a.rank() == 2,
                 .compile = [columns = weights.shape().back()](
                                const RoutineCall& call) { return multiplier(call, columns); }},
                {a, in_panels(weights)});
}

}  // namespace

Runner transposed_matmul_runner(const RoutineCall& call) {
  // Terms that lie further apart crowd into a few sets of the cache.
  constexpr int64_t most_pitch = 512;
  const Pitch a = matrix_pitch(call.inputs[0]);
  const Pitch b = matrix_pitch(call.inputs[1]);
  const Operand& c = call.results[0];
  const int64_t columns = c.type.shape.back();
  const bool suits = a.row == 1 && a.column > 1 && b.column == 1 && b.row >= columns &&
                     std::max(a.column, b.row) <= most_pitch && columns % panel_lanes() == 0 &&
                     c.strides == row_major_strides(c.type.shape);
  return suits ? multiplier(call, columns, b.row) : Runner();
}

Value packed_matmul(Value a, Value weights) {
  Shape shape = a.shape();
  shape.back() = weights.shape().back();
  return multiplied(a, weights, shape, first_axes(a.rank()));
}

Value packed_matmul(Value points, Value weights, const Shape& image) {
  return multiplied(points, weights, image, channels_last(rank_of(image)));
}

Value packed_convolution(const Convolution& convolution, Value image, Value filter) {
  const Dims order = channels_last(image.rank());
  const int64_t depth = filter.size() / filter.shape()[0];
  const Value weights = reshape(transpose(filter, order), {filter.shape()[0], depth});
  return native({.name = "packed " + convolution.describe(),
                 .result = TensorType{DType::f32, convolution.shape},
                 .orders = {order, {0, 1}, order},
                 .operations = convolution.operations({image.type(), filter.type()}),
                 .finishes = true,
                 .compile = [sliding = convolution.sliding](
                                const RoutineCall& call) { return convolver(call, sliding); }},
                {image, in_panels(transpose_matrices(weights))});
}

}  // namespace porcini::cpu
