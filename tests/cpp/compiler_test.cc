#include "primitives/movement.h"
#include "primitives/pointwise.h"
#include "primitives/reductions.h"
#include "support.h"

namespace porcini::testing {
namespace {

const TensorType matrix{DType::f32, {64, 48}};

int64_t count_of(const Program& program, Opcode opcode) {
  int64_t count = 0;
  for (const Program::Step& step : program.steps) {
    count += std::ranges::count(step.kernel().instructions, opcode, &Instruction::opcode);
  }
  return count;
}

TEST(Fusion, AChainIsOneKernelOverOneAxis) {
  const Program program = program_for(
      {matrix}, [](const Values& x) -> Values { return {maximum(x[0] * 2 + 1, x[0])}; });
  ASSERT_EQ(program.steps.size(), 1);
  EXPECT_EQ(program.steps[0].kernel().domain, (Shape{3072}));
  EXPECT_EQ(count_of(program, Opcode::load), 1);
  EXPECT_EQ(count_of(program, Opcode::store), 1);
}

TEST(Fusion, ViewsNeedNoKernel) {
  const Program program = program_for({matrix}, [](const Values& x) -> Values {
    return {transpose(reshape(unstack(x[0], 0)[3], {6, 8}), {1, 0})};
  });
  EXPECT_TRUE(program.steps.empty());
  EXPECT_EQ(program.outputs[0].byte_offset, 3 * 48 * 4);
}

TEST(Fusion, ReductionsAlongTwoAxesShareAKernelWhereTheBackEndCan) {
  const Body body = [](const Values& x) -> Values {
    const Value y = x[0] * x[0];
    return {arg_reduce(Op::maximum, y, 0).index, reduce(Op::add, y, {1})};
  };
  EXPECT_EQ(count_of(program_for({matrix}, body), Opcode::store), 0);
  const Program apart = program_for({matrix}, body, {});
  EXPECT_EQ(apart.steps.size(), 2);
  EXPECT_EQ(count_of(apart, Opcode::store), 1);
}

TEST(Fusion, ASumOfSquaresThatIsWantedLaterJoinsThePlainSum) {
  const Program program = program_for({matrix}, [](const Values& x) -> Values {
    const Value y = x[0] - 1;
    const Value total = reduce(Op::add, reduce(Op::add, y, {0}) + 1, {1});
    return {reduce(Op::add, y * y, {0}) / total};
  });
  const auto is_large = [](const Program::Step& step) {
    return element_count(step.kernel().domain) == element_count(matrix.shape);
  };
  EXPECT_EQ(std::ranges::count_if(program.steps, is_large), 1);
}

TEST(Fusion, PartsAreComputedInTheirPlacesInAConcatenation) {
  const Program program = program_for({matrix}, [](const Values& x) -> Values {
    return {concatenate({x[0] + 1, -x[0]}, 1)};
  });
  ASSERT_EQ(program.steps.size(), 1);
  EXPECT_EQ(program.steps[0].acquire.size(), 1);
}

TEST(Fusion, ALongChainIsCutIntoKernelsOfBoundedSize) {
  const Body body = [](const Values& x) -> Values {
    Value y = x[0];
    for (int i = 0; i < 1000; ++i) y = y + 1;
    return {y};
  };
  const Program program = program_for({matrix}, body);
  EXPECT_LT(program.steps.size(), 20);
  for (const Program::Step& step : program.steps) {
    EXPECT_LE(step.kernel().instructions.size(), Kernel::max_instructions);
    EXPECT_LE(step.release.size(), 1);
  }
  EXPECT_EQ(numbers_of(evaluate({make_array({DType::f32, {2}}, {0, 5})}, body)[0]),
            (Numbers{1000, 1005}));
}

TEST(Lowering, UpdatesOfAnIntermediateShareItsMemory) {
  const Program program = program_for({matrix}, [](const Values& x) -> Values {
    Value y = x[0] + 1;
    for (int row = 0; row < 5; ++row) {
      y = update_slice(y, Window::along(y.shape(), 0, row, 1), number(y.graph(), row, y.dtype()));
    }
    return {y};
  });
  EXPECT_EQ(program.slots.size(), 2);
}

struct Life {
  size_t first;
  size_t last;
  int64_t kibibytes;
};

Program placed_in_arena(const std::vector<Life>& lives) {
  Program program;
  program.steps.resize(std::ranges::max(lives, {}, &Life::last).last + 1);
  for (int slot = 0; slot < std::ssize(lives); ++slot) {
    program.slots.push_back({lives[slot].kibibytes << 10});
    program.steps[lives[slot].first].acquire.push_back(slot);
    program.steps[lives[slot].last].release.push_back(slot);
  }
  place_in_arena(program);
  return program;
}

TEST(Arena, HasNoGapsWhereTheMostIsAlive) {
  // Placed in the order of time, either way, a brief slot would leave a gap that nothing fits.
  const Program program = placed_in_arena({{0, 1, 1}, {1, 5, 2}, {3, 3, 4}, {5, 6, 1}});
  EXPECT_EQ(program.arena_bytes, 6 << 10);
}

TEST(Arena, KeepsSlotsApartWhileBothAreAlive) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::minstd_rand random(seed + 1);
    std::vector<Life> lives(30);
    for (Life& life : lives) {
      const size_t first = random() % 20;
      life = {first, first + random() % 8, static_cast<int64_t>(1 + random() % 9)};
    }
    const Program program = placed_in_arena(lives);
    const auto start = [&](size_t slot) { return program.slots[slot].offset.value_or(-1); };
    const auto end = [&](size_t slot) { return start(slot) + program.slots[slot].bytes; };
    for (size_t a = 0; a < lives.size(); ++a) {
      ASSERT_TRUE(start(a) >= 0 && end(a) <= program.arena_bytes) << seed;
      for (size_t b = 0; b < a; ++b) {
        ASSERT_TRUE(lives[a].last < lives[b].first || lives[b].last < lives[a].first ||
                    end(a) <= start(b) || end(b) <= start(a))
            << seed;
      }
    }
  }
}

