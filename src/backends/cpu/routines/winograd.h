#pragma once

#include "primitives/products.h"

namespace porcini::cpu {

/// A 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), with a quarter of the multiplications.
/// Nothing, where that does not apply or would not pay.
std::optional<Value> by_winograd(const Convolution& convolution, const Values& inputs,
                                 bool is_filter_steady);

}  // namespace porcini::cpu
