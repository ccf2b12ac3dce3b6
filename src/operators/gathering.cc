// Operators that read where tensors of indices say. An index out of range gives zeros.

#include "operators/families.h"
#include "operators/indices.h"

namespace porcini {
namespace {

Operator gather_operator(std::string_view name, const char* doc) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{"input_params"}, {"input_indices"}, {"axis", Takes::integer}},
      .body = [](const Call& call) -> Values {
        const Value x = call.tensor("input_params");
        const int64_t axis = call.axis("axis", x.rank());
        return {gather(x, axis, wrapped(index_input(call, "input_indices"), x.shape()[axis]))};
      },
  };
}

Values look_up_rows(const Call& call) {
  const Value indices = index_input(call, "input_indices") - call.get<int64_t>("offset");
  return {gather(ranked_input(call, "input_params", 1), 0, indices)};
}

Value gather_elements(const Call& call, Value x) {
  const int64_t axis = call.axis("dim", x.rank());
  return take_along(slice(x, reach_along(call, "index", x.shape(), axis)), axis,
                    wrapped(index_input(call, "index"), x.shape()[axis]));
}

Values gather_points(const Call& call) {
  const Value x = call.tensor("input_x");
  return {Points(call, "indices", x.shape()).read(x)};
}

Values reverse_sequence(const Call& call) {
  const Value x = call.tensor("x");
  const int64_t axis = call.axis("seq_dim", x.rank());
  const int64_t batch = call.axis("batch_dim", x.rank());
  call.require("batch_dim", batch != axis, "another axis than 'seq_dim'");
  call.expect_shape("seq_lengths", {x.shape()[batch]});
  const Value lengths = reshape(minimum(index_input(call, "seq_lengths"), x.shape()[axis]),
                                splice(Shape(x.rank(), 1), batch, {x.shape()[batch]}));
  const Value steps = coordinates(call.graph(), x.shape(), axis);
  return {take_along(x, axis, select(less(steps, lengths), lengths - 1 - steps, steps))};
}

}  // namespace

void define_gathering(Registry& registry) {
  registry.push_back(gather_operator(
      "Gather",
      "The entries along `axis` that `input_indices` name. A negative index counts from "
      "the end, and one out of range gives zeros."));
  registry.back().deprecated_names = {"GatherV2"};
  registry.push_back(gather_operator("SparseGatherV2", "As Gather. Its gradient is dense too."));
  registry.push_back({
      .name = "EmbeddingLookup",
      .doc = "The rows `input_indices - offset`. One that is out of range gives zeros.",
      .inputs = {{"input_params"}, {"input_indices"}, {"offset", Takes::integer}},
      .body = look_up_rows,
  });
  registry.push_back({
      .name = "GatherD",
      .doc = "For each element of `index`, the element of `x` in the same place but at that index "
             "along `dim`. A negative one counts from the end, and one out of range gives zero.",
      .inputs = {{"x"}, {"dim", Takes::integer}, {"index"}},
      .body = [](const Call& call) -> Values { return {gather_elements(call, call.tensor("x"))}; },
  });
  registry.push_back({
      .name = "GatherDGrad",
      .doc = "The gradient of GatherD, for an input of that `shape`.",
      .attributes = {{"dim", Takes::integer}, {"shape", Takes::integers}},
      .inputs = {{"index"}, {"grad"}},
      .body =
          [](const Call& call) {
            return moved_back(call, "grad", call.integers("shape"), gather_elements);
          },
  });
  registry.push_back({
      .name = "GatherNd",
      .doc = "The entries whose first coordinates lie along the last axis of `indices`. A negative "
             "coordinate, or one too large, gives zeros.",
      .inputs = {{"input_x"}, {"indices"}},
      .body = gather_points,
  });
  registry.push_back({
      .name = "ReverseSequence",
      .doc = "Reverses the first `seq_lengths[i]` entries along `seq_dim`, in entry i along "
             "`batch_dim`.",
      .attributes = {{"seq_dim", Takes::integer}, {"batch_dim", Takes::integer, 0}},
      .inputs = {{"x"}, {"seq_lengths"}},
      .body = reverse_sequence,
  });
}

}  // namespace porcini
