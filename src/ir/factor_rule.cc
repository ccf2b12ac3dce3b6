#include "ir/factor_rule.h"

namespace porcini {

FactorRule FactorRule::aligned(int values, int64_t rank) {
  FactorRule rule;
  rule.factors.resize(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    for (int value = 0; value < values; ++value) {
      rule.factors[axis].dimensions.push_back({value, axis});
    }
  }
  return rule;
}

}  // namespace porcini
