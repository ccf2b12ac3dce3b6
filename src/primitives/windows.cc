#include "primitives/windows.h"

#include <algorithm>

#include "core/error.h"
#include "primitives/movement.h"
#include "primitives/routine.h"

namespace porcini {

Sliding Sliding::plain(const Shape& size, const Dims& stride) {
  return {size, stride, Dims(size.size(), 1), Dims(size.size(), 0), Dims(size.size(), 0)};
}

Shape Sliding::places(const Shape& shape) const {
  Shape result = shape;
  auto extent = result.end() - rank();
  for (size_t axis = 0; axis < size.size(); ++axis, ++extent) {
    const int64_t room = *extent + before[axis] + after[axis] - span(axis);
    if (room < 0) {
      fail(ErrorKind::value, "the window spans ", span(axis), " entries, and the input's shape is ",
           shape, "; expected a window that fits in the padded input.");
    }
    *extent = room / stride[axis] + 1;
  }
  return result;
}

std::ostream& operator<<(std::ostream& out, const Sliding& sliding) {
  return out << "size " << sliding.size << ", stride " << sliding.stride << ", dilation "
             << sliding.dilation << ", padding " << sliding.before << sliding.after;
}

std::string Windows::describe() const { return text("windows[", sliding, ']'); }

Types Windows::infer(const Values& inputs) const {
  Shape shape = sliding.places(inputs[0].shape());
  shape.insert(shape.end(), sliding.size.begin(), sliding.size.end());
  return {{inputs[0].dtype(), shape}};
}

FactorRule Windows::factors(const Node& node) const {
  return batch_factors(node, node.inputs[0].rank() - sliding.rank());
}

Gradient Windows::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  return add_overlaps(flow.dy[0], sliding, node.inputs[0].shape());
}

std::optional<Addressing> Windows::locate(const Shape& shape, const Addressing& input) const {
  Addressing result = input;
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    const size_t own = shape.size() - sliding.size.size() + axis;
    result.strides[own] *= std::min(sliding.stride[axis], shape[own]);
    result.strides.push_back(input.strides[own] * std::min(sliding.dilation[axis], shape[own]));
  }
  return result;
}

Value windows(Value x, const Sliding& sliding, const Term& fill) {
  const auto for_all_axes = [&](Dims counts) {
    counts.insert(counts.begin(), x.rank() - sliding.rank(), 0);
    return counts;
  };
  const Value padded = pad(x, for_all_axes(sliding.before), for_all_axes(sliding.after), fill);
  Sliding inside = Sliding::plain(sliding.size, sliding.stride);
  inside.dilation = sliding.dilation;
  return x.graph().add<Windows>({padded}, inside).result();
}

Value add_overlaps(Value entries, const Sliding& sliding, const Shape& shape) {
  Graph& graph = entries.graph();
  const Shape area(shape.end() - sliding.rank(), shape.end());
  Shape flat(shape.begin(), shape.end() - sliding.rank());
  flat.push_back(element_count(area));
  const Value sums = scatter(full(graph, {widened(entries.dtype()), flat}, 0), rank_of(flat) - 1,
                             windows(positions(graph, area), sliding, -1), widen(entries), Op::add);
  return cast(reshape(sums, shape), entries.dtype());
}

Dims channels_last(int64_t rank) {
  Dims order = first_axes(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

}  // namespace porcini
