#pragma once

// What the files that define operators have in common. Each is a line of the list in registry.cc.

#include "core/error.h"
#include "operators/call.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"
#include "primitives/reductions.h"

namespace porcini {

using Registry = std::vector<Operator>;

/// The results of another operator, all of whose inputs are tensors. Attributes that are left off
/// the end take their defaults.
Values compose(std::string_view name, Sequence attributes, const Values& inputs);

/// The gradients of `inputs`, if the first results of `function(inputs)` have the gradients `dy`.
/// It is how MindSpore's `*Grad` operators come from their forward ones. Raises unless the shapes
/// of `dy` are those results'.
Values gradient_through(const std::function<Values(const Values&)>& function, const Values& inputs,
                        const Values& dy);

}  // namespace porcini
