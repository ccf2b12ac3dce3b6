// From logits to probabilities and to their loss.

#include <limits>

#include "operators/families.h"
#include "primitives/statistics.h"

namespace porcini {
namespace {

Operator normalizer(std::string_view name, const char* doc,
                    Value (*normalize)(Value, const Dims&)) {
  return {
      .name = name,
      .doc = doc,
      .attributes = {{"axis", Takes::integer | Takes::integers, -1}},
      .inputs = {{"logits"}},
      .body = [normalize](const Call& call) -> Values {
        const Value x = call.tensor("logits", dtypes::floats);
        return {normalize(x, call.axes("axis", x.rank()))};
      },
  };
}

Values log_softmax_gradient(const Call& call) {
  const Value y = call.tensor("out", dtypes::floats);
  const Value dy = call.tensor("dout", {y.dtype()});
  call.require("dout", dy.shape() == y.shape(), text(y.shape()));
  return {softmax_gradient({call.axes("axis", y.rank()), true}, y, dy)};
}

/// Whether each position along a new `axis` is the one that `indices` names.
Value is_named(Value indices, int64_t axis, int64_t depth) {
  const Value classes =
      positions(indices.graph(), splice(Shape(indices.rank() + 1 - axis, 1), 0, {depth}));
  // Float32 counts that far exactly, and its comparisons are the quickest.
  const DType dtype = depth <= 1 << 24 ? DType::f32 : DType::i64;
  return equal(expand_dims(cast(indices, dtype), axis), cast(classes, dtype));
}

Values one_hot(const Call& call) {
  const Value indices = call.tensor("indices", dtypes::integers);
  const Values values = call.promoted({"on_value", "off_value"});
  for (const char* name : {"on_value", "off_value"})
    call.require(name, call.tensor(name).size() == 1, "one element");
  const Value is_on =
      is_named(indices, call.axis("axis", indices.rank() + 1), call.get<int64_t>("depth"));
  return {select(is_on, reshape(values[0], {}), reshape(values[1], {}))};
}

Value log_probabilities(const Call& call) {
  call.expect_shape("logits", {"N", "C"});
  return log_softmax(widen(call.tensor("logits", dtypes::floats)), {1});
}

Values cross_entropy(const Call& call) {
  const Value logs = log_probabilities(call);
  const DType dtype = call.tensor("logits").dtype();
  call.expect_shape("labels", {logs.shape()[0], logs.shape()[1]});
  const Value labels = widen(call.tensor("labels", {dtype}));
  // A class that is ruled out costs nothing unless it is the label.
  const Value terms =
      labels *
      select(equal(labels, 0) & equal(logs, -std::numeric_limits<double>::infinity()), 0, logs);
  return {cast(-squeeze(reduce(Op::add, terms, {1}), {1}), dtype),
          cast(pointwise(Op::exp, {logs}) - labels, dtype)};
}

Values sparse_cross_entropy(const Call& call) {
  const Value logs = log_probabilities(call);
  const int64_t count = logs.shape()[0];
  call.expect_shape("labels", {count});
  const Value labels = cast(call.tensor("labels", dtypes::integers), DType::i64);
  const Value is_label = is_named(labels, 1, logs.shape()[1]);
  const Value is_stray = less(labels, 0) | less(logs.shape()[1] - 1, labels);
  const Value terms = squeeze(reduce(Op::add, select(is_label, logs, 0), {1}), {1});
  const Value total =
      call.get<bool>("is_grad")
          ? pointwise(Op::exp, {logs}) - cast(is_label, logs.dtype())
          : -sum_to(select(is_stray, std::numeric_limits<double>::quiet_NaN(), terms), {});
  return {cast(total / count, call.tensor("logits").dtype()),
          logs};  // The last is for the gradient.
}

}  // namespace

void define_classification(Registry& registry) {
  registry.push_back(normalizer("Softmax", "exp(x) over its sum along `axis`.", softmax));
  registry.push_back(
      normalizer("LogSoftmax", "The logarithm of Softmax, without overflow.", log_softmax));
  registry.push_back({
      .name = "LogSoftmaxGrad",
      .doc = "The gradient of LogSoftmax, from its result.",
      .attributes = {{"axis", Takes::integer | Takes::integers, -1}},
      .inputs = {{"out"}, {"dout"}},
      .body = log_softmax_gradient,
  });
  registry.push_back({
      .name = "OneHot",
      .doc = "A new `axis` of `depth` entries, with `on_value` where `indices` says and "
             "`off_value` elsewhere. An index out of range names none.",
      .attributes = {{"axis", Takes::integer, -1}},
      .inputs = {{"indices"},
                 {"depth", Takes::integer},
                 {"on_value", tensor_or_number},
                 {"off_value", tensor_or_number}},
      .body = one_hot,
  });
  registry.push_back({
      .name = "SoftmaxCrossEntropyWithLogits",
      .doc = "For (N, C) logits and probabilities, the N cross-entropies, and `softmax(logits) - "
             "labels`.",
      .inputs = {{"logits"}, {"labels"}},
      .returns_tuple = true,
      .body = cross_entropy,
  });
  registry.push_back({
      .name = "SparseSoftmaxCrossEntropyWithLogits",
      .doc = "The mean cross-entropy of (N, C) logits and N class indices; or with `is_grad`, its "
             "gradient. An index out of range makes the mean NaN.",
      .attributes = {{"is_grad", Takes::boolean, false}},
      .inputs = {{"logits"}, {"labels"}},
      .body = sparse_cross_entropy,
  });
}

}  // namespace porcini
