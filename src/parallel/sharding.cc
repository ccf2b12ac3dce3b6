#include "parallel/sharding.h"

#include "primitives/collectives.h"
#include "primitives/views.h"

namespace porcini::parallel {

bool Cut::refines(const Cut& other) const {
  return other.pieces == 1 ||
         (pieces % other.pieces == 0 && stride * pieces == other.stride * other.pieces);
}

Tile tile_of(const Shape& shape, const Sharding& sharding, int64_t rank) {
  Tile tile;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    tile.shape.push_back(shape[axis] / sharding[axis].pieces);
    tile.start.push_back(tile.shape.back() * sharding[axis].piece_of(rank));
  }
  return tile;
}

Ranks peers_along(const std::vector<Cut>& cuts, int64_t rank) {
  Ranks peers{rank};
  for (const Cut& cut : cuts) {
    Ranks wider;
    for (const int64_t peer : peers) {
      for (int64_t piece = 0; piece < cut.pieces; ++piece) {
        wider.push_back(peer + (piece - cut.piece_of(rank)) * cut.stride);
      }
    }
    peers = std::move(wider);
  }
  return peers;
}

Value redistribute(Value tile, const Shape& shape, const Sharding& from, const Sharding& to,
                   int64_t rank) {
  Dims held = tile_of(shape, from, rank).start;
  for (int64_t axis = 0; axis < rank_of(shape); ++axis) {
    if (to[axis].refines(from[axis])) continue;
    tile = all_gather(tile, axis, peers_along({from[axis]}, rank));
    held[axis] = 0;
  }
  Tile wanted = tile_of(shape, to, rank);
  for (size_t axis = 0; axis < shape.size(); ++axis) wanted.start[axis] -= held[axis];
  return slice(tile, Window::of(wanted));
}

int64_t redistribution_bytes(const TensorType& type, const Sharding& from, const Sharding& to) {
  int64_t held = type.bytes();
  int64_t growth = 1;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    held /= from[axis].pieces;
    if (!to[axis].refines(from[axis])) growth *= from[axis].pieces;
  }
  return held * (growth - 1);
}

}  // namespace porcini::parallel
