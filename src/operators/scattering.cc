// Operators that write where tensors of indices say. An index out of range is skipped.

#include <array>

#include "operators/families.h"
#include "operators/indices.h"

namespace porcini {
namespace {

/// What becomes of an entry and of the updates that reach it.
struct Combination {
  std::optional<Op> op;
  const char* wording;
  /// The operators that apply it: to rows in place, to points in place, and to points in a copy.
  std::string_view rows, points, copy;
};

constexpr std::array<Combination, 7> combinations{{
    {{}, "Sets", "ScatterUpdate", "ScatterNdUpdate", "TensorScatterUpdate"},
    {Op::add, "Increases", "ScatterAdd", "ScatterNdAdd", "TensorScatterAdd"},
    {Op::subtract, "Decreases", "ScatterSub", "ScatterNdSub", "TensorScatterSub"},
    {Op::multiply, "Multiplies", "ScatterMul", "ScatterNdMul", "TensorScatterMul"},
    {Op::divide, "Divides", "ScatterDiv", "ScatterNdDiv", "TensorScatterDiv"},
    {Op::maximum, "Raises", "ScatterMax", "ScatterNdMax", "TensorScatterMax"},
    {Op::minimum, "Lowers", "ScatterMin", "ScatterNdMin", "TensorScatterMin"},
}};

/// Scatters along the first axis. A scatter does not fold with subtract or divide by itself.
Value combine(std::optional<Op> op, Value x, Value indices, Value updates) {
  if (op == Op::subtract) return scatter(x, 0, indices, -updates, Op::add);
  if (op != Op::divide) return scatter(x, 0, indices, updates, op);
  DType wide = dtypes::signed_integers.has(x.dtype()) ? DType::i64 : widened(x.dtype());
  if (dtypes::unsigned_integers.has(x.dtype())) wide = DType::u64;
  const Value ones = full(x.graph(), {wide, x.shape()}, 1);
  return cast(cast(x, wide) / scatter(ones, 0, indices, updates, Op::multiply), x.dtype());
}

Value updates_for(const Call& call, Value x, const Shape& shape) {
  return cast(shaped_input(call, "updates", shape), x.dtype());
}

Value combine_rows(const Call& call, std::optional<Op> op) {
  const Value x = ranked_input(call, "input_x", 1);
  const Value indices = index_input(call, "indices");
  return combine(op, x, indices, updates_for(call, x, splice(x.shape(), 0, indices.shape())));
}

Value combine_points(const Call& call, std::optional<Op> op) {
  const Value x = call.tensor("input_x");
  const Points points(call, "indices", x.shape());
  const Value updates = updates_for(call, x, points.selected);
  return reshape(combine(op, merge_front(x, points.depth), points.indices, updates), x.shape());
}

void define_combination(Registry& registry, const Combination& way) {
  const std::optional<Op> op = way.op;
  const auto doc = [&](const char* entries, const char* where) {
    const bool is_bound = !op || op == Op::maximum || op == Op::minimum;
    return text(way.wording, " the ", entries, is_bound ? " to" : " by", " `updates`, ", where,
                ". An index out of range is skipped", op ? "." : "; of equal ones, the last wins.");
  };
  const char* const points = "entries whose coordinates lie along the last axis of `indices`";
  const std::vector<Parameter> inputs{{"input_x"}, {"indices"}, {"updates"}};
  const Parameter locking{"use_locking", Takes::boolean, !op};
  registry.push_back({
      .name = way.rows,
      .doc = doc("rows that `indices` name", "in `input_x` itself"),
      .attributes = {locking},
      .inputs = inputs,
      .assigns = {"input_x"},
      .assigns_in_place = true,
      .body = [op](const Call& call) { return Values(2, combine_rows(call, op)); },
  });
  registry.push_back({
      .name = way.points,
      .doc = doc(points, "in `input_x` itself"),
      .attributes = {locking},
      .inputs = inputs,
      .assigns = {"input_x"},
      .assigns_in_place = true,
      .body = [op](const Call& call) { return Values(2, combine_points(call, op)); },
  });
  registry.push_back({
      .name = way.copy,
      .doc = doc(points, "in a copy of `input_x`"),
      .inputs = inputs,
      .body = [op](const Call& call) { return Values{combine_points(call, op)}; },
  });
}

Values scatter_into_zeros(const Call& call) {
  const Value zeros =
      full(call.graph(), {call.tensor("updates").dtype(), call.integers("shape")}, 0);
  const Points points(call, "indices", zeros.shape());
  return {points.write(zeros, shaped_input(call, "updates", points.selected), Op::add)};
}

Values scatter_elements(const Call& call) {
  const Value x = call.tensor("data");
  const int64_t axis = call.axis("axis", x.rank());
  const Window window = reach_along(call, "indices", x.shape(), axis);
  const Value indices = wrapped(index_input(call, "indices"), x.shape()[axis]);
  const Value updates = shaped_input(call, "update", indices.shape());
  const bool adds = call.choice("reduction", {"none", "add"}) == "add";
  const Value part = put_along(slice(x, window), axis, indices, updates,
                               adds ? std::optional(Op::add) : std::nullopt);
  return {update_slice(x, window, part)};
}

Operator segment_fold(std::string_view name, Op op, const char* result, const char* if_empty) {
  return {
      .name = name,
      .doc = text("Row i is the ", result, " of the entries whose `segment_ids` are i, or ",
                  if_empty, " if there are none. An id out of range is skipped."),
      .inputs = {{"input_x"}, {"segment_ids"}, {"num_segments", Takes::integer | Takes::integers}},
      .body = [op](const Call& call) -> Values {
        const Value x = call.tensor("input_x", dtypes::numbers);
        const Value ids = index_input(call, "segment_ids");
        const int64_t depth = std::min(ids.rank(), x.rank());
        shaped_input(call, "segment_ids", {x.shape().begin(), x.shape().begin() + depth});
        Shape shape = call.integers("num_segments");
        call.require("num_segments", shape.size() == 1 && shape[0] >= 0, "one int, 0 or more");
        shape.insert(shape.end(), x.shape().begin() + depth, x.shape().end());
        const Scalar start = op == Op::add        ? Scalar(0)
                             : op == Op::multiply ? Scalar(1)
                                                  : finite_identity(op, real_part(x.dtype()));
        return {scatter(full(call.graph(), {x.dtype(), shape}, start), 0, ids, x, op)};
      },
  };
}

Values confusion_matrix(const Call& call) {
  call.expect_shape("labels", {"N"});
  const Shape& shape = call.tensor("labels").shape();
  shaped_input(call, "predictions", shape);
  const int64_t classes = count_input(call, "num_classes", 1);
  const Value zeros = full(call.graph(), {call.get<DType>("dtype"), {classes, classes}}, 0);
  const Value weights = call.is_none("weights") ? number(call.graph(), 1, zeros.dtype())
                                                : shaped_input(call, "weights", shape);
  const Value cells =
      flat_index({index_input(call, "labels"), index_input(call, "predictions")}, zeros.shape());
  return {reshape(scatter(merge_front(zeros, 2), 0, cells, weights, Op::add), zeros.shape())};
}

}  // namespace

void define_scattering(Registry& registry) {
  for (const Combination& way : combinations) define_combination(registry, way);
  registry.push_back({
      .name = "ScatterNonAliasingAdd",
      .doc = "As ScatterNdAdd.",
      .inputs = {{"input_x"}, {"indices"}, {"updates"}},
      .assigns = {"input_x"},
      .assigns_in_place = true,
      .body = [](const Call& call) { return Values(2, combine_points(call, Op::add)); },
  });
  registry.push_back({
      .name = "ScatterNd",
      .doc = "TensorScatterAdd into zeros of that `shape`.",
      .inputs = {{"indices"}, {"updates"}, {"shape", Takes::integers}},
      .body = scatter_into_zeros,
  });
  registry.push_back({
      .name = "ScatterElements",
      .doc = "A copy of `data` with `update` where GatherD would have found it, or added there.",
      .attributes = {{"axis", Takes::integer, 0}, {"reduction", Takes::string, "none"}},
      .inputs = {{"data"}, {"indices"}, {"update"}},
      .body = scatter_elements,
  });
  registry.push_back(segment_fold("UnsortedSegmentSum", Op::add, "sum", "0"));
  registry.push_back(segment_fold("UnsortedSegmentProd", Op::multiply, "product", "1"));
  registry.push_back(
      segment_fold("UnsortedSegmentMax", Op::maximum, "maximum", "the least finite value"));
  registry.push_back(
      segment_fold("UnsortedSegmentMin", Op::minimum, "minimum", "the greatest finite value"));
  registry.push_back({
      .name = "ConfusionMatrix.counts",
      .doc = "Entry (i, j) sums the weights of the samples with label i and prediction j.",
      .attributes = {{"num_classes", Takes::integer}, {"dtype", Takes::dtype}},
      .inputs = {{"labels"}, {"predictions"}, {"weights", Takes::tensor | Takes::none}},
      .body = confusion_matrix,
  });
}

}  // namespace porcini
