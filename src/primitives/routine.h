#pragma once

#include "ir/graph.h"

namespace porcini {

/// The rule of a routine whose inputs and results all start with the same `batch_rank` axes, and
/// that needs the whole of every other.
FactorRule batch_factors(const Node& node, int64_t batch_rank);

/// A primitive that runs as one call of a library or of a sequential algorithm, and fuses with
/// nothing. A back end that has no such call uses its definition, or else has the host run it.
struct Routine : Primitive {
  /// The order of axes in memory that an input must first be copied into, unless it will do as it
  /// lies. By default, all are row-major.
  virtual std::optional<Dims> input_order(size_t input, const Shape& shape,
                                          const Dims& strides) const;

  /// The order in memory of a result's axes.
  virtual Dims result_order(int64_t rank) const { return first_axes(rank); }

  /// Its arithmetic, if that and not memory bounds its speed.
  virtual int64_t operations(const Types& /*inputs*/) const { return 0; }

  /// Whether it can leave out a result that nothing reads.
  virtual bool skips_result(int /*index*/) const { return false; }

  /// Whether it can be called on a tile of its operands, as it is.
  virtual bool runs_on_tiles() const { return false; }

  /// By default nothing can be cut.
  FactorRule factors(const Node& node) const override { return batch_factors(node, 0); }
};

inline const Routine* as_routine(const Node& node) {
  return dynamic_cast<const Routine*>(node.primitive.get());
}

/// `order`, unless the elements are packed in that order already.
std::optional<Dims> unless_packed(Dims order, const Shape& shape, const Dims& strides);

}  // namespace porcini
