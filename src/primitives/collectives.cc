#include "primitives/collectives.h"

#include "core/error.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"

namespace porcini {

FactorRule Collective::factors(const Node& /*node*/) const {
  fail(ErrorKind::runtime, "a graph with the collective ", describe(), " cannot be cut again.");
}

std::string AllReduce::describe() const {
  return text("all_reduce[", info(op).name, ", ranks ", group, ']');
}

Value AllReduce::combine(const Values& contributions) const {
  Value total = contributions[0];
  for (size_t i = 1; i < contributions.size(); ++i) total = binary(op, total, contributions[i]);
  return total;
}

std::string AllGather::describe() const {
  return text("all_gather[axis ", axis, ", ranks ", group, ']');
}

Types AllGather::infer(const Values& inputs) const {
  TensorType result = inputs[0].type();
  result.shape[axis] *= std::ssize(group);
  return {result};
}

Value AllGather::combine(const Values& contributions) const {
  return concatenate(contributions, axis);
}

Value all_reduce(Op op, Value x, const Ranks& group) {
  return group.size() == 1 ? x : x.graph().add<AllReduce>({x}, op, group).result();
}

Value all_gather(Value x, int64_t axis, const Ranks& group) {
  return group.size() == 1 ? x : x.graph().add<AllGather>({x}, axis, group).result();
}

}  // namespace porcini