TEST(Lowering, AResultKeepsItsInputsOrderInMemory) {
  const Program program = program_for({{DType::f32, {2, 5, 7, 3}}}, [](const Values& x) -> Values {
    return {transpose(x[0], {0, 3, 1, 2}) + 1};
  });
  EXPECT_EQ(program.outputs[0].layout->strides, (Dims{105, 1, 21, 3}));
}

/// One random primitive, applied to values of a pool. All keep the shape (n, n).
Value random_step(std::minstd_rand& random, const Values& pool) {
  const Value a = pool[random() % pool.size()];
  const Value b = pool[random() % pool.size()];
  const int64_t n = a.shape()[0];
  const auto axis = static_cast<int64_t>(random() % 2);
  const auto at = static_cast<int64_t>(random() % n);
  const auto part = [&](Value x, int64_t start, int64_t count) {
    return slice(x, Window::along(x.shape(), axis, start, count));
  };
  switch (random() % 11) {
    case 0: return a + b;
    case 1: return select(less(a, b), a * 3, b - 1);
    case 2: return transpose(a, {1, 0});
    case 3: return a - reduce(Op::add, b, {axis});
    case 4: return a + arg_reduce(Op::maximum, b, axis).index;
    case 5: return concatenate({part(a, at, n - at), part(b, 0, at)}, axis);
    case 6: return update_slice(a, Window::along(a.shape(), axis, at, 1), part(b, 0, 1));
    case 7: return a * reduce(Op::minimum, b, {0, 1});
    case 8: return gather(a, axis, binary(Op::mod, unstack(b, 0)[at], n));
    case 9: return scatter(a, axis, binary(Op::mod, unstack(a, 1)[at], n), b);
    default: return reshape(reshape(a, {n * n}) + 1, {n, n});
  }
}

TEST(Compiler, RandomGraphsAgreeWithTheirNodesRunOneByOne) {
  for (unsigned seed = 1; seed <= 150; ++seed) {
    const int64_t n = std::array{1, 3, 20, 70}[seed % 4];
    const Array input = make_array({DType::i32, {n, n}}, random_numbers(n * n, 9, seed));

    std::minstd_rand fused_choices(seed);
    const Arrays fused = evaluate({input}, [&](Values pool) -> Values {
      for (int i = 0; i < 12; ++i) pool.push_back(random_step(fused_choices, pool));
      return {pool.end() - 3, pool.end()};
    });
    std::minstd_rand single_choices(seed);
    Arrays singly{input};
    for (int i = 0; i < 12; ++i) {
      singly.push_back(evaluate(singly, [&](const Values& pool) -> Values {
        return {random_step(single_choices, pool)};
      })[0]);
    }
    for (int i = 0; i < 3; ++i) ASSERT_EQ(bytes_of(fused[i]), bytes_of(singly[10 + i])) << seed;
  }
}

}  // namespace
}  // namespace porcini::testing
