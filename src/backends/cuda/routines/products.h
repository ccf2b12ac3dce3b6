#pragma once

#include "primitives/products.h"

// Products in the forms that NVIDIA's libraries take.

namespace porcini::cuda {

/// A routine that computes what `plain` does, with its operands laid out otherwise.
template <class Plain>
struct Relaid : Routine {
  Plain plain;

  explicit Relaid(Plain plain) : plain(std::move(plain)) {}
  std::string describe() const override { return plain.describe(); }
  Types infer(const Values& inputs) const override { return plain.infer(inputs); }
  int64_t operations(const Types& inputs) const override { return plain.operations(inputs); }
};

/// Each operand's matrices are evenly spaced.
struct StridedMatMul final : Relaid<MatMul> {
  using Relaid::Relaid;
  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override;
};

/// From one matrix to the next, if that is the same for all, and not negative.
std::optional<int64_t> matrix_spacing(const Shape& shape, const Dims& strides);

/// The filter is channels-last too, and the padding is the same at both ends of an axis.
struct ChannelsLastConvolution final : Relaid<Convolution> {
  using Relaid::Relaid;
  std::optional<Dims> input_order(size_t /*input*/, const Shape& shape,
                                  const Dims& strides) const override {
    return unless_packed(result_order(rank_of(shape)), shape, strides);
  }
  Dims result_order(int64_t rank) const override { return channels_last(rank); }
};

/// What `convolution` finds, by one of those.
Value convolve_channels_last(Convolution convolution, Values inputs);

}  // namespace porcini::cuda
