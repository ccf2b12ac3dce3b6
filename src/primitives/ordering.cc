#include "primitives/ordering.h"

#include <limits>

#include "core/error.h"
#include "primitives/collectives.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"

namespace porcini {
namespace {

void check_ordered(Value x) {
  if (!dtypes::ordered.has(x.dtype())) {
    fail(ErrorKind::type, "the input is ", x.dtype(), "; expected ", dtypes::ordered, '.');
  }
}

/// As `ArgSort` has it.
Value precedes(Value a, Value b) {
  return dtypes::floats.has(a.dtype()) ? less(a, b) | (is_nan(b) & equal(a, a)) : less(a, b);
}

}  // namespace

std::string ArgSort::describe() const {
  return text("arg_sort[", order == Order::ascending ? "least " : "greatest ", count, ']');
}

Types ArgSort::infer(const Values& inputs) const {
  return {{DType::i32, splice(inputs[0].shape(), inputs[0].rank() - 1, {count})}};
}

FactorRule ArgSort::factors(const Node& node) const {
  const int64_t last = node.result().rank() - 1;
  FactorRule rule = batch_factors(node, last);
  if (count < node.inputs[0].shape()[last]) {
    rule.factors[last] = {.dimensions = {{0, last}}, .reduced = true};
  }
  return rule;
}

// The first of all are among the first of each rank.
Values ArgSort::on_tiles(Graph& graph, const Node& node, const Values& tiles,
                         const Share& share) const {
  if (share.peers.size() == 1) return Primitive::on_tiles(graph, node, tiles, share);
  const int64_t last = tiles[0].rank() - 1;
  const Sorted own = sort(tiles[0], last, order, std::min(count, tiles[0].shape()[last]));
  const Value values = all_gather(own.values, last, share.peers);
  const Value places = all_gather(own.positions + share.inputs[0].start[last], last, share.peers);
  return {take_along(places, last, sort(values, last, order, count).positions)};
}

Sorted sort(Value x, int64_t axis, Order order, std::optional<int64_t> count) {
  check_ordered(x);
  constexpr int64_t longest = std::numeric_limits<int32_t>::max();
  if (x.shape()[axis] > longest) {
    fail(ErrorKind::value, "axis ", axis, " has ", x.shape()[axis], " entries; expected at most ",
         longest, ", which an int32 index can name.");
  }
  Dims axes = splice(first_axes(x.rank()), axis, {});
  axes.push_back(axis);
  const Value rows = transpose(x, axes);
  const Value positions =
      x.graph().add<ArgSort>({rows}, order, count.value_or(x.shape()[axis])).result();
  return {transpose(take_along(rows, x.rank() - 1, positions), inverse(axes)),
          transpose(positions, inverse(axes))};
}

// Every value halves the same lengths, so that the search has no branches and fuses.
Value search_sorted(Value sorted, Value values, Side side) {
  check_ordered(values);
  const int64_t last = values.rank() - 1;
  Value place = full(values.graph(), {DType::i64, values.shape()}, 0);
  for (int64_t length = sorted.shape().back(); length > 0; length /= 2) {
    const int64_t step = length - length / 2;
    const Value probe = take_along(sorted, last, place + (step - 1));
    place = side == Side::left ? select(precedes(probe, values), place + step, place)
                               : select(precedes(values, probe), place, place + step);
  }
  return place;
}

}  // namespace porcini
