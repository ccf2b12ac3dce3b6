// Python's tests check the operators' values. These take each through the dtypes' extremes, where
// the sanitizers can see, and compare the instruction sets.

#include <cmath>

#include "operators/operator.h"
#include "support.h"

namespace porcini::testing {
namespace {

const Numbers extremes{0,      -0.0,  1,        -1,        2,       0.5,    -7.5,
                       127,    -128,  255,      32767,     -0x1p31, 0x1p31, -0x1p63,
                       0x1p64, 1e-40, infinity, -infinity, nan};

/// The results for every combination of extremes, or nothing if the dtype is refused.
std::optional<Arrays> at_extremes(const OperatorInstance& op, DType dtype) {
  const auto count = std::ssize(extremes);
  Arrays arrays;
  Sequence inputs;
  for (const Parameter& input : op.definition().inputs) {
    if (input.fallback) {
      inputs.push_back(*input.fallback);
      continue;
    }
    inputs.emplace_back(OperandRef{static_cast<int>(arrays.size()), false});
    arrays.push_back(
        make_array({dtype, arrays.empty() ? Shape{count, 1} : Shape{count}}, extremes));
  }
  std::optional<Arrays> results;
  error_of([&] {
    results =
        evaluate(arrays, [&](const Values& in) { return op.apply(in[0].graph(), inputs, in); });
  });
  return results;
}

/// Nothing, unless it takes tensors and has defaults for all else.
std::optional<OperatorInstance> with_defaults(const Operator& op) {
  Sequence attributes;
  for (const Parameter& attribute : op.attributes) {
    if (!attribute.fallback) return std::nullopt;
    attributes.push_back(*attribute.fallback);
  }
  const auto is_given = [](const Parameter& input) {
    return input.fallback || includes(input.takes, Takes::tensor);
  };
  if (!std::ranges::all_of(op.inputs, is_given)) return std::nullopt;
  return OperatorInstance(op, attributes);
}

/// Highway's exponentials and the like use fused multiply-add where there is one.
bool agree(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-6 * std::abs(a);
}

TEST(Operators, AgreeOnEveryInstructionSetAtTheExtremes) {
  int checked = 0;
  for (const Operator& definition : all_operators()) {
    const std::optional<OperatorInstance> op = with_defaults(definition);
    for (int code = 0; op && code < dtype_count; ++code) {
      const auto dtype = static_cast<DType>(code);
      const std::optional<Arrays> best = at_extremes(*op, dtype);
      if (!best) continue;
      ++checked;
      for_each_instruction_set([&] {
        EXPECT_TRUE(std::ranges::equal(numbers_of(at_extremes(*op, dtype)->back()),
                                       numbers_of(best->back()), agree))
            << definition.name << ' ' << dtype;
      });
    }
  }
  EXPECT_GT(checked, 700);
}

TEST(Operators, SayWhatWasGivenAndWhatWasExpected) {
  Graph graph;
  const Values boxes{graph.add_input({DType::f32, {3, 4}}), graph.add_input({DType::f32, {8, 5}})};
  try {
    OperatorInstance(find_operator("IOU"), {"iou"})
        .apply(graph, {OperandRef{0, false}, OperandRef{1, false}}, boxes);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::value);
    EXPECT_STREQ(error.what(), "IOU: 'gt_boxes' has shape (8, 5); expected (M, 4).");
  }
}

}  // namespace
}  // namespace porcini::testing
