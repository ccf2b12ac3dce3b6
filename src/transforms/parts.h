#pragma once

#include "primitives/views.h"

// Running a node on parts of its values. A part is a window with elements.

namespace porcini {

/// Whether it repays being computed apart from the rest.
inline bool is_small_part(const Window& part, Value whole) {
  return 2 * element_count(part.shape) <= whole.size();
}

/// The least part that holds both. Its steps are positive, and 1 where it has one entry.
Window hull(const Window& a, const Window& b);
/// Where `part` lies among the elements of `outer`, which has them all.
Window within(const Window& part, const Window& outer);
/// The reverse: where that part of the elements of `outer` lies in the whole.
Window through(const Window& part, const Window& outer);

/// The parts of the inputs of `node`, and then of its result, that go with `part` of the one at
/// `position` among those. Its own is larger than `part` where the node needs more.
/// Nothing, if the node cannot run on parts.
std::optional<std::vector<Window>> tied_parts(const Node& node, size_t position,
                                              const Window& part);

/// That part of the result of `node`, from the parts of its inputs that go with it.
Value on_parts(const Node& node, const Values& inputs, const Window& part);

}  // namespace porcini
