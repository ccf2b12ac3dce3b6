// The interpreter's schedules and loops against plain loops, with each instruction set.

#include <cmath>

#include "primitives/movement.h"
#include "primitives/patterns.h"
#include "primitives/reductions.h"
#include "support.h"

namespace porcini::testing {
namespace {

/// Each is reduced along its middle axis. Between them they reach every kind of schedule.
const std::vector<Shape> reduced_shapes{
    {1, 1, 1},     {1, 7, 1},    {5, 21, 1},    {9, 64, 1},   {3, 517, 1},
    {1, 70001, 1}, {3000, 3, 1}, {1, 30011, 3}, {2, 9, 4099}, {7, 33, 40},
    {1, 4100, 17}, {50, 2, 3},   {1, 6, 16},
};

struct Expected {
  Numbers sums, bests, positions;
};

Expected fold_middle_axis(const Numbers& x, const Shape& shape, bool maximum) {
  Expected expected;
  for (int64_t i = 0; i < shape[0] * shape[2]; ++i) {
    const auto at = [&](int64_t k) {
      return x[(i / shape[2] * shape[1] + k) * shape[2] + i % shape[2]];
    };
    int64_t best = 0;
    double sum = 0;
    for (int64_t k = 0; k < shape[1]; ++k) {
      const bool is_better = std::isnan(at(k)) || (maximum ? at(k) > at(best) : at(k) < at(best));
      if (is_better && !std::isnan(at(best))) best = k;
      sum += at(k);
    }
    expected.sums.push_back(sum);
    expected.bests.push_back(at(best));
    expected.positions.push_back(static_cast<double>(best));
  }
  return expected;
}

TEST(Cpu, ReducesEveryShapeInEveryDtype) {
  for_each_instruction_set([] {
    for (const Shape& shape : reduced_shapes) {
      const Numbers x = random_numbers(element_count(shape), 120);
      for (const Op op : {Op::maximum, Op::minimum}) {
        const Expected expected = fold_middle_axis(x, shape, op == Op::maximum);
        for (const DType dtype : {DType::i8, DType::u16, DType::i32, DType::i64, DType::f16,
                                  DType::bf16, DType::f32, DType::f64}) {
          SCOPED_TRACE(text(dtype, shape));
          const Arrays inputs{make_array({dtype, shape}, x)};
          const Arrays alone = evaluate(
              inputs, [&](const Values& in) -> Values { return {arg_reduce(op, in[0], 1).index}; });
          const Arrays together = evaluate(inputs, [&](const Values& in) -> Values {
            const Value y = in[0] + 0;
            return {arg_reduce(op, y, 1).index, reduce(op, y, {1}),
                    reduce(Op::add, cast(y, DType::f64), {1})};
          });
          ASSERT_EQ(numbers_of(alone[0]), expected.positions);
          ASSERT_EQ(numbers_of(together[0]), expected.positions);
          ASSERT_EQ(numbers_of(together[1]), expected.bests);
          ASSERT_EQ(numbers_of(together[2]), expected.sums);
        }
      }
    }
  });
}

TEST(Cpu, TheFirstNanWinsAndInfinitiesAreNoNan) {
  for_each_instruction_set([] {
    for (const Shape& shape : reduced_shapes) {
      Numbers x = random_numbers(element_count(shape), 200);
      for (double& each : x)
        each = each == 0 ? nan : (each == 1 ? infinity : (each == 2 ? -infinity : each));
      for (const DType dtype : {DType::f16, DType::f32, DType::f64}) {
        const Arrays found = evaluate(
            {make_array({dtype, shape}, x)},
            [](const Values& in) -> Values { return {arg_reduce(Op::maximum, in[0], 1).index}; });
        ASSERT_EQ(numbers_of(found[0]), fold_middle_axis(x, shape, true).positions)
            << text(dtype, shape);
      }
    }
  });
}

TEST(Cpu, TransposesAndUnstacksAtAnyWidth) {
  for_each_instruction_set([] {
    for (const int64_t width : {2, 3, 4, 5, 8, 70}) {
      const int64_t rows = 1500;
      const Numbers x = random_numbers(rows * width, 100);
      Numbers columns;
      for (int64_t i = 0; i < rows * width; ++i) columns.push_back(x[i % rows * width + i / rows]);
      for (const DType dtype : {DType::u8, DType::f16, DType::f32, DType::i64, DType::c128}) {
        const Arrays found =
            evaluate({make_array({dtype, {rows, width}}, x)}, [](const Values& in) -> Values {
              return {stack(unstack(in[0], 1), 0), transpose(in[0], {1, 0}),
                      stack(unstack(in[0], 1), 1)};
            });
        ASSERT_EQ(numbers_of(found[0]), columns) << text(dtype, width);
        ASSERT_EQ(numbers_of(found[1]), columns) << text(dtype, width);
        ASSERT_EQ(numbers_of(found[2]), x) << text(dtype, width);
      }
    }
  });
}

TEST(Cpu, StreamsLargeResultsFromAnyAlignment) {
  const Shape shape{3001, 701};
  const Array x = make_array({DType::f64, shape}, random_numbers(element_count(shape), 100));
  const Arrays found = evaluate({x}, [](const Values& in) -> Values {
    return {concatenate({in[0], in[0]}, 1)};
  });
  const auto* const once = reinterpret_cast<const double*>(x.data());
  const auto* const twice = reinterpret_cast<const double*>(found[0].data());
  for (int64_t row = 0; row < 2 * shape[0]; ++row) {
    const double* const expected = once + row / 2 * shape[1];
    ASSERT_TRUE(std::equal(expected, expected + shape[1], twice + row * shape[1])) << row;
  }
}

/// The overlaps by the tuned loop, and by the pattern's definition.
Arrays overlaps_both_ways(Op op, int64_t firsts, int64_t seconds) {
  Numbers corners = random_numbers(4 * firsts, 300);
  corners[2] = nan;
  const Arrays boxes{
      make_array({DType::f32, {firsts, 4}}, corners),
      make_array({DType::f32, {seconds, 1, 4}}, random_numbers(4 * seconds, 300, 1))};
  return evaluate(boxes, [&](const Values& in) -> Values {
    const Values a = unstack(in[0], 1);
    const Values b = unstack(in[1], 2);
    const Value tuned = overlap(op, {a[0], a[1], a[2], a[3]}, {b[0], b[1], b[2], b[3]});
    return {tuned, expand_pattern(op, tuned.node->inputs)};
  });
}

TEST(Cpu, TheOverlapLoopGivesItsDefinitionsValues) {
  const auto check = [](Op op, int64_t firsts, int64_t seconds) {
    const Arrays found = overlaps_both_ways(op, firsts, seconds);
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    EXPECT_TRUE(std::ranges::equal(numbers_of(found[0]), numbers_of(found[1]), same)) << firsts;
  };
  for_each_instruction_set([&] {
    for (const Op op : {Op::overlap_over_union, Op::overlap_over_second}) {
      check(op, 1, 1);
      check(op, 1, 40);
      check(op, 5, 3);
      check(op, 19, 300);
      check(op, 2501, 7);
    }
  });
  check(Op::overlap_over_union, 33001, 128);  // Large enough to be streamed.
}

/// Upright boxes of few sizes, so that many overlaps tie, each `drift` to the right of the last.
Numbers tied_boxes(int64_t count, double drift, unsigned seed) {
  Numbers x = random_numbers(4 * count, 12, seed);
  for (int64_t i = 0; i < count; ++i) {
    double* const box = &x[4 * i];
    box[0] = 7.3 * box[0] + drift * static_cast<double>(i);
    box[1] *= 7;
    box[2] = box[0] + 3 * box[2];
    box[3] = box[1] + 3 * box[3];
  }
  return x;
}

void expect_matches_as_defined(Op op, const Numbers& firsts, const Numbers& seconds,
                               const Dims& axes) {
  const Arrays boxes{make_array({DType::f32, {std::ssize(firsts) / 4, 4}}, firsts),
                     make_array({DType::f32, {std::ssize(seconds) / 4, 1, 4}}, seconds)};
  const auto search = [&](bool by_definition) {
    std::vector<Numbers> found;
    for (const Array& each : evaluate(boxes, [&](const Values& in) {
           const Values a = unstack(in[0], 1);
           const Values b = unstack(in[1], 2);
           Value matrix = overlap(op, {a[0], a[1], a[2], a[3]}, {b[0], b[1], b[2], b[3]});
           if (by_definition) matrix = expand_pattern(op, matrix.node->inputs);
           Values results;
           for (const int64_t axis : axes) {
             const auto best = arg_reduce(Op::maximum, matrix, axis);
             results.insert(results.end(), {best.index, best.value});
           }
           return results;
         })) {
      std::ranges::replace_if(
          found.emplace_back(numbers_of(each)), [](double x) { return std::isnan(x); }, -1);
    }
    return found;
  };
  EXPECT_TRUE(search(false) == search(true))
      << text(boxes[0].layout->type, " with ", boxes[1].layout->type, " along ", axes);
}

TEST(Cpu, MatchingBoxesInOnePassGivesTheDefinitionsValuesAndPositions) {
  const std::vector<Numbers> odd_boxes{
      {nan, 0, 5, 5},           {9, 0, 2, 30},       {40, 40, 2, 2},      {3, 3, 2, 2},
      {0, 0, -0.9999, -0.9999}, {0, 3e38, 90, 3e38}, {0, 0, infinity, 9}, {0, 0, 1e17, 1e17}};
  for_each_instruction_set([&] {
    for (const Op op : {Op::overlap_over_union, Op::overlap_over_second}) {
      for (const auto& [firsts, seconds] :
           {std::pair{16, 2}, {19, 300}, {1027, 5}, {2501, 131}, {40003, 9}}) {
        for (const Dims& axes : {Dims{0}, Dims{1}, Dims{1, 0}}) {
          for (const double drift : {0.0, 500.0 / firsts}) {
            expect_matches_as_defined(op, tied_boxes(firsts, drift, 0),
                                      tied_boxes(seconds, drift * firsts / seconds, 1), axes);
          }
        }
      }
      for (const Numbers& odd : odd_boxes) {
        Numbers firsts = tied_boxes(2100, 0, 0);
        Numbers seconds = tied_boxes(260, 0, 1);
        std::ranges::copy(odd, &firsts[4 * size_t{1500}]);
        std::ranges::copy(odd, &seconds[4 * size_t{130}]);
        expect_matches_as_defined(op, firsts, seconds, {0, 1});
      }
    }
  });
}

}  // namespace
}  // namespace porcini::testing
