#include "parallel/redistribution.h"

#include <algorithm>

#include "primitives/collectives.h"
#include "primitives/movement.h"

namespace porcini::parallel {
namespace {

using Parcels = std::vector<Exchange::Parcel>;

/// What `block` and `frame` share, counted from the start of `frame`.
Window overlap(const Tile& block, const Tile& frame) {
  Window window = Window::of(block);
  for (size_t axis = 0; axis < block.shape.size(); ++axis) {
    const int64_t start = block.start[axis] - frame.start[axis];
    window.start[axis] = std::max<int64_t>(start, 0);
    window.shape[axis] = std::max<int64_t>(
        std::min(start + block.shape[axis], frame.shape[axis]) - window.start[axis], 0);
  }
  return window;
}

Value flat(Value x) { return reshape(x, {x.size()}); }

}  // namespace

Value Mover::move(Value tile, const TensorType& type, const Placement& from, const Placement& to) {
  const int64_t stage = rank_ / ranks_;
  if (from.stage ? from.is_in(stage) : to.is_in(stage)) {
    tile = redistribute(tile, type.shape, from.sharding, to.sharding);
  }
  if (from.stage && from.stage != to.stage) tile = hand_over(tile, type, *from.stage, to);
  return to.is_in(stage) ? tile : Value{};
}

// No step sends a rank what it has or what it does not need.
Value Mover::redistribute(Value tile, const Shape& shape, Sharding from, const Sharding& to) {
  if (from == to) return tile;
  if (tile.size() == 0) return reshape(tile, tile_of(shape, to, rank_).shape);
  const Dims axes = first_axes(rank_of(shape));
  const auto is_finer = [&](int64_t a) { return to[a] != from[a] && to[a].refines(from[a]); };
  const auto is_coarser = [&](int64_t a) { return to[a] != from[a] && from[a].refines(to[a]); };

  for (const int64_t a : axes) {
    if (!is_finer(a)) continue;
    const Cut more = to[a].beyond(from[a]);
    const auto partner = std::ranges::find_if(
        axes, [&](int64_t b) { return is_coarser(b) && from[b].beyond(to[b]) == more; });
    if (partner != axes.end()) {
      tile = all_to_all(tile, a, *partner, more.peers_of(rank_));
      from[*partner] = to[*partner];
    } else if (copies_of(from, ranks_).without(more)) {
      const int64_t count = tile.shape()[a] / more.pieces();
      tile = slice(tile, Window::along(tile.shape(), a, count * more.piece_of(rank_), count));
    } else {
      continue;
    }
    from[a] = to[a];
  }

  if (std::ranges::all_of(axes, [&](int64_t a) { return from[a].refines(to[a]); })) {
    for (const int64_t a : axes) tile = all_gather(tile, a, from[a].beyond(to[a]).peers_of(rank_));
  } else {
    tile = fetch(tile, shape, from, [&](int64_t rank) { return tile_of(shape, to, rank); });
  }
  // Two slices may be one on this rank and not on another, and both must merge the same steps.
  return program_.add<Barrier>({tile}).result();
}

// Between them, a rank and its peers hold one copy of the tensor.
Value Mover::fetch(Value tile, const Shape& shape, const Sharding& from,
                   const std::function<Tile(int64_t)>& wanted) {
  const Tile held = tile_of(shape, from, rank_);
  const Tile block = wanted(rank_);
  Value result = full(program_, {tile.dtype(), block.shape}, 0);
  // Even a rank that sends nothing must take its part in the collectives that made `tile`.
  Values leaving{flat(slice(tile, Window::along(tile.shape(), 0, 0, 0)))};
  Parcels sends;
  Parcels receives;
  std::vector<Window> places;
  for (const int64_t peer : joined(from).peers_of(rank_)) {
    const Window given = overlap(wanted(peer), held);
    const Window taken = overlap(tile_of(shape, from, peer), block);
    const int64_t sent = element_count(given.shape);
    if (sent > 0 && peer == rank_) {
      result = update_slice(result, taken, slice(tile, given));
      continue;
    }
    if (sent > 0) {
      sends.push_back({peer, sent});
      leaving.push_back(flat(slice(tile, given)));
    }
    if (const int64_t count = element_count(taken.shape); count > 0) {
      receives.push_back({peer, count});
      places.push_back(taken);
    }
  }

  const Node& exchange = program_.add<Exchange>({concatenate(leaving, 0)}, rank_, sends, receives,
                                                static_cast<int>(tokens_.size()));
  tokens_.push_back(exchange.result(1));
  int64_t start = 0;
  for (const Window& place : places) {
    const Window parcel = Window::of({{start}, {element_count(place.shape)}});
    result = update_slice(result, place, reshape(slice(exchange.result(), parcel), place.shape));
    start += parcel.shape[0];
  }
  return result;
}

// Each rank deals with those at its own position in the other stages.
Value Mover::hand_over(Value tile, const TensorType& type, int from, const Placement& to) {
  const int64_t stage = rank_ / ranks_;
  const Shape shape = tile_of(type.shape, to.sharding, rank_).shape;
  const int64_t count = element_count(shape);
  if (stage != from && !to.is_in(stage)) return {};
  if (count == 0) return full(program_, {type.dtype, shape}, 0);

  const auto parcel = [&](int64_t other) {
    return Exchange::Parcel{rank_ + (other - stage) * ranks_, count};
  };
  Parcels sends;
  for (int other = 0; stage == from && other < stages_; ++other) {
    if (other != from && to.is_in(other)) sends.push_back(parcel(other));
  }
  const Value leaving = stage == from ? flat(broadcast_to(flat(tile), {std::ssize(sends), count}))
                                      : full(program_, {type.dtype, {0}}, 0);
  const Node& exchange =
      program_.add<Exchange>({leaving}, rank_, sends, Parcels(stage == from ? 0 : 1, parcel(from)),
                             static_cast<int>(tokens_.size()));
  tokens_.push_back(exchange.result(1));
  return stage == from ? tile : reshape(exchange.result(), shape);
}

double share_received(const Sharding& from, const Sharding& to) {
  int64_t wanted_pieces = 1;
  int64_t kept_pieces = 1;
  bool keeps_some = true;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const bool is_finer = to[axis].pieces() > from[axis].pieces();
    const Cut& finer = is_finer ? to[axis] : from[axis];
    wanted_pieces *= to[axis].pieces();
    kept_pieces *= finer.pieces();
    keeps_some = keeps_some && finer.refines(is_finer ? from[axis] : to[axis]);
  }
  return 1 / static_cast<double>(wanted_pieces) -
         (keeps_some ? 1 / static_cast<double>(kept_pieces) : 0);
}

}  // namespace porcini::parallel
