// The machine that runs a chain. Each link computes the bits that scalar_math.h does.

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "backends/cpu/chain.h"
#include "backends/cpu/element_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/chain_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t widest = hn::MaxLanes(hn::ScalableTag<float>{});
constexpr int64_t tile_size = chain_vectors * widest;

/// The CPU does not foresee a walk down bands, so their memory is asked for a band ahead, and this
/// much more. Each link asks for one line of each stream: a burst would stall until it was served.
constexpr int64_t ahead_bytes = 2 << 10;

struct alignas(cache_line) Tile {
  std::array<float, tile_size> elements;
};

/// A port, in the current row.
struct Stream {
  std::byte* row;
  /// In bytes, and 0 for a tile.
  int64_t column_pitch;
  /// In elements. It is 0 where all the vectors of a tile are the same.
  int64_t next_vector;
};

/// Runs the chain on tiles of `Size` elements, from `column` on while they fit in the row. The rest
/// takes smaller ones. A tile's vectors lie along the row, or with `Down` one in each row.
template <int64_t Size, bool Down>
HWY_NOINLINE HWY_FLATTEN void run_tiles(const Link* links, const Stream* streams,
                                        std::span<const std::byte* const> coming, float* spare,
                                        int64_t column, int64_t columns) {
  constexpr int64_t lanes = Down ? Size / chain_vectors : std::min(Size, widest);
  constexpr int64_t count = Size / lanes;
  constexpr int64_t width = Down ? lanes : Size;
  const hn::CappedTag<float, lanes> d;
  const hn::RebindToSigned<decltype(d)> di;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  const hn::Rebind<hwy::float16_t, decltype(d)> halves;
  using V = hn::Vec<decltype(d)>;

  const auto at = [&](int port) { return streams[port].row + column * streams[port].column_pitch; };
  const auto floats = [&](int port) { return reinterpret_cast<float*>(at(port)); };
  const auto truth = [&](auto mask) { return hn::VecFromMask(d, mask); };
  // Of equal values, or if either is a NaN, x86 gives the second.
  const auto maximum = [](V a, V b) { return hn::IfThenElse(hn::Eq(b, b), hn::Max(b, a), b); };
  const auto minimum = [](V a, V b) { return hn::IfThenElse(hn::Eq(b, b), hn::Min(b, a), b); };

  for (; column + width <= columns; column += width) {
    int64_t fetched = column * chain_vectors * size_of(DType::f32);
    const auto fetch = [&, last = fetched + Size * size_of(DType::f32)] {
      if (!Down || fetched >= last) return false;
      for (const std::byte* first : coming) __builtin_prefetch(first + fetched);
      fetched += cache_line;
      return true;
    };
    std::array<V, count> held{};
    const auto beside = [&](int port, const auto& visit) {
      const int64_t step = Down ? streams[port].next_vector : lanes;
#pragma GCC unroll 8
      for (int64_t i = 0; i < count; ++i) visit(held[i], i * step);
    };
    const auto each = [&](const auto& visit) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < count; ++i) visit(held[i], i * lanes);
    };
    const auto with = [&](int port, const auto& combine) {
      const float* const first = floats(port);
      if (streams[port].next_vector == 0)
        return each([&, y = hn::LoadU(d, first)](V& x, int64_t) { x = combine(x, y); });
      beside(port, [&](V& x, int64_t i) { x = combine(x, hn::LoadU(d, first + i)); });
    };
    const auto store = [&](int port) {
      beside(port, [&, to = floats(port)](V x, int64_t i) { hn::StoreU(x, d, to + i); });
    };

    for (const Link* link = links; link->code != Link::end; ++link) {
      fetch();
      const int port = link->first;
      switch (link->code) {
        case Link::load: with(port, [](V, V y) { return y; }); break;
        case Link::load_half:
          beside(port, [&, from = reinterpret_cast<const scalar::f16*>(at(port))](V& x, int64_t i) {
            x = load_wide(d, from + i);
          });
          break;
        case Link::load_bool:
          beside(port, [&, from = reinterpret_cast<const uint8_t*>(at(port))](V& x, int64_t i) {
            x = hn::BitCast(d, hn::Neg(hn::PromoteTo(di, hn::LoadU(bytes, from + i))));
          });
          break;
        case Link::store: store(port); break;
        case Link::stream:
          if (float* const to = floats(port);
              !Down && Size * sizeof(float) >= cache_line && elements_to_line(to) == 0) {
            each([&](V x, int64_t i) { hn::Stream(x, d, to + i); });
          } else {
            store(port);
          }
          break;
        case Link::store_half:
          beside(port, [&, to = reinterpret_cast<hwy::float16_t*>(at(port))](V x, int64_t i) {
            hn::StoreU(hn::DemoteTo(halves, x), halves, to + i);
          });
          break;
        case Link::store_bool:
          beside(port, [&, to = reinterpret_cast<uint8_t*>(at(port))](V x, int64_t i) {
            hn::StoreU(hn::U8FromU32(
                           hn::ShiftRight<31>(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), x))),
                       bytes, to + i);
          });
          break;
        case Link::add_to:
          if (float* const to = floats(port); Down && streams[port].next_vector == 0) {
            V sum = hn::Zero(d);
            each([&](V x, int64_t) { sum = sum + x; });
            hn::StoreU(hn::LoadU(d, to) + sum, d, to);
          } else {
            beside(port, [&](V x, int64_t i) { hn::StoreU(hn::LoadU(d, to + i) + x, d, to + i); });
          }
          break;
        case Link::negate: each([](V& x, int64_t) { x = hn::Neg(x); }); break;
        case Link::absolute: each([](V& x, int64_t) { x = hn::Abs(x); }); break;
        case Link::sqrt: each([](V& x, int64_t) { x = hn::Sqrt(x); }); break;
        case Link::round_to_half:
          each([&](V& x, int64_t) { x = hn::PromoteTo(d, hn::DemoteTo(halves, x)); });
          break;
        case Link::bool_to_float:
          each([&](V& x, int64_t) { x = hn::And(x, hn::Set(d, 1)); });
          break;
        case Link::add: with(port, [](V x, V y) { return x + y; }); break;
        case Link::subtract: with(port, [](V x, V y) { return x - y; }); break;
        case Link::subtract_by: with(port, [](V x, V y) { return y - x; }); break;
        case Link::multiply: with(port, [](V x, V y) { return x * y; }); break;
        case Link::divide: with(port, [](V x, V y) { return x / y; }); break;
        case Link::divide_by: with(port, [](V x, V y) { return y / x; }); break;
        case Link::maximum: with(port, maximum); break;
        case Link::maximum_by: with(port, [&](V x, V y) { return maximum(y, x); }); break;
        case Link::minimum: with(port, minimum); break;
        case Link::minimum_by: with(port, [&](V x, V y) { return minimum(y, x); }); break;
        case Link::less: with(port, [&](V x, V y) { return truth(hn::Lt(x, y)); }); break;
        case Link::less_by: with(port, [&](V x, V y) { return truth(hn::Lt(y, x)); }); break;
        case Link::less_equal: with(port, [&](V x, V y) { return truth(hn::Le(x, y)); }); break;
        case Link::less_equal_by: with(port, [&](V x, V y) { return truth(hn::Le(y, x)); }); break;
        case Link::equal: with(port, [&](V x, V y) { return truth(hn::Eq(x, y)); }); break;
        case Link::not_equal:
          with(port, [&](V x, V y) { return truth(hn::Not(hn::Eq(x, y))); });
          break;
        case Link::bit_and: with(port, [](V x, V y) { return hn::And(x, y); }); break;
        case Link::bit_or: with(port, [](V x, V y) { return hn::Or(x, y); }); break;
        case Link::bit_xor: with(port, [](V x, V y) { return hn::Xor(x, y); }); break;
        case Link::select: {
          const float* otherwise = floats(link->second);
          const int64_t next = streams[link->second].next_vector;
          const int64_t step = Down || next == 0 ? next : lanes;
          with(port, [&](V x, V y) {
            return hn::IfVecThenElse(x, y,
                                     hn::LoadU(d, std::exchange(otherwise, otherwise + step)));
          });
          break;
        }
        case Link::call:
          link->loop(spare, std::array<const void*, 2>{at(port), at(link->second)}.data(), Size);
          each([&](V& x, int64_t i) { x = hn::Load(d, spare + i); });
          break;
        default: __builtin_unreachable();
      }
    }
    while (fetch()) continue;
  }
  if constexpr (Down ? lanes > band_unit : Size > 1) {
    if (column < columns)
      run_tiles<(Size > 4 ? Size / 2 : 1), Down>(links, streams, coming, spare, column, columns);
  }
}

