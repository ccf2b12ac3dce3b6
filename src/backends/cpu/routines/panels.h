#pragma once

#include <functional>
#include <optional>

#include "backends/cpu/loops.h"
#include "backends/cpu/routines/finish.h"

// Products of float32 matrices, of which the second is packed in panels: a few vectors of its
// columns, row after row. Each element is summed in the same order, whatever the threads.

namespace porcini::cpu {

/// The elements of one vector.
int64_t panel_lanes();
/// In elements. The last panel is filled up with zeros.
int64_t panel_width();
void pack_panels(float* to, const float* from, Pitch pitch, Block size);

/// `c = a @ b`. A row of `a` may lie in several runs of equal length, as a window of an image does.
struct Product {
  Block size;
  int64_t run_length;
  int64_t runs = 1;
  /// The start of each run.
  std::function<const float*(int64_t row, int64_t run)> a;
  /// From one element of a run to the next.
  int64_t a_step = 1;
  const float* b;
  /// Of its rows, if `b` is not packed. They must then be whole vectors long.
  std::optional<int64_t> b_pitch = {};
  /// It has no gaps.
  float* c;
  Finish finish = {};
};

/// Shares out `count` products of one size among the threads.
void multiply_all(int64_t count, const std::function<Product(int64_t index)>& product_at);

}  // namespace porcini::cpu
