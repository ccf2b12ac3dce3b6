// A block of `b` stays in the second-level cache, a strip of a few rows of `a` in the first, and
// the tile of sums where the strip meets a panel in registers. See Goto and van de Geijn, "Anatomy
// of High-Performance Matrix Multiplication" (2008).

#include "backends/cpu/routines/panels.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/threads.h"
#include "core/shape.h"

#ifndef PORCINI_PANEL_TILES
#define PORCINI_PANEL_TILES
namespace porcini::cpu {

constexpr int64_t strip_rows = 6;

struct PanelTile {
  std::array<const float*, strip_rows> a{};
  int64_t a_step;
  const float* b = nullptr;
  int64_t b_step;
  int64_t depth;
  /// What is fetched for a later tile, `ahead_step` elements with each term.
  const float* ahead = nullptr;
  int64_t ahead_step;
  float* c = nullptr;
  int64_t c_pitch;
  bool adds;
  /// If these are the last terms: all of the product's, and where in that the tile starts.
  const Finish* finish = nullptr;
  int64_t column = 0;
  int64_t offset = 0;
};

using TileLoop = void (*)(const PanelTile&);

struct TileLoops {
  int64_t lanes;
  int64_t width;
  /// For each number of vectors and then of rows, from 1.
  std::array<TileLoop, 4 * strip_rows> all;
  /// Finishes that much of a tile that has been stored.
  void (*finish)(const PanelTile&, Block);
};

}  // namespace porcini::cpu
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/routines/panels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/routines/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

using Floats = hn::CappedTag<float, 16>;
constexpr int64_t lanes = hn::MaxLanes(Floats{});
/// The sums take three quarters of the registers, of which AVX-512 has 32 and the others 16.
constexpr int64_t panel_vectors = lanes == 16 ? 4 : 2;

template <int64_t Rows, int64_t Vectors>
HWY_FLATTEN void multiply_tile(const PanelTile& tile) {
  const Floats d;
  const auto each = [](const auto& visit) HWY_ATTR {
#pragma GCC unroll 24
    for (int64_t i = 0; i < Rows * Vectors; ++i) visit(i, i / Vectors, i % Vectors * lanes);
  };
  std::array<hn::Vec<Floats>, Rows * Vectors> sums;
  each([&](int64_t i, int64_t /*row*/, int64_t /*column*/) HWY_ATTR { sums[i] = hn::Zero(d); });
  const auto fetch = [&](const float* row) {
#pragma GCC unroll 6
    for (int64_t i = 0; i < Rows; ++i, row += tile.c_pitch) {
#pragma GCC unroll 4
      for (int64_t column = 0; column < Vectors * lanes; column += cache_line / sizeof(float))
        __builtin_prefetch(row + column);
    }
  };
  fetch(tile.c);
  if (tile.finish != nullptr && tile.finish->addend != nullptr)
    fetch(tile.finish->addend + tile.offset);
  const float* ahead = tile.ahead;
  const float* const end = tile.b + tile.depth * tile.b_step;
  int64_t at = 0;
#pragma GCC unroll 4
  for (const float* b = tile.b; b != end; b += tile.b_step, at += tile.a_step) {
    __builtin_prefetch(std::exchange(ahead, ahead + tile.ahead_step), 0, 2);
    each([&](int64_t i, int64_t row, int64_t column) HWY_ATTR {
      sums[i] = hn::MulAdd(hn::Set(d, tile.a[row][at]), hn::LoadU(d, b + column), sums[i]);
    });
  }
  float* const c = tile.c;
  const int64_t pitch = tile.c_pitch;
  if (tile.adds) {
    each([&](int64_t i, int64_t row, int64_t column)
             HWY_ATTR { sums[i] = hn::LoadU(d, c + row * pitch + column) + sums[i]; });
  }
  if (tile.finish != nullptr) {
    const auto channel_of = [&](int64_t i) { return tile.column + i % Vectors * lanes; };
    const auto addend_of = [&](int64_t i) {
      return tile.finish->addend + tile.offset + i / Vectors * pitch + i % Vectors * lanes;
    };
    apply(*tile.finish, d, sums, channel_of, addend_of);
  }
  each([&](int64_t i, int64_t row, int64_t column)
           HWY_ATTR { hn::StoreU(sums[i], d, c + row * pitch + column); });
}

void finish_singly(const PanelTile& tile, Block size) {
  const hn::CappedTag<float, 1> d;
  for (int64_t row = 0; row < size.rows; ++row) {
    for (int64_t column = 0, at = row * tile.c_pitch; column < size.columns; ++column, ++at) {
      std::array sum{hn::LoadU(d, tile.c + at)};
      apply(
          *tile.finish, d, sum, [&](size_t /*i*/) { return tile.column + column; },
          [&](size_t /*i*/) { return tile.finish->addend + tile.offset + at; });
      hn::StoreU(sum[0], d, tile.c + at);
    }
  }
}

