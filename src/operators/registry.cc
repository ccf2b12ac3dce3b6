#include <algorithm>

#include "operators/families.h"

namespace porcini {

const std::vector<Operator>& all_operators() {
  static const Registry registry = [] {
    Registry all;
    for (const auto define : {define_arithmetic, define_boxes, define_creation, define_functions,
                              define_indexing, define_joining, define_reductions, define_shapes}) {
      define(all);
    }
    return all;
  }();
  return registry;
}

const Operator& find_operator(std::string_view name) {
  const auto found = std::ranges::find(all_operators(), name, &Operator::name);
  if (found == all_operators().end()) fail(ErrorKind::key, "there is no operator '", name, "'.");
  return *found;
}

}  // namespace porcini
