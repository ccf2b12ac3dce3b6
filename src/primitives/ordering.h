#pragma once

#include "primitives/routine.h"

namespace porcini {

enum class Order { ascending, descending };

/// The int32 positions of the first `count` entries of each row, once it is sorted along the last
/// axis. Equal entries keep their order, and a NaN is greater than any number.
struct ArgSort final : Routine {
  Order order;
  int64_t count;

  ArgSort(Order order, int64_t count) : order(order), count(count) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& /*node*/, size_t /*input*/, const Flow& /*flow*/) const override {
    return std::nullopt;
  }
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
};

struct Sorted {
  Value values;
  /// Where each came from, as int32.
  Value positions;
};

/// As `ArgSort`, along any axis. With a `count`, which is within the axis, it only selects.
Sorted sort(Value x, int64_t axis, Order order, std::optional<int64_t> count = {});

enum class Side { left, right };

/// For each of `values`, the int64 place in its ascending row of `sorted` that would keep the
/// order, on that side of its equals. Rows are along the last axis; the other axes broadcast.
Value search_sorted(Value sorted, Value values, Side side);

}  // namespace porcini