const TileLoops& find_tiles() {
  static const auto loops = []<int64_t... I>(std::integer_sequence<int64_t, I...>) {
    return TileLoops{lanes,
                     panel_vectors * lanes,
                     {multiply_tile<I % strip_rows + 1, I / strip_rows + 1>...},
                     finish_singly};
  }
  (std::make_integer_sequence<int64_t, strip_rows * panel_vectors>());
  return loops;
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {
namespace {

HWY_EXPORT(find_tiles);

constexpr Block b_block{256, 256};
constexpr int64_t widest_panel = 64;

const TileLoops& tile_loops() { return HWY_DYNAMIC_DISPATCH(find_tiles)(); }

/// Through a spare tile, since its rows end within a vector.
void run_ragged(TileLoop loop, const PanelTile& tile, Block size) {
  std::array<float, strip_rows * widest_panel> spare{};
  PanelTile padded = tile;
  padded.c = spare.data();
  padded.c_pitch = widest_panel;
  padded.finish = nullptr;
  for (int64_t i = 0; tile.adds && i < size.rows; ++i)
    std::copy_n(tile.c + i * tile.c_pitch, size.columns, &spare[i * widest_panel]);
  loop(padded);
  for (int64_t i = 0; i < size.rows; ++i)
    std::copy_n(&spare[i * widest_panel], size.columns, tile.c + i * tile.c_pitch);
  if (tile.finish != nullptr) tile_loops().finish(tile, size);
}

/// Adds the terms from `k` that one block of `b` has, and returns how many those are.
int64_t multiply_block(const Product& product, IndexRange rows, IndexRange columns, int64_t k) {
  const auto& [lanes, width, loops, finish] = tile_loops();
  const int64_t depth = product.runs * product.run_length;
  const int64_t in_run = k % product.run_length;
  const int64_t left = product.run_length - in_run;
  PanelTile tile{.a_step = product.a_step,
                 .b_step = product.b_pitch.value_or(width),
                 .depth = ceil_div(left, ceil_div(left, b_block.rows)),
                 .ahead_step = ceil_div(width, ceil_div(rows.end - rows.begin, strip_rows)),
                 .c_pitch = product.size.columns,
                 .adds = k > 0};
  if (k + tile.depth == depth) tile.finish = &product.finish;
  if (product.b_pitch) tile.ahead_step = 0;
  // Packed weights come from far, so each strip fetches its share of the next block.
  int64_t ahead = k + tile.depth < depth ? tile.depth * width
                                         : (columns.end - columns.begin) * depth - k * width;
  const int64_t farthest = ahead + (width - tile.ahead_step) * tile.depth;
  for (int64_t row = rows.begin; row < rows.end; row += strip_rows) {
    const int64_t height = std::min(strip_rows, rows.end - row);
    for (int64_t i = 0; i < height; ++i)
      tile.a[i] = product.a(row + i, k / product.run_length) + in_run * product.a_step;
    for (int64_t column = columns.begin; column < columns.end; column += width) {
      const Block size{height, std::min(width, columns.end - column)};
      tile.b = product.b + column * (product.b_pitch ? 1 : depth) + k * tile.b_step;
      tile.ahead = product.b_pitch ? tile.b : tile.b + ahead;
      tile.column = column;
      tile.offset = row * tile.c_pitch + column;
      tile.c = product.c + tile.offset;
      const int64_t vectors = ceil_div(size.columns, lanes);
      const TileLoop loop = loops[(vectors - 1) * strip_rows + height - 1];
      if (size.columns == vectors * lanes) {
        loop(tile);
      } else {
        run_ragged(loop, tile, size);
      }
    }
    ahead = std::min(ahead + tile.ahead_step * tile.depth, farthest);
  }
  return tile.depth;
}

void multiply(const Product& product, IndexRange rows, IndexRange columns) {
  for (int64_t column = columns.begin; column < columns.end; column += b_block.columns) {
    const IndexRange block{column, std::min(column + b_block.columns, columns.end)};
    for (int64_t k = 0; k < product.runs * product.run_length;)
      k += multiply_block(product, rows, block, k);
  }
}

/// Part `index` of `parts` of `0..extent`, cut at multiples of `unit`.
IndexRange part_of(int64_t extent, int64_t unit, int64_t index, int64_t parts) {
  const int64_t units = ceil_div(extent, unit);
  return {units * index / parts * unit, std::min(extent, units * (index + 1) / parts * unit)};
}

/// How many parts to cut down and across, so that each reads the least.
Block grid_for(Block size, int64_t parts) {
  const auto reads = [&](Block grid) {
    return ceil_div(size.rows, grid.rows) + std::max(size.columns / grid.columns, panel_width());
  };
  Block best{parts, 1};
  for (int64_t down = parts - 1; down > 0; --down) {
    if (parts % down == 0 && reads({down, parts / down}) < reads(best)) best = {down, parts / down};
  }
  return best;
}

}  // namespace

int64_t panel_lanes() { return tile_loops().lanes; }
int64_t panel_width() { return tile_loops().width; }

void pack_panels(float* to, const float* from, Pitch pitch, Block size) {
  static const CopyLoop copy = find_copy(DType::f32, false);
  const int64_t width = panel_width();
  for (int64_t column = 0; column < size.columns; column += width, to += size.rows * width) {
    if (column + width > size.columns) std::fill_n(to, size.rows * width, 0);
    copy(to, {width, 1}, from + column * pitch.column, pitch,
         {size.rows, std::min(width, size.columns - column)});
  }
}

void multiply_all(int64_t count, const std::function<Product(int64_t index)>& product_at) {
  const Product first = product_at(0);
  const int64_t worth =
      threads_for_product(count * first.size.size() * first.runs * first.run_length);
  const int64_t parts = std::clamp<int64_t>(worth / count, 1, threads_per_task(count));
  const Block grid = grid_for(first.size, parts);
  parallel_for(count * grid.size(), worth, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t part = task % grid.size();
      const IndexRange rows = part_of(first.size.rows, strip_rows, part / grid.columns, grid.rows);
      if (rows.begin == rows.end) continue;
      multiply(product_at(task / grid.size()), rows,
               part_of(first.size.columns, panel_width(), part % grid.columns, grid.columns));
    }
  });
}

}  // namespace porcini::cpu
#endif
