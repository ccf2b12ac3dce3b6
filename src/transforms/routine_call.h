#pragma once

#include <iosfwd>

#include "primitives/routine.h"

namespace porcini {

/// A routine with the places of its inputs and results. Some result has elements.
struct RoutineCall {
  struct Operand {
    int slot;
    /// In elements, as the strides are.
    int64_t offset;
    TensorType type;
    Dims strides;
    /// A result that is not to be written, and has no memory.
    bool is_skipped = false;

    std::byte* address(std::byte* const* slots) const {
      return slots[slot] + offset * size_of(type.dtype);
    }
    /// Of the matrices in its last two axes.
    int64_t matrix_count() const;
    /// From the first of those to that one.
    int64_t matrix_offset(int64_t index) const;
  };

  std::shared_ptr<const Routine> routine;
  std::vector<Operand> inputs;
  /// Each fills its slot.
  std::vector<Operand> results;
  /// The factors along which a call on a tile of the operands gives that tile's results.
  FactorRule rule = {};

  /// What a run must read and write, and its arithmetic.
  int64_t bytes() const;
  int64_t operations() const;

  /// The routine, if it is an `R`.
  template <class R>
  const R* as() const {
    return dynamic_cast<const R*>(routine.get());
  }
};

std::ostream& operator<<(std::ostream& out, const RoutineCall& call);

}  // namespace porcini
