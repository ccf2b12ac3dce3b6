// Loops that move elements.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "backends/cpu/element_types.h"
#include "backends/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/copy_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A row shorter than this does not repay the start of a vector loop.
constexpr int64_t short_row = 8;

template <int64_t Stride, class T>
void pack_fixed(T* HWY_RESTRICT to, const T* HWY_RESTRICT from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = from[i * Stride];
}

/// From about this size on, `memcpy` uses a string instruction, which is ten times slower on some
/// processors if the two sides lie a few bytes apart within their pages.
constexpr int64_t string_bytes = 2048;

HWY_INLINE void copy_bytes(void* to, const void* from, int64_t count) {
  const hn::ScalableTag<uint8_t> d;
  constexpr int64_t lanes = hn::MaxLanes(d);
  if (count < string_bytes) {
    std::memcpy(to, from, count);
    return;
  }
  const auto move = [&](int64_t at) HWY_ATTR {
    hn::StoreU(hn::LoadU(d, static_cast<const uint8_t*>(from) + at), d,
               static_cast<uint8_t*>(to) + at);
  };
  move(0);
  const auto to_aligned = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(to) % lanes);
  for (int64_t at = to_aligned; at + lanes < count; at += lanes) move(at);
  move(count - lanes);
}

template <class T>
HWY_INLINE void copy_row(T* HWY_RESTRICT to, int64_t to_stride, const T* HWY_RESTRICT from,
                         int64_t from_stride, int64_t count) {
  if (to_stride == 1) {
    // With a stride that it knows, the compiler loads whole vectors and shuffles them.
    switch (from_stride) {
      case -1: return pack_fixed<-1>(to, from, count);
      case 0: return pack_fixed<0>(to, from, count);
      case 1: return copy_bytes(to, from, count * int64_t{sizeof(T)});
      case 2: return pack_fixed<2>(to, from, count);
      case 3: return pack_fixed<3>(to, from, count);
      case 4: return pack_fixed<4>(to, from, count);
      case 5: return pack_fixed<5>(to, from, count);
      case 6: return pack_fixed<6>(to, from, count);
      case 8: return pack_fixed<8>(to, from, count);
      default: break;
    }
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
}

/// Makes dense rows of dense columns, in tiles of four columns. Returns the part that those cover.
template <class T>
Block transpose_tiles(T* to, int64_t to_pitch, const T* from, int64_t from_pitch, Block block) {
  const hn::CappedTag<T, 16> d;
  constexpr int64_t lanes = hn::MaxLanes(d);
  const Block tiled{block.rows / lanes * lanes, block.columns / 4 * 4};
  std::array<T, 4 * lanes> tile;
  for (int64_t column = 0; column < tiled.columns; column += 4) {
    for (int64_t row = 0; row < tiled.rows; row += lanes) {
      const auto load = [&](int64_t i) HWY_ATTR {
        return hn::LoadU(d, from + (column + i) * from_pitch + row);
      };
      hn::StoreInterleaved4(load(0), load(1), load(2), load(3), d, tile.data());
      for (int64_t i = 0; i < lanes; ++i)
        std::memcpy(to + (row + i) * to_pitch + column, &tile[4 * i], 4 * sizeof(T));
    }
  }
  return tiled;
}

template <class T>
void copy_elements(void* to, Pitch to_pitch, const void* from, Pitch from_pitch, Block block) {
  // Run down the columns if the rows are short, or if each step along one is a new cache line.
  const auto reach = [](int64_t a, int64_t b) { return std::max(std::abs(a), std::abs(b)); };
  const bool rows_leap = reach(to_pitch.column, from_pitch.column) >
                         std::max(reach(to_pitch.row, from_pitch.row), cache_line);
  if (block.columns < short_row ? block.rows > block.columns
                                : block.rows >= short_row && rows_leap) {
    std::swap(block.rows, block.columns);
    std::swap(to_pitch.row, to_pitch.column);
    std::swap(from_pitch.row, from_pitch.column);
  }
  for (int64_t row = 0; row < block.rows; ++row) {
    copy_row(static_cast<T*>(to) + row * to_pitch.row, to_pitch.column,
             static_cast<const T*>(from) + row * from_pitch.row, from_pitch.column, block.columns);
  }
}

template <class T>
void copy(void* to, Pitch to_pitch, const void* from, Pitch from_pitch, Block block) {
  if constexpr (sizeof(T) <= 4) {  // Wider elements gain nothing from tiles.
    if (to_pitch.column == 1 && from_pitch.row == 1 && from_pitch.column > short_row) {
      auto* const rows = static_cast<T*>(to);
      const auto* const columns = static_cast<const T*>(from);
      const Block done = transpose_tiles(rows, to_pitch.row, columns, from_pitch.column, block);
      copy_elements<T>(rows + done.columns, to_pitch, columns + done.columns * from_pitch.column,
                       from_pitch, {done.rows, block.columns - done.columns});
      to = rows + done.rows * to_pitch.row;
      from = columns + done.rows;
      block.rows -= done.rows;
    }
  }
  copy_elements<T>(to, to_pitch, from, from_pitch, block);
}

void stream_bytes(uint8_t* HWY_RESTRICT to, const uint8_t* HWY_RESTRICT from, int64_t count) {
  const hn::ScalableTag<uint8_t> d;
  constexpr int64_t lanes = hn::MaxLanes(d);
  int64_t i = std::min(elements_to_line(to), count);
  std::memcpy(to, from, i);
  for (; i + cache_line <= count; i += cache_line) {
    for (int64_t j = i; j < i + cache_line; j += lanes)
      hn::Stream(hn::LoadU(d, from + j), d, to + j);
  }
  std::memcpy(to + i, from + i, count - i);
}

/// Both sides have a column pitch of 1.
template <class T>
void stream(void* to, Pitch to_pitch, const void* from, Pitch from_pitch, Block block) {
  if (to_pitch.row == block.columns && from_pitch.row == block.columns) block = {1, block.size()};
  for (int64_t row = 0; row < block.rows; ++row) {
    stream_bytes(
        reinterpret_cast<uint8_t*>(static_cast<T*>(to) + row * to_pitch.row),
        reinterpret_cast<const uint8_t*>(static_cast<const T*>(from) + row * from_pitch.row),
        block.columns * int64_t{sizeof(T)});
  }
}

template <class T, size_t... Fields, class... Same>
HWY_INLINE void deal_fields(const T* HWY_RESTRICT records, int64_t count,
                            std::index_sequence<Fields...> /*fields*/, Same* HWY_RESTRICT... out) {
  int64_t first = 0;
  // The compiler shuffles four fields across the halves of a vector, which is slow.
  if constexpr (sizeof...(Fields) == 4 && std::is_integral_v<T>) {
    const hn::ScalableTag<T> d;
    for (constexpr int64_t lanes = hn::MaxLanes(d); first + lanes <= count; first += lanes) {
      std::array<hn::Vec<decltype(d)>, 4> fields;
      hn::LoadInterleaved4(d, records + 4 * first, fields[Fields]...);
      (hn::StoreU(fields[Fields], d, out + first), ...);
    }
  }
#pragma GCC ivdep
  for (int64_t i = first; i < count; ++i) ((out[i] = records[i * sizeof...(Fields) + Fields]), ...);
}

template <class T, size_t... Fields>
void deal(void* const* fields, const void* records, int64_t count) {
  deal_fields(static_cast<const T*>(records), count, std::index_sequence<Fields...>{},
              static_cast<T*>(fields[Fields])...);
}

CopyLoop copy_for(DType dtype, bool streaming) {
  return with_element_size(dtype, [=]<class T>(T) { return streaming ? stream<T> : copy<T>; });
}

DealLoop deal_for(DType dtype, int64_t fields) {
  return with_element_size(dtype, [=]<class T>(T) {
    return std::array{deal<T, 0, 1>, deal<T, 0, 1, 2>, deal<T, 0, 1, 2, 3>}.at(fields - 2);
  });
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(copy_for);
CopyLoop find_copy(DType dtype, bool streaming) {
  return HWY_DYNAMIC_DISPATCH(copy_for)(dtype, streaming);
}

HWY_EXPORT(deal_for);
DealLoop find_deal(DType dtype, int64_t fields) {
  return HWY_DYNAMIC_DISPATCH(deal_for)(dtype, fields);
}

}  // namespace porcini::cpu
#endif
