// A tile of 4 x 4 outputs needs 6 x 6 inputs. Transformed, each of those 36 positions is one
// product of matrices over the channels. See Lavin and Gray, "Fast Algorithms for Convolutional
// Neural Networks" (2015).

#include "backends/cpu/routines/winograd.h"

#include <algorithm>
#include <array>

#include "backends/cpu/routines/native.h"
#include "backends/cpu/routines/panel_products.h"
#include "backends/cpu/threads.h"
#include "core/text.h"
#include "primitives/movement.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/routines/winograd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/routines/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

/// `to = matrix @ from @ matrix.T`, for squares of points with 16 channels or more. The last vector
/// overlaps the one before it. A tile of outputs is then finished, with a square of `addends`.
template <int From, int To>
void transform(const float* matrix, const float* const* from, float* const* to, int64_t channels,
               const Finish& finish, const float* const* addends) {
  const hn::CappedTag<float, 16> d;
  using Line = std::array<hn::Vec<decltype(d)>, From>;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  const auto combine = [&](int row, const Line& line) HWY_ATTR {
    auto sum = line[0] * hn::Set(d, matrix[row * From]);
#pragma GCC unroll 6
    for (int i = 1; i < From; ++i)
      sum = hn::MulAdd(line[i], hn::Set(d, matrix[row * From + i]), sum);
    return sum;
  };
  for (int64_t next = 0; next < channels; next += lanes) {
    const int64_t channel = std::min(next, channels - lanes);
    // The 36 planes are more streams than the CPU follows by itself.
    if (next % 16 == 0) {
#pragma GCC unroll 36
      for (int i = 0; i < 36; ++i)
        __builtin_prefetch((To == 6 ? to[i] : from[i]) + channel + 128, 0, 2);
    }
    std::array<Line, To> half;
    for (int y = 0; y < From; ++y) {
      Line line;
#pragma GCC unroll 6
      for (int x = 0; x < From; ++x) line[x] = hn::LoadU(d, from[y * From + x] + channel);
#pragma GCC unroll 6
      for (int x = 0; x < To; ++x) half[x][y] = combine(x, line);
    }
    for (int x = 0; x < To; ++x) {
      const Line line = half[x];
      std::array<hn::Vec<decltype(d)>, To> sums;
#pragma GCC unroll 6
      for (int y = 0; y < To; ++y) sums[y] = combine(y, line);
      if constexpr (To == 4) {
        apply(
            finish, d, sums, [&](size_t /*y*/) { return channel; },
            [&](size_t y) { return addends[y * To + x] + channel; });
      }
#pragma GCC unroll 6
      for (int y = 0; y < To; ++y) hn::StoreU(sums[y], d, to[y * To + x] + channel);
    }
  }
}

/// One of the two sides is 6.
auto transform_for(int64_t from, int64_t to) -> decltype(&transform<6, 6>) {
  if (from != 6) return from == 3 ? transform<3, 6> : transform<4, 6>;
  return to == 3 ? transform<6, 3> : (to == 4 ? transform<6, 4> : transform<6, 6>);
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {
namespace {

HWY_EXPORT(transform_for);

constexpr int64_t step = 4;
constexpr int64_t side = 6;
constexpr int64_t planes = side * side;
/// With fewer, the transforms cost more than the products save.
constexpr int64_t least_channels = 32;
constexpr int64_t least_tiles = 16;

/// Where the polynomials are evaluated, besides at infinity. These lose the fewest digits.
constexpr std::array<double, side - 1> nodes{0, 0.625, -0.625, 1.5, -1.5};

/// `side` rows of `width` entries.
struct Matrix {
  int64_t width;
  std::vector<float> entries = std::vector<float>(side * width);

  std::vector<float> transposed() const {
    std::vector<float> turned(entries.size());
    for (int64_t i = 0; i < side * width; ++i) turned[i % width * side + i / width] = entries[i];
    return turned;
  }
};

/// The coefficients, lowest first, of the product of `x - node` over all the nodes but one.
std::array<double, side> vanishing(size_t left_out) {
  std::array<double, side> product{1};
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (size_t k = side; i != left_out && k-- > 0;)
      product[k] = (k > 0 ? product[k - 1] : 0) - nodes[i] * product[k];
  }
  return product;
}

/// The paper's A, for a tile of outputs; or scaled, its G, for a filter.
Matrix evaluation(int64_t width, bool is_scaled) {
  Matrix matrix{width};
  for (size_t row = 0; row < nodes.size(); ++row) {
    double power = 1;
    for (const double other : nodes)
      power /= is_scaled && other != nodes[row] ? nodes[row] - other : 1;
    for (int64_t k = 0; k < width; ++k, power *= nodes[row])
      matrix.entries[row * width + k] = static_cast<float>(power);
  }
  matrix.entries.back() = 1;
  return matrix;
}

/// The transpose of its B, for a tile of inputs.
Matrix interpolation() {
  Matrix matrix{side};
  for (int64_t row = 0; row < side; ++row)
    std::ranges::copy(vanishing(row), matrix.entries.begin() + row * side);
  return matrix;
}

/// The squares of `size` points a side, `step` apart, that start at (-top, -left) in an image.
struct Tiling {
  Shape image;
  int64_t size;
  int64_t down = 1;
  int64_t across = 1;
  int64_t top = 0;
  int64_t left = 0;

  int64_t count() const { return image[0] * down * across; }

  /// The channels of each point of a tile, or `outside`.
  template <class Pointer>
  std::array<Pointer, planes> points(Pointer first, int64_t tile, Pointer outside) const {
    std::array<Pointer, planes> found{};
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t j = 0; j < size; ++j) {
        const int64_t y = tile / across % down * step - top + i;
        const int64_t x = tile % across * step - left + j;
        const bool is_inside = y >= 0 && y < image[2] && x >= 0 && x < image[3];
        found[i * size + j] =
            is_inside ? first + ((tile / across / down * image[2] + y) * image[3] + x) * image[1]
                      : outside;
      }
    }
    return found;
  }
};

