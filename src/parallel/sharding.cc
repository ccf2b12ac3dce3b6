#include "parallel/sharding.h"

#include <algorithm>
#include <numeric>

namespace porcini::parallel {
namespace {

/// The number of ranks after which positions along it repeat.
int64_t period(Axis axis) { return axis.size * axis.stride; }

}  // namespace

Cut::Cut(const std::vector<Axis>& axes) {
  for (const Axis axis : axes) append(axis);
}

void Cut::append(Axis axis) {
  if (axis.size == 1) return;
  pieces_ *= axis.size;
  if (!axes_.empty() && axes_.back().stride == period(axis)) {
    axes_.back() = {axes_.back().size * axis.size, axis.stride};
  } else {
    axes_.push_back(axis);
  }
}

int64_t Cut::piece_of(int64_t rank) const {
  int64_t piece = 0;
  for (const Axis axis : axes_) piece = piece * axis.size + axis.position_of(rank);
  return piece;
}

Ranks Cut::peers_of(int64_t rank) const {
  Ranks peers{rank};
  for (const Axis axis : axes_) {
    const int64_t own = axis.position_of(rank);
    Ranks wider;
    for (const int64_t peer : peers) {
      for (int64_t i = 0; i < axis.size; ++i) wider.push_back(peer + (i - own) * axis.stride);
    }
    peers = std::move(wider);
  }
  return peers;
}

Cut Cut::then(const Cut& inner) const {
  Cut both = *this;
  for (const Axis axis : inner.axes_) both.append(axis);
  return both;
}

bool Cut::refines(const Cut& outer) const {
  if (outer.axes_.empty()) return true;
  const size_t last = outer.axes_.size() - 1;
  return last < axes_.size() && period(axes_[last]) == period(outer.axes_[last]) &&
         axes_[last].size % outer.axes_[last].size == 0 &&
         std::equal(outer.axes_.begin(), outer.axes_.end() - 1, axes_.begin());
}

Cut Cut::beyond(const Cut& outer) const {
  std::vector<Axis> rest = axes_;
  for (size_t i = 0; i < outer.axes_.size(); ++i) rest[i].size /= outer.axes_[i].size;
  return Cut(rest);
}

Cut Cut::outermost(int64_t count) const {
  Cut part;
  for (const Axis axis : axes_) {
    const int64_t size = std::gcd(axis.size, count / part.pieces_);
    part.append({size, period(axis) / size});
  }
  return part;
}

std::optional<Cut> Cut::without(const Cut& part) const {
  std::vector<Axis> rest = axes_;
  for (const Axis taken : part.axes_) {
    const auto host = std::ranges::find_if(rest, [&](Axis axis) {
      return taken.stride % axis.stride == 0 && period(axis) % period(taken) == 0;
    });
    if (host == rest.end()) return std::nullopt;
    const Axis outer{period(*host) / period(taken), period(taken)};
    host->size = taken.stride / host->stride;
    rest.insert(host, outer);
  }
  return Cut(rest);
}

Tile tile_of(const Shape& shape, const Sharding& sharding, int64_t rank) {
  Tile tile{shape, shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    tile.shape[axis] /= sharding[axis].pieces();
    tile.start[axis] = tile.shape[axis] * sharding[axis].piece_of(rank);
  }
  return tile;
}

Dims pieces_of(const Sharding& sharding) {
  Dims pieces;
  for (const Cut& cut : sharding) pieces.push_back(cut.pieces());
  return pieces;
}

Cut joined(const std::vector<Cut>& cuts) {
  std::vector<Axis> axes;
  for (const Cut& cut : cuts) axes.insert(axes.end(), cut.axes().begin(), cut.axes().end());
  std::ranges::sort(axes, std::greater(), &Axis::stride);
  return Cut(axes);
}

Cut copies_of(const Sharding& sharding, int64_t ranks) {
  return Cut(ranks, 1).without(joined(sharding)).value_or(Cut());
}

}  // namespace porcini::parallel
