#pragma once

// What the files that define operators have in common.

#include "core/error.h"
#include "operators/call.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"
#include "primitives/reductions.h"

namespace porcini {

using Registry = std::vector<Operator>;

void define_arithmetic(Registry& registry);
void define_boxes(Registry& registry);
void define_creation(Registry& registry);
void define_functions(Registry& registry);
void define_indexing(Registry& registry);
void define_joining(Registry& registry);
void define_reductions(Registry& registry);
void define_shapes(Registry& registry);

}  // namespace porcini
