#pragma once

#include <optional>

#include "core/dtype.h"

namespace porcini {

/// Finds the dtype in which operands meet. Among tensors the later dtype wins, or a wider one
/// where neither holds the other. A Python number counts only if its kind (bool, integer, float,
/// complex) is above every tensor's.
class Promotion {
 public:
  void add(DType dtype, bool is_number);
  DType result() const;

 private:
  std::optional<DType> tensors_;
  DType numbers_ = DType::boolean;
};

}  // namespace porcini
