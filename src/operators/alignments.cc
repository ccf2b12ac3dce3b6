// Losses of sequences whose alignment with their labels is unknown.

#include "primitives/alignments.h"

#include <limits>

#include "operators/nn.h"
#include "primitives/scan.h"
#include "primitives/special.h"

namespace porcini {
namespace {

using TooLong = Ctc::Options::TooLong;

/// An integer input of the shape `pattern`, as int64. A vector may also be a tuple.
Value integers(const Call& call, std::string_view name,
               const std::vector<std::variant<int64_t, const char*>>& pattern) {
  if (call[name].as<Sequence>() == nullptr) {
    call.expect_shape(name, pattern);
    return cast(call.tensor(name, dtypes::integers), DType::i64);
  }
  const int64_t count = std::get<int64_t>(pattern[0]);
  Values entries;
  for (const int64_t entry : call.integers(name)) {
    entries.push_back(number(call.graph(), entry, DType::i64));
  }
  call.require(name, count > 0 && std::ssize(entries) == count, "an int for each sequence");
  return stack(entries, 0);
}

Value log_softmax(Value x) { return compose("LogSoftmax", {}, {x})[0]; }

/// `loss(x)`, which has an entry for each index along `axis`, and the gradient of its sum.
Values with_gradient(Value x, int64_t axis, const std::function<Value(Value)>& loss) {
  Value losses;
  const auto forward = [&](const Values& at) -> Values {
    losses = cast(loss(widen(at[0])), x.dtype());
    return {nn::total(losses)};
  };
  const Value slope =
      stop_gradient(gradient_through(forward, {x}, {number(x.graph(), 1, x.dtype())})[0]);
  // Adding a zero of that slope lets the backward pass read the second result, and not sweep again.
  const Value zero = with_slope(
      zeros_like(x), x, [](Value at, Value) { return last_derivative(zeros_like(at) + 1, at); });
  const Value anchor = reduce(Op::add, slope * zero, nn::axes_besides(x, axis));
  return {stop_gradient(losses) + reshape(anchor, losses.shape()), slope};
}

Values ctc_loss(const Call& call) {
  const Value x = call.tensor("x", dtypes::floats);
  call.require("x", x.rank() == 3 && x.shape()[2] > 0, "(T, N, C) with a class or more");
  const Value labels = integers(call, "labels_values", {"K"});
  const Value owners = unstack(integers(call, "labels_indices", {labels.size(), 2}), 1)[0];
  const Value lengths = integers(call, "sequence_length", {x.shape()[1]});
  const bool ignores = call.get<bool>("ignore_longer_outputs_than_inputs");
  const Ctc::Options options{.blank = x.shape()[2] - 1,
                             .collapses_labels = call.get<bool>("preprocess_collapse_repeated"),
                             .merges_frames = call.get<bool>("ctc_merge_repeated"),
                             .too_long = ignores ? TooLong::zero : TooLong::raises};
  return with_gradient(x, 1, [&](Value logits) {
    return call.graph().add<Ctc>({log_softmax(logits), owners, labels, lengths}, options).result();
  });
}

Values decode_greedily(const Call& call) {
  const Value x = call.tensor("inputs", dtypes::floats);
  call.require("inputs", x.rank() == 3 && x.shape()[2] > 0, "(T, N, C) with a class or more");
  const int64_t batch = x.shape()[1];
  const Best best = arg_reduce(Op::maximum, transpose(x, {1, 0, 2}), 2);
  const Value classes = cast(squeeze(best.index, {2}), DType::i64);
  const auto along = [&](int64_t axis) { return coordinates(call.graph(), classes.shape(), axis); };
  const Value is_frame = less(along(1), expand_dims(integers(call, "sequence_length", {batch}), 1));
  Value emits = is_frame & not_equal(classes, x.shape()[2] - 1);
  if (call.get<bool>("merge_repeated")) {
    emits = emits & not_equal(classes, preceding(classes, 1, false, -1));
  }
  const Value counts = cumulative(Op::add, cast(emits, DType::i64), 1);
  const Value longest =
      reduce(Op::maximum, pad(reshape(counts, {counts.size()}), {0}, {1}, 0), {0});
  return {emits, stack({broadcast_to(along(0), counts.shape()), counts - 1}, 2), classes,
          pad(longest, {1}, {0}, batch),
          -reduce(Op::add, select(is_frame, squeeze(best.value, {2}), 0), {1})};
}

int64_t blank_of(const Call& call, std::string_view name, int64_t classes) {
  const auto blank = call.get<int64_t>(name);
  call.require(name, blank >= 0 && blank < classes, text("one of the ", classes, " classes"));
  return blank;
}

Values ctc_loss_v2(const Call& call) {
  const Value x = call.tensor("log_probs", dtypes::floats);
  call.expect_shape("log_probs", {"T", "N", "C"});
  const int64_t batch = x.shape()[1];
  const Value targets = integers(call, "targets", {batch, "S"});
  const auto along = [&](int64_t axis) { return coordinates(call.graph(), targets.shape(), axis); };
  const Value counts = expand_dims(integers(call, "target_lengths", {batch}), 1);
  const Value owners = select(less(along(1), counts), along(0), -1);

  const Values inputs{widen(x), reshape(owners, {targets.size()}),
                      reshape(targets, {targets.size()}), integers(call, "input_lengths", {batch})};
  const Ctc::Options options{.blank = blank_of(call, "blank", x.shape()[2]),
                             .states = 2 * targets.shape()[1] + 1};
  const Node& node = call.graph().add<Ctc>(inputs, options);
  Value loss = node.result();
  if (call.get<bool>("zero_infinity")) {
    loss = select(equal(loss, std::numeric_limits<double>::infinity()), 0, loss);
  }
  return {cast(loss, x.dtype()), stop_gradient(cast(node.result(2), x.dtype()))};
}

Values transducer_loss(const Call& call) {
  const Value x = call.tensor("acts", dtypes::floats);
  call.require("acts", x.rank() == 4 && x.shape()[2] > 0, "(N, T, U + 1, C)");
  const int64_t batch = x.shape()[0];
  const int64_t blank = blank_of(call, "blank_label", x.shape()[3]);
  const Value labels = pad(integers(call, "labels", {batch, x.shape()[2] - 1}), {0, 0}, {0, 1}, 0);
  const Value moves = expand_dims(stack({full(call.graph(), labels.type(), blank), labels}, 2), 1);
  return with_gradient(x, 0, [&](Value logits) {
    const Values inputs{take_along(log_softmax(logits), 3, moves),
                        integers(call, "input_lengths", {batch}),
                        integers(call, "label_lengths", {batch})};
    return call.graph().add<Transducer>(inputs).result();
  });
}

}  // namespace

void define_alignments(Registry& registry) {
  registry.push_back({
      .name = "CTCLoss",
      .doc = "The CTC loss of each sequence of the logits `x` (T, N, C), and its gradient. Label i "
             "belongs to sequence `labels_indices[i, 0]`. The last class is the blank, and a label "
             "that is the blank is padding.",
      .attributes = {{"preprocess_collapse_repeated", Takes::boolean, false},
                     {"ctc_merge_repeated", Takes::boolean, true},
                     {"ignore_longer_outputs_than_inputs", Takes::boolean, false}},
      .inputs = {{"x"}, {"labels_indices"}, {"labels_values"}, {"sequence_length"}},
      .returns_tuple = true,
      .body = ctc_loss,
  });
  registry.push_back({
      .name = "CTCGreedyDecoder.padded",
      .doc = "For each sequence and frame: whether it emits a label, at which index, and which. "
             "Then the last two results of CTCGreedyDecoder.",
      .attributes = {{"merge_repeated", Takes::boolean}},
      .inputs = {{"inputs"}, {"sequence_length"}},
      .returns_tuple = true,
      .body = decode_greedily,
  });
  const Takes lengths = Takes::tensor | Takes::integers;
  registry.push_back({
      .name = "CTCLossV2",
      .doc = "The CTC loss of each sequence of `log_probs` (T, N, C) with the padded `targets` (N, "
             "S), and the logarithms of the forward variables (N, T, 2 * S + 1).",
      .attributes = {{"blank", Takes::integer, int64_t{0}},
                     {"reduction", Takes::string, "none"},
                     {"zero_infinity", Takes::boolean, false}},
      .inputs =
          {{"log_probs"}, {"targets"}, {"input_lengths", lengths}, {"target_lengths", lengths}},
      .returns_tuple = true,
      .validate = [](const Call& call) { call.choice("reduction", {"none"}); },
      .body = ctc_loss_v2,
  });
  registry.push_back({
      .name = "RNNTLoss",
      .doc = "The transducer loss of each sequence of the logits `acts` (N, T, U + 1, C) with the "
             "padded `labels` (N, U), and its gradient.",
      .attributes = {{"blank_label", Takes::integer, int64_t{0}}},
      .inputs = {{"acts"}, {"labels"}, {"input_lengths"}, {"label_lengths"}},
      .returns_tuple = true,
      .body = transducer_loss,
  });
}

}  // namespace porcini
