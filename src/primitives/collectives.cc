#include "primitives/collectives.h"

#include <span>

#include "core/error.h"
#include "primitives/movement.h"

namespace porcini {
namespace {

using Parcels = std::vector<Exchange::Parcel>;

Value folded(Op op, const Values& parts) {
  Value total = parts[0];
  for (size_t i = 1; i < parts.size(); ++i) total = binary(op, total, parts[i]);
  return total;
}

Value block(Value x, size_t index, const Ranks& group) {
  const int64_t rows = x.shape()[0] / std::ssize(group);
  return slice(x, Window::along(x.shape(), 0, static_cast<int64_t>(index) * rows, rows));
}

Ranks ranks_of(const Parcels& parcels) {
  Ranks ranks;
  for (const auto& parcel : parcels) ranks.push_back(parcel.rank);
  return ranks;
}

int64_t count_of(std::span<const Exchange::Parcel> parcels) {
  int64_t count = 0;
  for (const auto& parcel : parcels) count += parcel.count;
  return count;
}

/// The order of `rank` axes with `axis` moved to the front.
Dims leading(int64_t axis, int64_t rank) {
  Dims order = splice(first_axes(rank), axis, {});
  order.insert(order.begin(), axis);
  return order;
}

/// The `count` equal blocks along `axis`, stacked along a new axis 0.
Value as_blocks(Value x, int64_t axis, int64_t count) {
  const Value split = reshape(x, splice(x.shape(), axis, {count, x.shape()[axis] / count}));
  return transpose(split, leading(axis, split.rank()));
}

/// The way back, along any axis of the blocks.
Value from_blocks(Value blocks, int64_t axis) {
  Shape shape = splice(blocks.shape(), 0, {});
  shape[axis] *= blocks.shape()[0];
  return reshape(transpose(blocks, inverse(leading(axis, blocks.rank()))), shape);
}

}  // namespace

FactorRule Collective::factors(const Node& /*node*/) const {
  fail(ErrorKind::runtime, "the graph has the collective ", describe(),
       "; expected none in a graph that is to be partitioned.");
}

int64_t Collective::bytes(const TensorType& input) const {
  return input.bytes() - input.bytes() / std::ssize(group);
}

std::string AllReduce::describe() const {
  return text("all_reduce[", info(op).name, ", ranks ", group, ']');
}

Value AllReduce::combine(const Values& parts) const { return folded(op, parts); }

std::string AllGather::describe() const { return text("all_gather[ranks ", group, ']'); }

Types AllGather::infer(const Values& inputs) const {
  TensorType result = inputs[0].type();
  result.shape[0] *= std::ssize(group);
  return {result};
}

Value AllGather::combine(const Values& parts) const { return concatenate(parts, 0); }

int64_t AllGather::bytes(const TensorType& input) const {
  return input.bytes() * (std::ssize(group) - 1);
}

std::string ReduceScatter::describe() const {
  return text("reduce_scatter[", info(op).name, ", ranks ", group, ']');
}

Types ReduceScatter::infer(const Values& inputs) const {
  TensorType result = inputs[0].type();
  result.shape[0] /= std::ssize(group);
  return {result};
}

Value ReduceScatter::part(Value x, size_t target) const { return block(x, target, group); }

Value ReduceScatter::combine(const Values& parts) const { return folded(op, parts); }

std::string AllToAll::describe() const { return text("all_to_all[ranks ", group, ']'); }

Value AllToAll::part(Value x, size_t target) const { return block(x, target, group); }

Value AllToAll::combine(const Values& parts) const { return concatenate(parts, 0); }

std::string Exchange::describe() const {
  return text("exchange[", site, ", to ", targets(), ", from ", sources(), ']');
}

Types Exchange::infer(const Values& inputs) const {
  return {{inputs[0].dtype(), {count_of(receives)}}, {DType::boolean, {}}};
}

Ranks Exchange::targets() const { return ranks_of(sends); }

Ranks Exchange::sources() const { return ranks_of(receives); }

Value Exchange::part(Value x, size_t target) const {
  const int64_t start = count_of(std::span(sends).first(target));
  return slice(x, Window::along(x.shape(), 0, start, sends[target].count));
}

Value Exchange::combine(const Values& parts) const { return concatenate(parts, 0); }

int64_t Exchange::bytes(const TensorType& input) const {
  int64_t count = 0;
  for (const Parcel& parcel : sends) count += parcel.rank == group[0] ? 0 : parcel.count;
  return count * size_of(input.dtype);
}

Value all_reduce(Op op, Value x, const Ranks& group) {
  return group.size() == 1 ? x : x.graph().add<AllReduce>({x}, op, group).result();
}

Value all_gather(Value x, int64_t axis, const Ranks& group) {
  if (group.size() == 1) return x;
  return from_blocks(x.graph().add<AllGather>({expand_dims(x, 0)}, group).result(), axis);
}

Value reduce_scatter(Op op, Value x, int64_t axis, const Ranks& group) {
  if (group.size() == 1) return x;
  const Value blocks = as_blocks(x, axis, std::ssize(group));
  return squeeze(x.graph().add<ReduceScatter>({blocks}, op, group).result(), {0});
}

Value all_to_all(Value x, int64_t split_axis, int64_t join_axis, const Ranks& group) {
  if (group.size() == 1) return x;
  const Value blocks = as_blocks(x, split_axis, std::ssize(group));
  return from_blocks(x.graph().add<AllToAll>({blocks}, group).result(), join_axis);
}

}  // namespace porcini
