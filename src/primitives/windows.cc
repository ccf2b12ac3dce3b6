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

Tile Sliding::covered(Tile places) const {
  for (size_t axis = 0, own = places.shape.size() - size.size(); axis < size.size();
       ++axis, ++own) {
    places.start[own] = places.start[own] * stride[axis] - before[axis];
    places.shape[own] = (places.shape[own] - 1) * stride[axis] + span(axis);
  }
  return places;
}

Tile Sliding::covering(Tile block) const {
  for (size_t axis = 0, own = block.shape.size() - size.size(); axis < size.size(); ++axis, ++own) {
    const int64_t start = block.start[own] + before[axis];
    block.start[own] = ceil_div(std::max<int64_t>(start - span(axis) + 1, 0), stride[axis]);
    block.shape[own] = (start + block.shape[own] - 1) / stride[axis] + 1 - block.start[own];
  }
  return block;
}

Tile clipped(Tile block, const Shape& shape, int64_t axes) {
  for (size_t axis = shape.size() - axes; axis < shape.size(); ++axis) {
    const int64_t end = block.start[axis] + block.shape[axis];
    block.start[axis] = std::clamp<int64_t>(block.start[axis], 0, shape[axis] - 1);
    block.shape[axis] = std::clamp(end, block.start[axis] + 1, shape[axis]) - block.start[axis];
  }
  return block;
}

Halo with_halo(const Node& node, const Share& share, const Sliding& sliding, int places) {
  const auto covered = [&](const std::vector<Tile>& tiles) {
    Tile block = sliding.covered(tiles[places]);
    std::copy_n(tiles[0].start.begin(), 2, block.start.begin());
    std::copy_n(tiles[0].shape.begin(), 2, block.shape.begin());
    return block;
  };
  const auto reach = [&](const std::vector<Tile>& tiles) {
    return clipped(covered(tiles), node.inputs[0].shape(), sliding.rank());
  };
  std::vector<Tile> tiles = share.inputs;
  tiles.push_back(share.result);
  const Tile wanted = covered(tiles);
  Halo halo{share.fetch(0, reach), reach(tiles), sliding};
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    const int64_t before = halo.block.start[2 + axis] - wanted.start[2 + axis];
    halo.sliding.before[axis] = before;
    halo.sliding.after[axis] = wanted.shape[2 + axis] - before - halo.block.shape[2 + axis];
  }
  return halo;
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

Dims area_of(const Dims& image) { return {image.begin() + 2, image.end()}; }

Dims channels_last(int64_t rank) {
  Dims order = first_axes(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

}  // namespace porcini
