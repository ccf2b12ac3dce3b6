// Products with packed weights against plain loops, with each instruction set.

#include "backends/cpu/routines/panels.h"

#include "backends/cpu/threads.h"
#include "support.h"

namespace porcini::testing {
namespace {

/// Small whole numbers, whose sums are exact in any order.
std::vector<float> whole_numbers(int64_t count) {
  const Numbers numbers = random_numbers(count, 7);
  return {numbers.begin(), numbers.end()};
}

void check(int64_t count, cpu::Block size, int64_t runs, int64_t run_length) {
  const int64_t depth = runs * run_length;
  const std::vector<float> a = whole_numbers(count * size.rows * depth);
  const std::vector<float> b = whole_numbers(size.columns * depth);
  std::vector<float> expected(count * size.size());
  for (int64_t i = 0; i < std::ssize(expected); ++i) {
    for (int64_t k = 0; k < depth; ++k)
      expected[i] += a[i / size.columns * depth + k] * b[i % size.columns * depth + k];
  }

  std::vector<float> panels((size.columns + cpu::panel_width()) * depth);
  cpu::pack_panels(panels.data(), b.data(), {1, depth}, {depth, size.columns});
  for (const int threads : {1, 2, 6}) {
    const cpu::ThreadCount team(threads);
    std::vector<float> c(expected.size(), -1);
    cpu::multiply_all(count, [&](int64_t i) {
      const auto find_run = [&, i](int64_t row, int64_t run) {
        return &a[(i * size.rows + row) * depth + run * run_length];
      };
      return cpu::Product{size, run_length,    runs, find_run,
                          1,    panels.data(), {},   &c[i * size.size()]};
    });
    EXPECT_TRUE(c == expected) << count << " of " << size.rows << " x " << depth << " x "
                               << size.columns << " on " << threads << " threads";
  }
}

TEST(Panels, MultiplyEveryShapeOfTile) {
  for_each_instruction_set([] {
    for (int64_t rows = 1; rows <= 7; ++rows) {
      for (int64_t columns = 1; columns <= 2 * cpu::panel_width(); ++columns)
        check(1, {rows, columns}, 2, 3);
    }
  });
}

TEST(Panels, MultiplyAcrossBlocksAndThreads) {
  for_each_instruction_set([] {
    check(1, {1, 1003}, 1, 1601);
    check(1, {50, 531}, 3, 259);
    check(1, {2001, 9}, 1, 100);
    check(3, {37, 70}, 1, 300);
    check(36, {16, 64}, 1, 64);
  });
}

}  // namespace
}  // namespace porcini::testing
