// Operators on batches of sequences of tokens.

#include <limits>

#include "operators/families.h"
#include "operators/indices.h"
#include "primitives/edits.h"

namespace porcini {
namespace {

Values sequence_mask(const Call& call) {
  const Value lengths = index_input(call, "lengths");
  return {less(iota(call.graph(), count_input(call, "maxlen", 1)),
               expand_dims(lengths, lengths.rank()))};
}

Values forbid_repeats(const Call& call) {
  call.expect_shape("state_seq", {"N", "B", "L"});
  const Value tokens = index_input(call, "state_seq");
  call.expect_shape("log_probs", {tokens.shape()[0], tokens.shape()[1], "V"});
  const Value scores = call.tensor("log_probs", dtypes::floats);
  const int64_t length = tokens.shape()[2];
  const int64_t prefix = count_input(call, "ngram_size", 1) - 1;
  if (prefix >= length) return {scores};

  const Value starts = expand_dims(iota(call.graph(), length - prefix), 1);
  const Value within = iota(call.graph(), prefix);
  const Value differs = not_equal(gather(tokens, 2, starts + within),
                                  gather(tokens, 2, expand_dims(within + (length - prefix), 0)));
  const Value matches = equal(squeeze(reduce(Op::add, cast(differs, DType::i32), {3}), {3}), 0);
  const Value next = slice(tokens, Window::along(tokens.shape(), 2, prefix, length - prefix));
  const Value least =
      number(call.graph(), finite_identity(Op::maximum, scores.dtype()), scores.dtype());
  return {put_along(scores, 2, select(matches, next, -1), least)};
}

/// The sparse tensor `name` as float64 sequences in a batch of that shape, with NaN in the gaps.
Value dense_sequences(const Call& call, const std::string& name, Shape batch) {
  call.expect_shape(name + "_values", {"N"});
  const Value values = cast(call.tensor(name + "_values", dtypes::ordered), DType::f64);
  batch.push_back(call.integers(name + "_shape").back());
  call.expect_shape(name + "_indices", {values.size(), rank_of(batch)});
  const Value gaps =
      full(call.graph(), {DType::f64, batch}, std::numeric_limits<double>::quiet_NaN());
  return stop_gradient(Points(call, name + "_indices", batch).write(gaps, values, {}));
}

Values edit_distances(const Call& call) {
  Shape batch = call.integers("hypothesis_shape");
  const Shape other = call.integers("truth_shape");
  call.require("truth_shape", !other.empty() && other.size() == batch.size(),
               "as many extents as 'hypothesis_shape', and one at least");
  batch.pop_back();
  for (size_t axis = 0; axis < batch.size(); ++axis)
    batch[axis] = std::max(batch[axis], other[axis]);
  const Value truth = dense_sequences(call, "truth", batch);
  const Value edits =
      cast(edit_distance(dense_sequences(call, "hypothesis", batch), truth), DType::f32);
  if (!call.get<bool>("normalize")) return {edits};
  const Value lengths = reduce(Op::add, cast(equal(truth, truth), DType::f32), {rank_of(batch)});
  return {select(equal(edits, 0), 0, edits / reshape(lengths, batch))};
}

}  // namespace

void define_sequences(Registry& registry) {
  registry.push_back({
      .name = "SequenceMask",
      .doc = "Adds a last axis of `maxlen` bools, of which the first `lengths` are true.",
      .inputs = {{"lengths"}, {"maxlen", Takes::integer}},
      .body = sequence_mask,
  });
  registry.push_back({
      .name = "NoRepeatNGram",
      .doc = "`log_probs`, with the least finite value for each next token that would repeat "
             "`ngram_size` consecutive tokens of its beam in `state_seq`.",
      .attributes = {{"ngram_size", Takes::integer, 1}},
      .inputs = {{"state_seq"}, {"log_probs"}},
      .validate = [](const Call& call) { count_input(call, "ngram_size", 1); },
      .body = forbid_repeats,
  });
  registry.push_back({
      .name = "EditDistance",
      .doc = "The Levenshtein distances between the sequences along the last axes of two sparse "
             "tensors. With `normalize`, each is divided by the length of the truth.",
      .attributes = {{"normalize", Takes::boolean, true}},
      .inputs = {{"hypothesis_indices"},
                 {"hypothesis_values"},
                 {"hypothesis_shape", Takes::integers},
                 {"truth_indices"},
                 {"truth_values"},
                 {"truth_shape", Takes::integers}},
      .body = edit_distances,
  });
}

}  // namespace porcini
