// Operators between ranks. Their public classes are in Python, which knows the groups by name.
//
// Whatever a rank does with the results, it must take part at each call. So each has an `anchor`,
// a parameter that keeps a trace from running it at once; no two calls are merged; and a second
// result, of no elements, is a receipt by which a graph can ask for it.

#include "primitives/collectives.h"

#include <algorithm>

#include "ir/rewrite.h"
#include "operators/families.h"

namespace porcini {
namespace {

using Step = std::function<Value(const Call&, Value x, const Ranks& group)>;

/// What `step` gives if every rank of the group has the same `x`.
Value among_equals(const Call& call, const Step& step, Value x, const Ranks& group) {
  const size_t place = std::ranges::find(group, call.get<int64_t>("rank")) - group.begin();
  Graph real;
  real.outputs = {step(call, real.add_input(x.type()), group)};
  const auto alone = rewritten(real, [&](Graph& graph, const Node& node, const Values& inputs) {
    const Collective* collective = as_collective(node);
    if (collective == nullptr) return replicate(graph, node, inputs);
    return Values{collective->combine(Values(group.size(), collective->part(inputs[0], place)))};
  });
  return inlined(*alone, {x})[0];
}

Operator collective(std::string_view name, std::string doc, std::vector<Parameter> attributes,
                    const Step& step) {
  attributes.insert(
      attributes.end(),
      {{"group", Takes::integers}, {"rank", Takes::integer}, {"simulates", Takes::boolean, false}});
  const auto body = [step](const Call& call) -> Values {
    const Dims members = call.integers("group");
    const Ranks group(members.begin(), members.end());
    call.require("group", std::ranges::count(group, call.get<int64_t>("rank")) == 1,
                 "one that has this rank");
    const Value x = call.graph().add<Barrier>({call.tensor("x")}).result();
    const Value y =
        call.get<bool>("simulates") ? among_equals(call, step, x, group) : step(call, x, group);
    return {y, copy(slice(reshape(y, {y.size()}), Window::along({y.size()}, 0, 0, 0)))};
  };
  return {.name = name,
          .doc = std::move(doc),
          .attributes = std::move(attributes),
          .inputs = {{"x"}, {"anchor"}},
          .returns_tuple = true,
          .body = body};
}

Op fold_of(const Call& call) {
  const bool is_bool = call.tensor("x", dtypes::ordered).dtype() == DType::boolean;
  const std::string_view op = call.choice("op", {"sum", "prod", "max", "min"});
  if (op == "sum" && !is_bool) return Op::add;
  if (op == "prod" && !is_bool) return Op::multiply;
  return op == "sum" || op == "max" ? Op::maximum : Op::minimum;
}

void require_blocks(const Call& call, Value x, int64_t axis, const Ranks& group) {
  call.require("x", x.rank() > axis && x.shape()[axis] % std::ssize(group) == 0,
               text("a dimension ", axis, " that the group's ", group.size(), " ranks divide"));
}

Value reduced(const Call& call, Value x, const Ranks& group) {
  return all_reduce(fold_of(call), x, group);
}

Value gathered(const Call& call, Value x, const Ranks& group) {
  call.require("x", x.rank() > 0, "a dimension or more");
  return all_gather(x, 0, group);
}

Value scattered(const Call& call, Value x, const Ranks& group) {
  require_blocks(call, x, 0, group);
  return reduce_scatter(fold_of(call), x, 0, group);
}

Value dealt(const Call& call, Value x, const Ranks& group) {
  const int64_t axis = call.axis("split_dim", x.rank());
  require_blocks(call, x, axis, group);
  return all_to_all(x, axis, call.axis("concat_dim", x.rank()), group);
}

Value exchanged(const Call& call, Value x, const Ranks& /*group*/) {
  const auto parcels = [&](std::string_view name) {
    std::vector<Exchange::Parcel> found;
    for (const auto& [rank, count] : call.pairs(name)) {
      call.require(name, count > 0, "an element or more in each message");
      check_size({x.dtype(), {std::ssize(call.pairs(name)), count}});
      found.push_back({rank, count});
    }
    return found;
  };
  const auto exchange = std::make_shared<Exchange>(call.get<int64_t>("rank"), parcels("sends"),
                                                   parcels("receives"), 0);
  exchange->tag = call.get<int64_t>("tag");
  int64_t count = 0;
  for (const Exchange::Parcel& parcel : exchange->sends) count += parcel.count;
  call.expect_shape("x", {count});
  call.require("simulates", !call.get<bool>("simulates"), "False");
  return x.graph().add(exchange, {x}).result();
}

}  // namespace

void define_collectives(Registry& registry) {
  const Parameter op{"op", Takes::string};
  registry.push_back(collective("ops.AllReduce", "The fold of all ranks' x.", {op}, reduced));
  registry.push_back(collective("ops.AllGather", "All ranks' x, joined.", {}, gathered));
  registry.push_back(
      collective("ops.ReduceScatter", "This rank's rows of the fold.", {op}, scattered));
  registry.push_back(collective("ops.AlltoAll", "This rank's block of every rank's x, joined.",
                                {{"split_dim", Takes::integer}, {"concat_dim", Takes::integer}},
                                dealt));
  registry.push_back(collective(
      "ops.NeighborExchange",
      "Sends the parts of a vector and joins those that come. Each is a rank and a count.",
      {{"sends", Takes::pairs}, {"receives", Takes::pairs}, {"tag", Takes::integer}}, exchanged));
}

}  // namespace porcini
