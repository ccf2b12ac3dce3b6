#pragma once

// What the activations, losses, optimizer updates, image operators and quantisers have in common.

#include "operators/families.h"

namespace porcini::nn {

/// At a bound, the gradient goes to the bound.
Value clamp(Value x, const Term& low, const Term& high);
/// log(1 + exp(-|x|)), which is what softplus adds to max(x, 0). Its slope at zero is -1/2.
Value softplus_excess(Value x);
/// log(1 + exp(x)), which never overflows.
Value softplus(Value x);
/// `x`, moved toward zero by `distance` but not past it.
Value shrink(Value x, const Term& distance);
/// `old`, moved toward `latest`. It keeps the share `decay`.
Value moving_average(Value old, Value latest, Value decay);

/// Of all the elements, as a tensor of rank 0.
Value total(Value x);
/// The axes stay, with extent 1.
Value mean(Value x, const Dims& axes);
/// All the axes of `x` but that one.
Dims axes_besides(Value x, int64_t axis);

void require_positive(const Call& call, std::string_view name);
void require_fraction(const Call& call, std::string_view name);
/// The argument `name`: a height and a width.
Dims image_size(const Call& call, std::string_view name);

// These read the argument `name` beside `x`, and give it the dtype in which `x` is computed.

/// A float tensor of the shape of `x`.
Value like(const Call& call, std::string_view name, Value x);
/// A number, or a tensor of one element, as a tensor of rank 0.
Value single(const Call& call, std::string_view name, Value x);
/// A vector with an entry for each index along `axis`, or one for all, shaped to broadcast so.
Value per_channel(const Call& call, std::string_view name, Value x, int64_t axis);

/// The operator `name`, which gives the gradients of the inputs `wanted` of `forward`. Its `inputs`
/// are those of `forward`, the result's gradient "dy", and any that it has no need of.
Operator gradient_operator(const Operator& forward, std::string_view name,
                           const std::vector<std::string_view>& inputs,
                           const std::vector<std::string_view>& wanted);

}  // namespace porcini::nn
