#pragma once

#include "parallel/call_rule.h"

namespace porcini::parallel {

/// An estimate of the seconds that one rank spends on a call cut into `pieces`: on the memory that
/// it touches, on combining partial results, and on redistributing the operands from where they
/// lie now. An operand with no sharding yet can be had in any, for free.
double call_seconds(const CallRule& rule, const Dims& pieces, int64_t ranks,
                    const std::vector<std::optional<Sharding>>& operands);

}  // namespace porcini::parallel
