#pragma once

#include "parallel/call_rule.h"

// The ways to cut one call over `ranks` ranks. Each is a number of pieces for each factor.

namespace porcini::parallel {

/// What its `shard()` says. Raises, and says why, if that is illegal.
Dims given_pieces(const CallRule& rule, int64_t ranks);

/// How its `out_strategy` cuts result `index`, which is computed as `sharding`. Raises likewise.
Sharding given_result(const CallRule& rule, size_t index, Sharding sharding, int64_t ranks);

/// Dimension 0 of the first tensor, over as many ranks as it allows. If that is a table whose rows
/// are looked up, it is dimension 0 of the indices.
Dims batch_pieces(const CallRule& rule, int64_t ranks);

/// For each factor, the most pieces that a search tries. A window's axis is left whole if the
/// others can keep every rank busy.
Dims searched_pieces(const CallRule& rule, int64_t ranks);

/// Every way with a divisor of `most` for each factor, those that cut earlier factors more first.
/// With `fully`, only those that make as many tiles as can be, or one.
std::vector<Dims> ways_within(const Dims& most, int64_t ranks, bool fully);

}  // namespace porcini::parallel
