#include "support.h"

#include <hwy/targets.h>

#include <cstring>

#include "backends/cpu/cpu_backend.h"
#include "core/strides.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"

namespace porcini::testing {
namespace {

class OnCpu : public ::testing::Environment {
  void SetUp() override { use_backend(cpu::backend()); }
};
[[maybe_unused]] const auto* const on_cpu = ::testing::AddGlobalTestEnvironment(new OnCpu);

std::unique_ptr<Graph> graph_of(const Types& inputs, const Body& body) {
  auto graph = std::make_unique<Graph>();
  for (const TensorType& type : inputs) graph->add_input(type);
  graph->outputs = body(graph->inputs());
  return graph;
}

Array converted(const Array& array, DType dtype) {
  return evaluate({array}, [&](const Values& x) -> Values { return {copy(cast(x[0], dtype))}; })[0];
}

}  // namespace

Numbers random_numbers(int64_t count, int below, unsigned seed) {
  std::minstd_rand random(seed + 1);
  Numbers numbers(count);
  for (double& number : numbers) number = static_cast<double>(random() % below);
  return numbers;
}

Array make_array(const TensorType& type, const Numbers& numbers) {
  const Array wide = allocate_array(cpu::backend(), {DType::f64, type.shape});
  std::ranges::copy(numbers, reinterpret_cast<double*>(wide.data()));
  return converted(wide, type.dtype);
}

Numbers numbers_of(const Array& array) {
  const Array wide = converted(array, DType::f64);
  const auto* first = reinterpret_cast<const double*>(wide.data());
  return {first, first + element_count(array.type().shape)};
}

std::vector<std::byte> bytes_of(const Array& array) {
  const Array rows = converted(array, array.type().dtype);
  return {rows.data(), rows.data() + rows.type().bytes()};
}

Arrays evaluate(const Arrays& inputs, const Body& body) {
  Types types;
  for (const Array& input : inputs) types.push_back(input.type());
  return Executable(cpu::backend(), *graph_of(types, body), inputs).run(inputs);
}

Program program_for(const Types& inputs, const Body& body, Capabilities capabilities) {
  Arguments arguments;
  for (const TensorType& type : inputs) arguments.strides.push_back(row_major_strides(type.shape));
  return compile_program(*graph_of(inputs, body), arguments, capabilities);
}

void for_each_instruction_set(const std::function<void()>& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace porcini::testing