// An input that is the same along a row is repeated in its port's tile, as one vector.
void run_chain(const Link* links, const Port* ports, size_t port_count, Block block,
               bool in_bands) {
  const hn::ScalableTag<float> d;
  thread_local std::vector<Tile> memory(most_ports + 1);
  Tile* const tiles = memory.data();
  float* const spare = tiles[port_count].elements.data();
  std::array<Stream, most_ports> streams;
  std::array<const std::byte*, most_ports> coming;
  const auto is_repeated = [](const Port& port) {
    return port.data != nullptr && port.pitch.column == 0;
  };
  int64_t row = 0;
  const auto run_rows = [&](auto run, int64_t height) {
    if (row + height > block.rows) return;
    for (size_t i = 0; i < port_count; ++i) {
      const auto& [data, pitch] = ports[i];
      const bool goes_down = height > 1 && pitch.column != 0;
      streams[i] = {reinterpret_cast<std::byte*>(&tiles[i]), pitch.column,
                    is_repeated(ports[i]) ? 0 : (goes_down ? pitch.row / pitch.column : widest)};
    }
    for (const int64_t first_row = row; row + height <= block.rows; row += height) {
      size_t fetched = 0;
      for (size_t i = 0; i < port_count; ++i) {
        const Port& port = ports[i];
        if (port.data == nullptr || (row > first_row && port.pitch.row == 0)) continue;
        std::byte* const first = port.data + row * port.pitch.row;
        if (is_repeated(port)) {
          hn::Store(hn::Set(d, *reinterpret_cast<const float*>(first)), d,
                    tiles[i].elements.data());
        } else {
          streams[i].row = first;
          if (height > 1 && port.pitch.row == block.columns * size_of(DType::f32))
            coming[fetched++] = first + height * port.pitch.row + ahead_bytes;
        }
      }
      run(links, streams.data(), {coming.data(), fetched}, spare, 0, block.columns);
    }
  };
  if (in_bands) run_rows(run_tiles<tile_size, true>, chain_vectors);
  run_rows(run_tiles<tile_size, false>, 1);
}

ChainLoop find() { return run_chain; }
bool takes_halves() { return converts_f16; }

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(find);
ChainLoop find_chain() { return HWY_DYNAMIC_DISPATCH(find)(); }

HWY_EXPORT(takes_halves);
bool chains_halves() { return HWY_DYNAMIC_DISPATCH(takes_halves)(); }

}  // namespace porcini::cpu
#endif
