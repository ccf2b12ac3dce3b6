#include "transforms/parts.h"

#include "support.h"

namespace porcini::testing {
namespace {

/// All those that go forwards, in the form that `hull` gives.
std::vector<Window> all_parts(const Shape& shape) {
  std::vector<Window> parts{Window::whole(shape)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (Window part : std::exchange(parts, {})) {
      int64_t& start = part.start[axis];
      int64_t& count = part.shape[axis];
      int64_t& step = part.step[axis];
      for (start = 0; start < shape[axis]; ++start) {
        for (step = 1; step <= shape[axis]; ++step) {
          for (count = step == 1 ? 1 : 2; start + (count - 1) * step < shape[axis]; ++count)
            parts.push_back(part);
        }
      }
    }
  }
  return parts;
}

/// Their row-major positions in the whole.
Dims elements_of(const Window& part, const Shape& whole) {
  Dims elements{0};
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    for (const int64_t outer : std::exchange(elements, {})) {
      for (int64_t i = 0; i < part.shape[axis]; ++i)
        elements.push_back(outer * whole[axis] + part.start[axis] + i * part.step[axis]);
    }
  }
  return elements;
}

TEST(Parts, AReshapeTiesTwoThatHaveTheSameElements) {
  const std::vector<Shape> shapes{{24}, {4, 6}, {6, 4}, {2, 3, 4}, {3, 1, 8}, {2, 6, 2}};
  for (const Shape& from : shapes) {
    for (const Shape& to : shapes) {
      if (from == to) continue;
      Graph graph;
      const Node& node = *reshape(graph.add_input({DType::f32, from}), to).node;
      for (const Window& part : all_parts(from)) {
        const auto tied = tied_parts(node, 0, part);
        // A whole can always be tied, and so can the same place of each sequence.
        const bool is_place = from == Shape{2, 3, 4} && to == Shape{6, 4} &&
                              part == Window::along(from, 1, part.start[1], 1);
        if (!tied && !is_place && part != Window::whole(from)) continue;
        EXPECT_EQ(elements_of(tied.value().back(), to), elements_of(part, from));
      }
    }
  }
}

TEST(Parts, AHullIsTheLeastThatHoldsBoth) {
  const Shape whole{9};
  const std::vector<Window> parts = all_parts(whole);
  const auto holds = [&](const Window& outer, const Window& part) {
    return std::ranges::includes(elements_of(outer, whole), elements_of(part, whole));
  };
  for (const Window& a : parts) {
    for (const Window& b : parts) {
      const Window both = hull(a, b);
      ASSERT_TRUE(holds(both, a) && holds(both, b));
      EXPECT_EQ(through(within(a, both), both), a);
      EXPECT_TRUE(std::ranges::none_of(parts, [&](const Window& other) {
        return other.shape[0] < both.shape[0] && holds(other, a) && holds(other, b);
      }));
    }
  }
}

}  // namespace
}  // namespace porcini::testing
