// Pointwise work that a product takes on, against the same work done after it.

#include <cmath>

#include "backends/cpu/cpu_backend.h"
#include "primitives/pointwise.h"
#include "primitives/products.h"
#include "primitives/views.h"
#include "support.h"

namespace porcini::testing {
namespace {

struct Layer {
  Shape input;
  Shape weights;
  int64_t stride = 1;

  Value apply(Value x, Value w) const {
    if (x.rank() == 2) return matmul(x, w);
    const int64_t size = weights[2];
    const Dims padding(2, size / 2);
    return convolve(x, w, {{size, size}, {stride, stride}, {1, 1}, padding, padding}, 1);
  }
};

/// One for each routine that finishes. All end within a vector, a tile and a block of terms.
const std::vector<Layer> layers{
    {{7, 300}, {300, 75}},
    {{2, 5, 3, 7}, {41, 5, 1, 1}, 2},
    {{1, 65, 5, 5}, {35, 65, 3, 3}, 2},
    {{2, 32, 10, 11}, {37, 32, 3, 3}},
};

/// Of a product `y`: two vectors along its channels, and a tensor of its shape.
struct Operands {
  Value y, a, b, whole;
};

struct Formula {
  const char* name;
  bool is_absorbed;
  Value (*of)(const Operands&);
};

const std::vector<Formula> formulas{
    {"bias", true, [](const Operands& x) { return x.a + x.y; }},
    {"batch norm", true, [](const Operands& x) { return (x.y + x.b - x.a) * x.b + x.a; }},
    {"two scales", true, [](const Operands& x) { return (2 * x.y + x.a) * x.b; }},
    {"residual", true, [](const Operands& x) { return maximum(0, x.y * x.a + x.b + x.whole); }},
    {"two bounds", true, [](const Operands& x) { return minimum(maximum(x.y, -0.5), 6); }},
    {"crossed bounds", true, [](const Operands& x) { return minimum(maximum(x.y, 2), 1); }},
    {"low bound last", false, [](const Operands& x) { return maximum(minimum(x.y, 1), 2); }},
    {"NaN bound", false, [](const Operands& x) { return maximum(x.y, nan); }},
    {"vector bound", false, [](const Operands& x) { return maximum(x.y, x.a); }},
    {"bias last", false, [](const Operands& x) { return maximum(x.y, 0) + x.a; }},
    {"scale last", false, [](const Operands& x) { return (x.y + x.whole) * x.a; }},
    {"subtracted", false, [](const Operands& x) { return x.a - x.y; }},
    {"subtracting", false, [](const Operands& x) { return x.y - x.whole; }},
    {"gate", false, [](const Operands& x) { return x.y * x.whole; }},
    {"read twice", false, [](const Operands& x) { return (x.y + x.a) + x.y; }},
};

void check(const Layer& layer, const Formula& formula) {
  SCOPED_TRACE(text(formula.name, " after ", layer.weights));
  Graph graph;
  const auto input = [&](const Shape& shape) { return graph.add_input({DType::f32, shape}); };
  const Value x = input(layer.input);
  const Value y = layer.apply(x, input(layer.weights));
  Shape vector(y.rank() - 1, 1);
  vector[0] = y.shape()[1];
  const Operands operands{y, input(vector), input(vector), input(y.shape())};
  Arrays inputs;
  Arguments arguments{.steady = {false, true, true, false, false}};
  for (const Value each : graph.inputs()) {
    Numbers numbers = random_numbers(each.size(), 9, each.id());
    for (double& number : numbers) number = number / 4 - 1;
    if (each == x) numbers[0] = nan;
    inputs.push_back(make_array(each.type(), numbers));
  }
  const auto run = [&] {
    return numbers_of(Executable(cpu::backend(), graph, inputs, arguments).run(inputs)[0]);
  };

  graph.outputs = {formula.of(operands)};
  const Numbers together = run();
  Arguments placed = arguments;
  for (const Array& each : inputs) placed.strides.push_back(each.layout->strides);
  const Program program = compile_program(graph, placed, cpu::backend().capabilities());
  EXPECT_EQ(!program.steps.back().is_kernel(), formula.is_absorbed);

  graph.outputs.push_back(y);  // It must now be stored as it is.
  const auto is_near = [](double a, double b) {
    return std::abs(a - b) <= 1e-5 * (1 + std::abs(b)) || (std::isnan(a) && std::isnan(b));
  };
  EXPECT_TRUE(std::ranges::equal(together, run(), is_near));
}

TEST(Finish, GivesWhatAKernelAfterTheProductWould) {
  for_each_instruction_set([] {
    for (const Layer& layer : layers) {
      for (const Formula& formula : formulas) check(layer, formula);
    }
  });
}

}  // namespace
}  // namespace porcini::testing