/// From the image to its transformed tiles, (planes, rows, channels), or back.
Runner transformer(const Tiling& tiling, int64_t rows, const std::vector<float>& matrix,
                   bool is_back) {
  const int64_t channels = tiling.image[1];
  const auto transform = HWY_DYNAMIC_DISPATCH(transform_for)(is_back ? side : tiling.size,
                                                             is_back ? tiling.size : side);
  return [=](Addresses at) {
    float* const image = is_back ? at.result() : at.at<float>(0);
    float* const tiles = is_back ? at.at<float>(0) : at.result();
    parallel_for(tiling.count(), threads_for(tiling.count() * planes * channels),
                 [&](int64_t begin, int64_t end) {
                   std::vector<float> outside(channels);
                   for (int64_t tile = begin; tile < end; ++tile) {
                     const auto points = tiling.points(image, tile, outside.data());
                     std::array<float*, planes> entries;
                     for (int64_t i = 0; i < planes; ++i)
                       entries[i] = tiles + (i * rows + tile) * channels;
                     std::array<const float*, planes> addends;
                     if (at.finish.addend != nullptr)
                       addends = tiling.points(at.finish.addend, tile, at.finish.addend);
                     transform(matrix.data(), (is_back ? entries : points).data(),
                               (is_back ? points : entries).data(), channels, at.finish,
                               addends.data());
                   }
                 });
  };
}

/// (planes, tiles, channels). Those made for different `uses` are never merged.
Value to_tiles(Value x, const Tiling& tiling, const Matrix& matrix, std::string_view use = "") {
  // An odd number of rows keeps the planes, which are written together, in different sets of the
  // cache.
  const Shape shape{planes, tiling.count() | 1, tiling.image[1]};
  const Value all = native({.name = text("winograd to tiles[", tiling.top, ", ", tiling.left, ", ",
                                         tiling.across, ", ", matrix.entries, ']', use),
                            .result = TensorType{DType::f32, shape},
                            .orders = {channels_last(4), {0, 1, 2}},
                            .compile =
                                [=](const RoutineCall& /*call*/) {
                                  return transformer(tiling, shape[1], matrix.entries, false);
                                }},
                           {x});
  return slice(all, Window::along(shape, 1, 0, tiling.count()));
}

Value from_tiles(Value tiles, const Tiling& tiling, const Matrix& matrix, bool finishes = false) {
  return native({.name = "winograd from tiles",
                 .result = TensorType{DType::f32, tiling.image},
                 .orders = {{0, 1, 2}, channels_last(4)},
                 .finishes = finishes,
                 .compile =
                     [=](const RoutineCall& /*call*/) {
                       return transformer(tiling, tiling.count(), matrix.transposed(), true);
                     }},
                {tiles});
}

Tiling output_tiling(const Shape& shape) {
  return {shape, step, ceil_div(shape[2], step), ceil_div(shape[3], step)};
}

/// The tiles of `x` from which those of `outputs` come.
Value input_tiles(Value x, const Tiling& outputs, int64_t top, int64_t left,
                  std::string_view use = "") {
  return to_tiles(x, {x.shape(), side, outputs.down, outputs.across, top, left}, interpolation(),
                  use);
}

}  // namespace

std::optional<Value> by_winograd(const Convolution& convolution, const Values& inputs,
                                 bool is_filter_steady) {
  const auto& [size, stride, dilation, before, after] = convolution.sliding;
  if (size != Shape{3, 3} || stride != Dims{1, 1} || dilation != Dims{1, 1} ||
      convolution.groups != 1)
    return std::nullopt;
  const bool finds_filter = convolution.finds == Convolution::filter;
  const Shape filter =
      finds_filter ? convolution.shape : inputs[convolution.place_of(Convolution::filter)].shape();
  const Tiling outputs = output_tiling(finds_filter ? inputs[1].shape() : convolution.shape);
  if (std::min(filter[0], filter[1]) < least_channels || outputs.count() < least_tiles)
    return std::nullopt;

  Matrix taps = evaluation(3, true);
  const Matrix places = evaluation(step, false);
  if (finds_filter) {
    const Value dy = transpose_matrices(to_tiles(inputs[1], outputs, places));
    // The forward pass had the same tiles, but they are over twice as large as the image.
    const Value x = input_tiles(inputs[0], outputs, before[0], before[1], " again");
    return from_tiles(matmul(dy, x), {filter, 3}, taps);
  }
  // The image's gradient is a convolution too, with the filter turned half round.
  if (convolution.finds == Convolution::image) {
    for (auto row = taps.entries.begin(); row != taps.entries.end(); row += 3)
      std::swap(row[0], row[2]);
    const Value dy = input_tiles(inputs[1], outputs, 2 - before[0], 2 - before[1]);
    return from_tiles(matmul(dy, to_tiles(inputs[0], {filter, 3}, taps)), outputs, places);
  }
  const Value w = transpose_matrices(to_tiles(inputs[1], {filter, 3}, taps));
  const Value x = input_tiles(inputs[0], outputs, before[0], before[1]);
  return from_tiles(is_filter_steady ? packed_matmul(x, w) : matmul(x, w), outputs, places, true);
}

}  // namespace porcini::cpu
#endif
